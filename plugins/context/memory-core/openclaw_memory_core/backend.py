"""The `Memory` service: a library for each agent, whose index is rebuilt when it is damaged."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import apsw
import trio

from openclaw import Event, Host, OpenClawError
from openclaw.services import IndexProgress, Memory, MemoryFindings, MemoryScope, Passage

from . import chunks, conversations
from .database import DAMAGE
from .library import Library

log = logging.getLogger("openclaw.memory")
T = TypeVar("T")


class IndexedMemory(Memory):
    def __init__(self, host: Host) -> None:
        self._host = host
        self._libraries: dict[str, Library] = {}

    async def search(
        self, query: str, scope: MemoryScope, *, limit: int, quick: bool
    ) -> MemoryFindings:
        return await self._using(scope.agent, lambda own: own.search(query, scope, limit, quick))

    async def read(self, path: str, scope: MemoryScope, *, start: int, count: int) -> Passage:
        async def conversation(library: Library) -> Passage | None:
            await library.read_conversations()
            return await library.db.run(conversations.read, path, scope, start, count)

        is_talk = path.startswith(conversations.FOLDER) and path.isprintable()
        if is_talk and (passage := await self._using(scope.agent, conversation)):
            return passage
        why = "It is not a conversation of this chat"
        if scope.notes:
            notes = self._library(scope.agent).notes
            try:
                text = await trio.to_thread.run_sync(notes.text, path)
            except OSError as error:
                why = str(error.strerror)
            else:
                lines = chunks.lines_of(text)[start - 1 : start - 1 + count]
                end = start + len(lines) - 1
                return Passage(path=path, start_line=start, end_line=end, text="\n".join(lines))
        raise OpenClawError(f"Cannot read {path}: {why}. Give a path that memory_search showed.")

    async def index(self, agent: str, *, force: bool, progress: IndexProgress) -> None:
        if force:
            await self._using(agent, lambda library: library.db.empty())
        await self._using(agent, lambda library: library.index(progress))

    async def status(self, agent: str, *, deep: bool) -> dict[str, Any]:
        return await self._using(agent, lambda library: library.status(deep))

    async def follow(self, events: Sequence[Event]) -> None:
        """What was deleted is erased even while search is switched off."""
        for event in events:
            if event.kind == "session.deleted" and event.agent:
                await self._erase(event.agent, event.data["session_ids"])
        speakers = {e.agent for e in events if e.agent and conversations.completes_words(e)}
        for agent in speakers:
            if self.settings(self._host.config, agent).get("enabled", True):
                await self._using(agent, Library.read_conversations)

    async def close(self) -> None:
        for library in self._libraries.values():
            with suppress(apsw.Error):
                await library.db.close()

    async def _erase(self, agent: str, session_ids: Sequence[str]) -> None:
        if self._library(agent).file.exists():
            await self._using(agent, lambda own: own.db.run(conversations.erase, session_ids))

    def _library(self, agent: str) -> Library:
        if agent not in self._libraries:
            self._libraries[agent] = Library(self._host, agent)
        return self._libraries[agent]

    async def _using(self, agent: str, work: Callable[[Library], Awaitable[T]]) -> T:
        library = self._library(agent)
        try:
            try:
                return await work(library)
            except DAMAGE as error:
                log.warning("The memory index is damaged (%s), and is being rebuilt.", error)
                await library.db.empty()
                return await work(library)
        except (apsw.Error, OSError) as error:
            raise OpenClawError(
                f"The memory index {library.file} cannot be used: {error}. Check the disk's free "
                "space and the file's owner, or delete the file: it is only a cache."
            ) from error
