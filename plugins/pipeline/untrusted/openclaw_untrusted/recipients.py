"""Where a call of the `message` tool goes."""

from typing import Any

from openclaw import Chat, Host, Turn
from openclaw.services import Channels


def elsewhere(host: Host, turn: Turn, arguments: dict[str, Any]) -> list[Chat]:
    """The chats that it names, other than the turn's own. A bad one raises `OpenClawError`."""
    targets = arguments.get("targets") or [arguments.get("target")]
    if arguments.get("dryRun") or targets == [None]:
        return []
    channels, here = host.service(Channels), turn.message.chat
    channel = arguments.get("channel", here.channel if channels.capabilities(here) else None)
    account = arguments.get("accountId", here.account if channel == here.channel else None)
    chats = [channels.address(channel, target, account=account) for target in targets]
    return [chat for chat in chats if chat.key != here.key]
