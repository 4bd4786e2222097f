"""What each session has read.

The history is the record: its entries are stored before a model sees them, a fork copies them,
compaction keeps them and a reset leaves them behind. The store's own record adds the rest.
"""

from collections.abc import Callable
from typing import Any

from openclaw import Chat, Host, Session, Turn
from openclaw.services import Trust

from . import marking

NAMESPACE = "untrusted"
PAGE, MOST_SOURCES, MOST_CHATS, MOST_REMEMBERED = 500, 3, 200, 256
DAY = 86400
TIDY_SECONDS = 600
"""After the start, which must not take longer for each session."""
Record = dict[str, Any]


class Memory(Trust):
    def __init__(self, host: Host) -> None:
        self._host = host
        self._scanned: dict[tuple[str, int], tuple[int, list[str]]] = {}
        """By session id and the entry at which it was cleared: how far, and what was found."""

    async def taint(self, turn: Turn) -> str | None:
        if not self._host.config.settings("untrusted")["askFirst"]:
            return None
        # A command's message never enters the history.
        own = [marking.plain(turn.message.untrusted)] if turn.message.untrusted else []
        own += [marking.GUEST] if turn.sender.role != "owner" else []
        return " and ".join(_first([*await self.sources(turn.session), *own])) or None

    def mark(self, text: str, source: str) -> str:
        # Secrets go first: the seal is made from the text, and must say nothing of them.
        return marking.fenced(self._host.config.redact(text), source)

    async def sources(self, session: Session) -> list[str]:
        record = await self._record(session)
        start = session.id, record["cleared"]
        through, found = self._scanned.pop(start, (record["cleared"], []))
        while len(found) < MOST_SOURCES and (
            entries := await self._host.store.entries(session.id, after=through, limit=PAGE)
        ):
            found = _first([*found, *(s for entry in entries for s in marking.sources(entry))])
            through = entries[-1].number
        self._scanned[start] = through, found
        if len(self._scanned) > MOST_REMEMBERED:
            del self._scanned[next(iter(self._scanned))]
        return _first([*found, *record["sources"]])

    async def add(self, session: Session, source: str) -> None:
        """For a result that enters no history, as a command's does not."""
        source = marking.plain(source)
        await self._change(session, lambda old: {"sources": _first([*old["sources"], source])})

    async def clear(self, session: Session) -> list[str]:
        """Returns what the session had read."""
        had = await self.sources(session)
        await self._change(session, lambda _: {"sources": [], "cleared": session.entries})
        return had

    async def knows(self, session: Session, chat: Chat) -> bool:
        return chat.key in (await self._record(session))["chats"]

    async def meet(self, session: Session, chat: Chat) -> None:
        if not await self.knows(session, chat):
            await self._change(
                session, lambda old: {"chats": [*old["chats"], chat.key][-MOST_CHATS:]}
            )

    async def tidy(self) -> None:
        """Drop the records of sessions that were reset or deleted, once a day."""
        store, due = self._host.store, self._host.now() + TIDY_SECONDS
        while True:
            await self._host.sleep_until(due)
            due = self._host.now() + DAY
            for session_id, record in (await store.records(NAMESPACE)).items():
                current = await store.session(record["key"])
                if not current or current.id != session_id:
                    await store.put(NAMESPACE, session_id, None)

    async def _record(self, session: Session) -> Record:
        return await self._host.store.get(NAMESPACE, session.id) or _empty(session)

    async def _change(self, session: Session, changes: Callable[[Record], Record]) -> None:
        def changed(old: Record | None) -> Record:
            old = old or _empty(session)
            return old | changes(old)

        await self._host.store.update(NAMESPACE, session.id, changed)


def _empty(session: Session) -> Record:
    return {"version": 1, "key": session.key, "cleared": 0, "sources": [], "chats": []}


def _first(sources: list[str]) -> list[str]:
    return list(dict.fromkeys(sources))[:MOST_SOURCES]
