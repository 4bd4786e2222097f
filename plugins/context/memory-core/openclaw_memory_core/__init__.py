"""The memory back end: Markdown notes and past conversations, indexed in SQLite."""

from collections.abc import AsyncIterator, Sequence

from openclaw import Event, Host, hookimpl
from openclaw.services import Memory

from .backend import IndexedMemory


class Plugin:
    def __init__(self, host: Host) -> None:
        self._memory = IndexedMemory(host)

    @hookimpl
    async def lifespan(self) -> AsyncIterator[Memory]:
        try:
            yield self._memory
        finally:
            await self._memory.close()

    @hookimpl
    async def persist(self, events: Sequence[Event]) -> None:
        await self._memory.follow(events)
