"""The chunks in the index, each on a shelf that says who may see it."""

import hashlib
import json
from collections.abc import Iterable
from typing import NamedTuple

from openclaw.services import MemoryScope

from . import words
from .database import Database

NOTES, OWN, OTHERS = "notes", "own", "others"
"""The owner's notes, the owner's private talks, and all that is shared or untrusted."""


class Filed(NamedTuple):
    path: str
    shelf: str
    place: str
    """A tag for the guest or group that may see it too, or empty."""
    untrusted: str
    at: float
    title: str
    text: str
    first: int
    last: int

    @property
    def whole(self) -> str:
        return f"{self.title}\n{self.text}"


COLUMNS = ", ".join(Filed._fields)


def place_tag(place: str) -> str:
    """It ends in a digit, so that the stemmer leaves it alone."""
    return place and f"{hashlib.sha256(place.encode(errors='replace')).hexdigest()[:32]}0"


def tags_in(scope: MemoryScope) -> list[str]:
    """The shelves or the place that it covers. A chunk has at most one of these."""
    talks = {"none": [], "place": [place_tag(scope.place)], "own": [OWN], "all": [OWN, OTHERS]}
    return list(filter(None, [NOTES if scope.notes else "", *talks[scope.conversations]]))


def token(tag: str) -> str:
    """With a private-use character, which no search term can hold."""
    return f"\ue000{tag}"


def add(db: Database, chunks: Iterable[Filed]) -> None:
    for chunk in chunks:
        marks = ", ".join("?" * len(chunk))
        number = db.one(f"INSERT INTO chunks ({COLUMNS}) VALUES ({marks}) RETURNING id", *chunk)
        db.rows("INSERT INTO words (rowid, text, tags) VALUES (?, ?, ?)", number, *_words(chunk))
        _tally(db, chunk, 1)


def remove(db: Database, chunks: dict[int, Filed]) -> None:
    for number, chunk in chunks.items():
        db.rows("DELETE FROM chunks WHERE id = ?", number)
        statement = "INSERT INTO words (words, rowid, text, tags) VALUES ('delete', ?, ?, ?)"
        db.rows(statement, number, *_words(chunk))
        _tally(db, chunk, -1)


def with_ids(db: Database, ids: Iterable[int]) -> dict[int, Filed]:
    return _where(db, "id IN (SELECT value FROM json_each(?))", json.dumps([*ids]))


def with_path(db: Database, path: str) -> dict[int, Filed]:
    return _where(db, "path = ?", path)


def size(db: Database, tags: Iterable[str]) -> int:
    return sum(db.one("SELECT chunks FROM sizes WHERE tag = ?", tag) or 0 for tag in tags)


def _tally(db: Database, chunk: Filed, change: int) -> None:
    statement = "INSERT INTO sizes VALUES (?1, ?2) ON CONFLICT DO UPDATE SET chunks = chunks + ?2"
    for tag in filter(None, (chunk.shelf, chunk.place)):
        db.rows(statement, tag, change)


def _where(db: Database, condition: str, value: str) -> dict[int, Filed]:
    rows = db.rows(f"SELECT id, {COLUMNS} FROM chunks WHERE {condition} ORDER BY id", value)
    return {number: Filed(*row) for number, *row in rows}


def _words(chunk: Filed) -> tuple[str, str]:
    return words.indexed(chunk.whole), " ".join(
        map(token, filter(None, (chunk.shelf, chunk.place)))
    )
