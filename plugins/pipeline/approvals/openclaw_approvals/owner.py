"""Where the owner can be asked."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from openclaw import Chat, Config, Event, Host, Message, OpenClawError
from openclaw.kit.chats import is_listed, single_senders
from openclaw.services import Channels

log = logging.getLogger("openclaw.approvals")
LAST_CHAT = ("approvals.owner.1", "last")


def answered_in(message: Message) -> Chat | None:
    """The message's own chat, unless its answer is read elsewhere."""
    options = message.options
    return message.chat if options.deliver and not options.deliver_to else None


def is_owners(message: Message) -> bool:
    return message.sender.role == "owner" and message.chat.kind == "direct"


async def remember_chat(host: Host, events: Sequence[Event]) -> None:
    """Keep the direct chat that the owner last wrote from, until someone else writes from it."""
    if not (received := [event for event in events if event.kind == "message.received"]):
        return
    last = stored = await host.store.get(*LAST_CHAT)
    for event in received:
        message, status = event.data["message"], event.data["admission"]["status"]
        if message["chat"]["kind"] != "direct" or not answered_in(Message(**message)):
            continue
        if status == "accepted" and message["sender"]["role"] == "owner":
            sender = {"id": message["sender"]["id"]}
            last = {"chat": message["chat"], "sender": sender, "vouched": message["vouched"]}
        elif last and status in ("accepted", "denied"):
            last = None if Chat(**last["chat"]).key == Chat(**message["chat"]).key else last
    if last != stored:
        await host.store.put(*LAST_CHAT, last)


async def direct_chat(host: Host) -> Chat | None:
    if last := await host.store.get(*LAST_CHAT):
        message = Message(id="", **last)
        if _is_still_owner(host, message):
            return message.chat
    for channels in host.services(Channels)[:1]:
        for channel, account, target in _named_owners(host.config, channels):
            with suppress(OpenClawError):  # an owner on a channel that is not configured
                if (chat := channels.address(channel, target, account)).kind == "direct":
                    return chat
    return None


def _is_still_owner(host: Host, message: Message) -> bool:
    chat, config = message.chat, host.config
    if message.vouched:
        return True
    if not any(channels.capabilities(chat) for channels in host.services(Channels)):
        return False
    named = config.get("commands.ownerAllowFrom") or _allowed(config, chat.channel, chat.account)
    return not named or is_listed(config, named, message, by_id=True)


def _named_owners(
    config: Config, channels: Channels
) -> Iterator[tuple[str | None, str | None, str]]:
    """Channel, account and id. A bare id is of use only where there is one channel."""
    accounts, owners = channels.status(), config.get("commands.ownerAllowFrom", [])
    for owner in single_senders(owners):
        channel, _, rest = owner.partition(":")
        known = rest and channel.lower() in config.get("channels", {})
        if known or not rest:
            yield (channel, None, rest) if known else (None, None, owner)
    for one in () if owners else accounts:
        for sender in _allowed(config, one.channel, one.account):
            yield one.channel, one.account, sender.removeprefix(f"{one.channel}:")


def _allowed(config: Config, channel: str, account: str) -> list[str]:
    return single_senders(config.for_account(channel, account).get("allowFrom", ()))


def targets(host: Host, agent: str, session_key: str) -> list[Chat]:
    """The chats in `approvals.exec.targets`, where that section applies."""
    rules = host.config.get("approvals.exec", {})
    agents, sessions = rules.get("agentFilter"), rules.get("sessionFilter")
    if (
        not rules.get("enabled")
        or rules.get("mode") not in ("targets", "both")
        or (agents and agent not in agents)
        or (sessions and not any(_matches(pattern, session_key) for pattern in sessions))
    ):
        return []
    chats = []
    for target in rules.get("targets", ()):
        thread = str(target["threadId"]) if "threadId" in target else None
        try:
            chats.append(
                host.service(Channels).address(
                    target["channel"], str(target["to"]), target.get("accountId"), thread
                )
            )
        except OpenClawError as error:
            log.warning("One of approvals.exec.targets is skipped. %s", error)
    return chats


def _matches(pattern: str, session_key: str) -> bool:
    with suppress(re.error):
        return pattern in session_key or bool(re.search(pattern, session_key))
    return False
