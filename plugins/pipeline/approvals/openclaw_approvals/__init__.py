"""Asks the owner about tool calls that wait, and takes the answer."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial

from openclaw import Allow, Event, Host, Message, Route, ToolCall, Turn, hookimpl
from openclaw.services import Command, RpcClients, Service

from .command import approve
from .desk import Desk
from .messenger import Messenger


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host, self._desk = host, Desk(host)
        self._messenger = Messenger(host, self._desk)

    @hookimpl(trylast=True)  # after the gateway's server
    async def lifespan(self) -> AsyncIterator[list[Service]]:
        host, desk = self._host, self._desk
        command = Command(
            name="approve",
            description="Answer a request for approval, or list those that wait",
            run=partial(approve, host, desk),
        )
        if not host.services(RpcClients):
            yield [desk, command]
            return
        from .methods import Methods

        methods = Methods(host, desk, self._messenger)
        await methods.drop_orphans()
        host.spawn(methods.announce)
        with host.watch(methods.hear):
            yield [desk, command, *methods.offered()]

    @hookimpl(tryfirst=True)  # outside whatever recognises commands and chooses the queue's mode
    async def route(
        self, message: Message, call_next: Callable[[], Awaitable[Sequence[Route] | None]]
    ) -> Sequence[Route] | None:
        routes = await call_next()
        for route in routes or ():
            if not route.command and route.queue != "interrupt":
                await self._messenger.explain_wait(route.message or message, route.session_key)
        return routes

    @hookimpl(trylast=True)
    async def before_tool(self, turn: Turn, call: ToolCall) -> Allow | None:
        """Only for the audit. To a guest's call, an `Allow` would give a right."""
        stood = self._desk.standing.take_use(turn, call) and turn.sender.role == "owner"
        return Allow(reason="the owner allowed it always") if stood else None

    @hookimpl
    async def persist(self, events: Sequence[Event]) -> None:
        await self._messenger.follow(events)
        await self._desk.standing.forget_offers(
            {event.turn_id for event in events if event.kind == "turn.finished"}
        )
