"""Holds MEMORY.md still for each session, so that saving a memory keeps the cached prefix."""

from typing import Any

from openclaw import Host, Turn

from .documents import Document

RECORDS = "workspace.memory.1"
"""By session id: the `text` or `problem` that it began with, and the digest it was last `told`."""
CACHED_SESSIONS = 64


class PinnedMemory:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._recent: dict[str, dict[str, Any]] = {}

    async def pin(self, turn: Turn, current: Document) -> tuple[Document, bool]:
        """The version that the session began with, and whether there is a change to tell of."""
        session_id, store = turn.session.id, self._host.store
        if turn.route.command:  # no model is asked, so nothing is shown or told
            return current, False
        record = self._recent.pop(session_id, None)
        if record is None or record["told"] != current.digest:  # another process may have told
            record = await store.get(RECORDS, session_id)
        if record is None:
            record = {"text": current.text, "problem": current.problem, "told": current.digest}
            await store.put(RECORDS, session_id, record)
        # The notes of a resumed turn are ignored, so the news waits for the next one.
        if changed := record["told"] != current.digest and not turn.resumed:
            record |= {"told": current.digest}
            await store.put(RECORDS, session_id, record)
        self._recent[session_id] = record
        if len(self._recent) > CACHED_SESSIONS:
            del self._recent[next(iter(self._recent))]
        return Document(text=record["text"], problem=record["problem"]), changed

    async def forget(self, session_id: str) -> None:
        self._recent.pop(session_id, None)
        await self._host.store.put(RECORDS, session_id, None)
