"""Keeps the index in step with the notes, file by file."""

import time
from collections import defaultdict

from . import chunks, shelves
from .database import Database
from .notes import Notes, storable
from .shelves import NOTES, Filed

Change = tuple[str, int | None]
"""A note's path, and its stamp unless it is gone."""
BATCH_SECONDS = 0.2
CLOCK_TICK = 1
"""A note as fresh as this is read again next time: a further edit might not change its stamp."""


def changes(db: Database, notes: Notes) -> list[Change]:
    known = {
        path.decode(errors="surrogateescape"): stamp
        for path, stamp in db.rows("SELECT path, stamp FROM notes")
    }
    found = notes.stamps()
    changed = [(path, stamp) for path, stamp in found.items() if known.get(path) != stamp]
    return [*changed, *((path, None) for path in known.keys() - found.keys())]


def take_some(db: Database, notes: Notes, waiting: list[Change]) -> None:
    """From the list's end, and only for a moment, so that others get their turn."""
    deadline = time.monotonic() + BATCH_SECONDS
    with db.writing():
        while waiting:
            _take(db, notes, *waiting.pop())
            if time.monotonic() >= deadline:
                break


def problems(db: Database) -> list[str]:
    rows = db.rows("SELECT path, problem FROM notes WHERE problem IS NOT NULL")
    return [f"{path.decode(errors='replace')}: {problem}" for path, problem in rows]


def _take(db: Database, notes: Notes, path: str, stamp: int | None) -> None:
    name = path.encode(errors="surrogateescape")
    if stamp is None:
        db.rows("DELETE FROM notes WHERE path = ?", name)
        return shelves.remove(db, shelves.with_path(db, storable(path)))
    text, problem = "", None
    try:
        text = notes.text(path)
    except OSError as error:
        problem = error.strerror
    settled = None if abs(time.time() - stamp / 1e9) < CLOCK_TICK else stamp
    db.rows("REPLACE INTO notes VALUES (?, ?, ?)", name, settled, problem)
    return _replace(db, storable(path), text, stamp / 1e9)


def _replace(db: Database, path: str, text: str, at: float) -> None:
    """A chunk that reads as before keeps its row, and so its vector."""
    old, fresh = shelves.with_path(db, path), []
    by_content = defaultdict(list)
    for number, filed in old.items():
        by_content[filed.title, filed.text].append(number)
    for chunk in chunks.of_note(path, text):
        if same := by_content[chunk.title, chunk.text]:
            del old[number := same.pop()]
            moved = "UPDATE chunks SET first = ?, last = ? WHERE id = ?"
            db.rows(moved, chunk.first, chunk.last, number)
        else:
            fresh.append(Filed(path, NOTES, "", "", at, *chunk))
    shelves.remove(db, old)
    shelves.add(db, fresh)
