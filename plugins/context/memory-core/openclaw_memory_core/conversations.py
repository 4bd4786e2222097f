"""Keeps the index in step with the store's events.

The index has its own place among them, so an emptied one fills again from the start.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from openclaw import Entry, Event, Host, Message, Route, Text, Turn
from openclaw.services import MemoryScope, Passage, Trust

from . import chunks, shelves
from .database import Database
from .notes import storable
from .shelves import OTHERS, OWN, Filed

FOLDER = "sessions/"
LONGEST_ENTRY = 20_000
_ALL = 1_000_000


def completes_words(event: Event) -> bool:
    """A turn's entries wait for its end, so that no search finds its own question."""
    return event.kind == "turn.finished" or (event.kind == "entry.appended" and not event.turn_id)


async def catch_up(host: Host, db: Database, agent: str) -> None:
    while True:
        after = await db.run(Database.fact, "event") or 0
        if not (events := await host.store.events(after=max(after - 1, 0))) and after:
            await db.empty()  # the store was replaced by an older or a new one
            continue
        if not (events := [event for event in events if event.seq > after]):
            return
        await _take(host, db, agent, after, events)


async def _take(host: Host, db: Database, agent: str, after: int, events: list[Event]) -> None:
    by_message = defaultdict(list)
    for event in events:
        by_message[event.message_key].append(event)
    said: list[Filed] = []
    deleted: list[str] = []
    for event in (event for event in events if event.agent == agent):
        if event.kind == "session.deleted":
            deleted += event.data["session_ids"]
        elif event.kind == "turn.finished":
            said += await _of_turn(host, event, by_message[event.message_key])
        elif completes_words(event):
            said += _filed(host, event, "", "a conversation that was copied or imported")
    await db.run(_file, after, events[-1].seq, said, deleted)


def erase(db: Database, session_ids: Sequence[str]) -> None:
    """From the file too: FTS5 would keep the words until it next merged, and so would the log."""
    if not session_ids:
        return
    switch = "INSERT INTO words (words, rank) VALUES ('secure-delete', ?)"
    with db.writing():
        db.rows(switch, 1)
        for session_id in session_ids:
            shelves.remove(db, shelves.with_path(db, FOLDER + session_id))
        db.rows(switch, 0)
    db.sql.pragma("wal_checkpoint", "truncate")


def read(db: Database, path: str, scope: MemoryScope, start: int, count: int) -> Passage | None:
    """Each message is a line, and has its number in the session."""
    tags = {*shelves.tags_in(scope)} - {shelves.NOTES}
    seen = [c for c in shelves.with_path(db, path).values() if tags & {c.shelf, c.place}]
    if not seen:
        return None
    wanted = [chunk for chunk in seen if start <= chunk.first < start + count]
    by_line = itertools.groupby(wanted, key=lambda chunk: chunk.first)
    return Passage(
        path=path,
        source="sessions",
        session_id=path.removeprefix(FOLDER),
        start_line=start,
        end_line=min(start + count - 1, seen[-1].last),
        text="\n".join("".join(chunk.text for chunk in line) for _, line in by_line),
        untrusted=next((chunk.untrusted for chunk in wanted if chunk.untrusted), ""),
    )


def _file(db: Database, after: int, last: int, said: list[Filed], deleted: list[str]) -> None:
    erase(db, deleted)
    with db.writing():
        if (db.fact("event") or 0) == after:  # or another task or process came first
            shelves.add(db, (c for c in said if c.path.removeprefix(FOLDER) not in deleted))
            db.set_fact("event", last)


async def _of_turn(host: Host, end: Event, events: Sequence[Event]) -> list[Filed]:
    if events[0].kind != "message.received":
        events = await host.store.events(message_key=end.message_key, limit=_ALL)
    appended = [event for event in events if event.turn_id == end.turn_id and event.entry]
    received = next((event for event in events if event.kind == "message.received"), None)
    if not (appended and received and end.agent and end.session_key):
        return []
    message = Message.model_validate(received.data["message"])
    if message.automatic == "heartbeat":  # the same list, many times a day
        return []
    place = MemoryScope.of(message, end.agent, end.session_key).place
    author = _outside_author(message, place)
    influence = author or _attached(message) or await _taint(host, end, message)
    filed: list[Filed] = []
    for event in appended:
        typed = event.entry and event.entry.role == "user" and _words(event.entry) in message.text
        filed += _filed(host, event, place, author if typed else influence, message.automatic)
    return filed


def _outside_author(message: Message, place: str) -> str:
    if place:
        direct = message.chat.kind == "direct" and message.sender.role != "owner"
        return "a conversation with a guest" if direct else "talk in a group"
    return message.untrusted


def _attached(message: Message) -> str:
    return "an attachment" if any(not file.voice for file in message.attachments) else ""


async def _taint(host: Host, end: Event, message: Message) -> str:
    """An answer may repeat whatever its session has read."""
    if not (trusts := host.services(Trust)):
        return ""
    if not (session := await host.store.session(end.session_id or "")):
        return "a deleted conversation"
    route = Route(agent=session.agent, session_key=session.key)
    turn = Turn(
        id=end.turn_id or "",
        message=message,
        route=route,
        session=session,
        workspace=host.config.workspace(session.agent),
    )
    return await trusts[0].taint(turn) or ""


def _words(entry: Entry) -> str:
    """What follows a person's first block was added by a plugin: a document, a web page."""
    if entry.role == "assistant":
        return entry.text
    texts = (block.text for block in entry.content if isinstance(block, Text))
    return next(texts, "") if entry.role == "user" else ""


def _filed(
    host: Host, event: Event, place: str, untrusted: str, automatic: str = ""
) -> Iterator[Filed]:
    if not ((entry := event.entry) and (words := _words(entry).strip())):
        return
    writer = automatic or (entry.sender and entry.sender.name)
    speaker = (entry.role == "user" and writer) or entry.role
    line = storable(" ".join(f"{speaker}: {host.config.redact(words)}".split())[:LONGEST_ENTRY])
    at = entry.at or event.at
    for piece in chunks.pieces(line):
        yield Filed(
            path=f"{FOLDER}{event.session_id}",
            shelf=OTHERS if untrusted else OWN,
            place=shelves.place_tag(place),
            untrusted=storable(untrusted),
            at=at,
            title=f"{datetime.fromtimestamp(at):%Y-%m-%d %B}",
            text=piece,
            first=entry.number,
            last=entry.number,
        )
