"""`--to` and `--deliver`: a recipient's session, their chat, and whether the answer got there."""

import trio

from openclaw import Chat, Config, Host, OpenClawError
from openclaw.services import Channels

from .request import Recipient

UNSENT = "The answer was not delivered yet. It stays in the outbox, for the gateway to send."
DIRECT_SESSIONS = {
    "main": "main",
    "per-peer": "direct:{id}",
    "per-channel-peer": "{channel}:direct:{id}",
    "per-account-channel-peer": "{channel}:default:direct:{id}",
}
PAGE = 500


async def address(config: Config, recipient: Recipient) -> Chat:
    """It needs a host of its own: which channel to serve is settled when a host opens."""
    async with Host.open(config, serve=None) as host:
        try:
            channels = host.service(Channels)
        except OpenClawError as error:
            raise OpenClawError(f"--deliver needs a chat channel. {error}") from error
        return channels.address(recipient.channel, recipient.id, account=recipient.account)


async def session_of(host: Host, peer: Recipient, agent: str | None) -> str:
    """The latest session named after the peer, or else the one that `session.dmScope` gives."""
    offset = 0
    while page := await host.store.sessions(
        agent=agent and agent.lower(), limit=PAGE, offset=offset
    ):
        if found := named_after(peer, [session.key for session in page]):
            return found
        offset += PAGE
    return usual_session(host.config, peer)


def named_after(peer: Recipient, keys: list[str]) -> str | None:
    endings = tuple(f":{kind}:{peer.id}".lower() for kind in ("direct", "dm", "group", "channel"))
    for key in keys:
        if key.lower().endswith(endings):
            place = key.split(":")[2]
            if not peer.channel or place in (peer.channel.lower(), "direct", "dm"):
                return key
    return None


def usual_session(config: Config, peer: Recipient) -> str:
    name = DIRECT_SESSIONS.get(config.get("session.dmScope"), "main")
    if "{channel}" in name and not peer.channel:
        raise OpenClawError(f"There is no session with {peer.id} yet. Add --channel to start one.")
    return name.format(id=peer.id, channel=peer.channel and peer.channel.lower())


async def delivery_failure(host: Host, turn_id: str) -> str:
    """Wait until the turn's parts are sent, or one attempt has failed. Empty if all went well."""
    while unsent := await host.store.parts("unsent"):
        if not (chats := {part.chat.key for part, _ in unsent if part.turn_id == turn_id}):
            break
        for part, error in unsent:  # an older part for the same chat holds ours up too
            if error and part.chat.key in chats:
                return f"Sending failed: {error.rstrip('.')}. {UNSENT}"
        await trio.sleep(0.05)
    for part, error in await host.store.parts("dead"):
        if part.turn_id == turn_id:
            return (
                f"{part.chat.channel} refused the answer: {error.rstrip('.')}. Check the recipient."
            )
    return ""
