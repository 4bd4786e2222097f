"""For work that nobody waits for: what became of its turn, and where the owner can be told."""

from dataclasses import dataclass

from openclaw import Chat, Host, Message, Outcome, Reply, Route, Turn
from openclaw.errors import UnknownTurn
from openclaw.services import Channels, Maker, Owner

__all__ = ["Finished", "finished", "is_served", "owners_chats"]


@dataclass(frozen=True)
class Finished:
    """A turn that has ended."""

    outcome: Outcome
    failed: bool
    acted: bool
    """It may have run a tool, which another try would run again."""
    untrusted: str
    """What outside text its answer may draw on."""


async def finished(host: Host, message: Message, turn_id: str) -> Finished:
    """Wait for that message's turn. It raises only if the store fails: ask again later."""
    store = host.store
    try:
        outcome = await host.outcome(turn_id)
    except UnknownTurn:
        gone = Outcome(
            status="failed", reply=Reply(text="Its session was deleted."), session_key=""
        )
        return Finished(gone, failed=True, acted=True, untrusted=message.untrusted)
    untrusted = message.untrusted
    if session := await store.session(outcome.session_id):
        route = Route(agent=session.agent, session_key=session.key)
        workspace = host.config.workspace(session.agent)
        turn = Turn(id=turn_id, message=message, route=route, session=session, workspace=workspace)
        untrusted = (await Maker.of(host, turn)).untrusted
    return Finished(
        outcome,
        failed=outcome.status == "failed" or outcome.reply.is_error,
        acted=bool(await store.events(kind="tool.started", turn_id=turn_id, limit=1)),
        untrusted=untrusted,
    )


def is_served(host: Host, chat: Chat) -> bool:
    """Whether a chat app holds it, rather than a terminal or a client."""
    return any(channels.capabilities(chat) for channels in host.services(Channels))


async def owners_chats(host: Host) -> list[Chat]:
    """The direct ones. Those in chat apps come first: a terminal may have been closed long ago."""
    chats = await host.service(Owner).direct_chats() if host.services(Owner) else []
    return sorted(chats, key=lambda chat: not is_served(host, chat))
