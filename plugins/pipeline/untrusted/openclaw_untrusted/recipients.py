"""Where a call of the `message` tool goes, and which chats the owner's config names."""

from typing import Any

from openclaw import Chat, Config, Host, Message, Sender, Turn
from openclaw.kit.chats import GROUP_TABLES, is_listed
from openclaw.services import Channels


def elsewhere(host: Host, turn: Turn, arguments: dict[str, Any]) -> list[Chat]:
    """The chats that it names, other than the turn's own. A bad one raises `OpenClawError`."""
    targets = arguments.get("targets") or [arguments.get("target")]
    if arguments.get("dryRun") or targets == [None]:
        return []
    channels, here = host.service(Channels), turn.message.chat
    channel = arguments.get("channel", here.channel if channels.capabilities(here) else None)
    account = arguments.get("accountId", here.account if channel == here.channel else None)
    chats = [channels.address(channel, target, account) for target in targets]
    return [chat for chat in chats if chat.key != here.key]


def is_configured(config: Config, chat: Chat) -> bool:
    """Whether its very id is written out: `*` makes no chat a known one."""
    account = config.for_account(chat.channel, chat.account)
    holders = [account, *(g for g in account.get("guilds", {}).values() if isinstance(g, dict))]
    tables = [holder.get(name) for holder in holders for name in GROUP_TABLES]
    entries = [table.get(chat.id) for table in tables if isinstance(table, dict)]
    if any(isinstance(entry, dict) and entry.get("enabled", True) for entry in entries):
        return True
    people = [*account.get("allowFrom", ()), *config.get("commands.ownerAllowFrom", ())]
    as_sender = Message(id="", chat=chat, sender=Sender(id=chat.id))
    return is_listed(config, people, as_sender, by_id=True)
