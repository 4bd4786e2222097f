"""Gives an agent regular turns to go through HEARTBEAT.md, and news to look at."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial

from openclaw import Context, Host, Message, Route, Turn, hookimpl
from openclaw.services import HealthCheck, SecurityCheck, Service

from . import checks
from .composing import ID, own_session
from .methods import Methods
from .notes import notes_for
from .pulse import EVENT, Pulse
from .state import Records


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host, self._records = host, Records(host)

    @hookimpl
    async def lifespan(self) -> AsyncIterator[list[Service]]:
        host, records = self._host, self._records
        pulse = Pulse(host, records)
        for agent in host.config.agents if host.serving is not None else ():
            await records.of(agent)  # the first turn must know whether there are any
        if host.serving == "all":
            host.spawn(pulse.run)
        yield [
            pulse,
            EVENT,
            *Methods(host, pulse).offered(),
            HealthCheck(name=ID, check=partial(checks.problems, host, records)),
            SecurityCheck(name=ID, check=partial(checks.risks, host)),
        ]

    @hookimpl
    async def route(
        self, message: Message, call_next: Callable[[], Awaitable[Sequence[Route] | None]]
    ) -> Sequence[Route] | None:
        if message.automatic != ID:
            return None
        # Its own session starts afresh each time, and it never resets a person's.
        afresh = self._host.now() + 1
        return [
            r.model_copy(
                update={"reset_before": afresh if r.session_key == own_session(r.agent) else None}
            )
            for r in await call_next() or ()
        ]

    @hookimpl
    async def build_context(self, turn: Turn) -> Context | None:
        message = turn.message
        if message.automatic == ID:
            return Context(notes=message.metadata.get(ID, {}).get("notes", ()))
        if not self._records.exist or message.automatic or turn.resumed or turn.route.command:
            return None
        return Context(notes=await notes_for(self._host, self._records, turn))
