"""Keeps a long conversation within its model's window."""

from collections.abc import AsyncIterator, Sequence
from functools import partial

from openclaw import Emit, Event, Host, Model, ModelRequest, ModelResponse, Next, Turn, hookimpl
from openclaw.services import Command

from .command import compact
from .fitting import Fitter


class Plugin:
    def __init__(self, host: Host) -> None:
        self._fitter = Fitter(host)

    @hookimpl
    async def lifespan(self) -> AsyncIterator[Command]:
        yield Command(
            name="compact",
            description="Summarise the conversation so far, to make room",
            run=partial(compact, self._fitter),
            owner_only=False,
            immediate=False,
        )

    @hookimpl
    async def select_model(self, call_next: Next) -> list[Model]:
        """So that every other plugin sees the real window too."""
        return [await self._fitter.windows.real(model) for model in await call_next() or ()]

    @hookimpl  # inside those that choose the tools, and outside those that count or send
    async def call_model(
        self, turn: Turn, request: ModelRequest, emit: Emit, call_next: Next
    ) -> ModelResponse | None:
        if request.purpose != "turn":
            return None
        return await self._fitter.call(turn, request, emit, call_next)

    @hookimpl
    async def persist(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.kind == "session.deleted":
                await self._fitter.oversize.erase(event.data["session_ids"])
