"""Slash commands and directives, answered with no model call."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence

from openclaw import Host, Message, ModelRequest, ModelResponse, Reply, Route, Turn, hookimpl
from openclaw.services import Command

from . import info, sessions, switches
from .footer import UsageFooter
from .recognise import recognise


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host, self._footer = host, UsageFooter()

    @hookimpl
    async def lifespan(self) -> AsyncIterator[list[Command]]:
        yield [c for module in (sessions, switches, info) for c in module.commands(self._host)]

    @hookimpl
    async def route(
        self, message: Message, call_next: Callable[[], Awaitable[Sequence[Route] | None]]
    ) -> list[Route]:
        routes = []
        for route in await call_next() or ():
            routes += await recognise(self._host, route.message or message, route)
        return routes

    @hookimpl
    async def call_model(
        self,
        turn: Turn,
        request: ModelRequest,
        call_next: Callable[[], Awaitable[ModelResponse | None]],
    ) -> ModelResponse | None:
        if response := await call_next():
            last = request.purpose == "turn" and not response.calls
            self._footer.count(turn, response.usage, last=last)
        return response

    @hookimpl(trylast=True)
    async def format_reply(self, turn: Turn, reply: Reply, partial: bool) -> Reply | None:
        return None if partial else self._footer.added_to(turn, reply)
