"""Decides which turns are sandboxed, and what they can reach."""

import logging
from collections.abc import AsyncIterator
from pathlib import Path

import trio

from openclaw import Ask, Config, Context, Host, OpenClawError, Section, ToolCall, Turn, hookimpl
from openclaw.services import Confinement, Walls

from .asking import ask_about
from .backends import choose
from .inbox import copy_in
from .layout import Layout
from .settings import Settings

log = logging.getLogger("openclaw.sandbox")


class Plugin(Confinement):
    def __init__(self, host: Host) -> None:
        self._host = host
        self._proved: dict[str, Config] = {}
        """By agent: the configuration with which its back end has worked."""
        self._complaint = ""

    @hookimpl
    async def lifespan(self) -> AsyncIterator[Confinement]:
        yield self

    async def confines(self, turn: Turn) -> bool:
        return Settings(self._host.config, turn).confines

    async def walls(self, turn: Turn) -> Walls | None:
        config = self._host.config
        if not (settings := Settings(config, turn)).confines:
            return None
        try:
            walls = await self._plan(settings)
            if self._proved.get(turn.agent) is not config:
                await choose(self._host, settings)[1].check(walls)
                self._proved[turn.agent] = config
        except OpenClawError as error:
            if self._complaint != str(error):  # the owner may not be in that chat
                self._complaint = str(error)
                log.warning("Sandboxed tools are refused. %s", error)
            raise OpenClawError(f"This turn needs a sandbox, and none works. {error}") from error
        return walls

    async def hand_in(self, turn: Turn, file: Path) -> Path | None:
        if not (settings := Settings(self._host.config, turn)).confines:
            return file
        try:
            walls = await self._plan(settings)
        except OpenClawError:
            return None
        assert walls.inbox
        copy = await trio.to_thread.run_sync(copy_in, walls.inbox, file, self._host.now())
        return walls.inside(copy)

    @hookimpl
    async def build_context(self, turn: Turn) -> Context | None:
        if turn.route.command or not (settings := Settings(self._host.config, turn)).confines:
            return None
        try:
            layout = self._layout(settings)
            text = await trio.to_thread.run_sync(layout.describe)
        except OpenClawError:
            return None  # a tool that is called says why
        return Context(sections=(Section(name="sandbox", text=text, order=110),))

    @hookimpl
    async def before_tool(self, turn: Turn, call: ToolCall) -> Ask | None:
        return await ask_about(self._host, turn, call)

    def _layout(self, settings: Settings) -> Layout:
        name, backend = choose(self._host, settings)
        return Layout(settings, name, moves_folders=backend.moves_folders)

    async def _plan(self, settings: Settings) -> Walls:
        return await trio.to_thread.run_sync(self._layout(settings).build)
