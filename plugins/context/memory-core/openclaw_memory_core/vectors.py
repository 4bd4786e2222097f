"""The chunks' vectors in the index. Each shelf's are made in the order of its chunks' ids."""

import math
import os
import struct
from collections.abc import Sequence

from openclaw import OpenClawError

from . import shelves
from .database import Database

UNRELATED = 0
"""Stands for a chunk's id beside the vector of a text that is about nothing in particular."""
_UNRELATED_TEXT = "The lower shelf has a grey stone on it, and the door beside it is half open."
_WAITING = (
    "FROM chunks WHERE shelf = ?1"
    " AND id > (SELECT coalesce(max(id), 0) FROM vectors WHERE shelf = ?1)"
)


def packed(vector: Sequence[float]) -> bytes:
    """At unit length and half precision."""
    if not 0 < (norm := math.hypot(*vector)) < math.inf:
        raise OpenClawError("it gave a vector that is empty or not a number. Check the model")
    return struct.pack(f"<{len(vector)}e", *(number / norm for number in vector))


def adopt(db: Database, model: str, size: int | None = None) -> None:
    """Drop the vectors of another model. One that kept its name may still have changed `size`."""

    def differs() -> bool:
        stored = len(db.fact("unrelated") or b"")
        return db.fact("model") != model or bool(size and stored and size != stored)

    if differs():
        with db.writing():
            if differs():
                db.rows("DELETE FROM vectors; DELETE FROM facts WHERE name = 'unrelated'")
                db.set_fact("model", model)
                db.set_fact("generation", os.urandom(8))


def count_waiting(db: Database, wanted: Sequence[str]) -> int:
    return sum(db.one(f"SELECT count(*) {_WAITING}", shelf) for shelf in wanted)


def waiting(db: Database, wanted: Sequence[str], most: int) -> tuple[bytes, dict[int, str]]:
    """The generation that they wait in, and the next texts by chunk id."""
    statement = f"SELECT id {_WAITING} ORDER BY id LIMIT ?2"
    ids = [number for shelf in wanted for (number,) in db.rows(statement, shelf, most)]
    chunks = shelves.with_ids(db, ids[:most])
    texts = {number: chunk.whole for number, chunk in chunks.items()}
    if texts and not db.fact("unrelated"):
        texts[UNRELATED] = _UNRELATED_TEXT
    return db.fact("generation"), texts


def keep(db: Database, generation: bytes, made: dict[int, bytes]) -> None:
    with db.writing():
        if db.fact("generation") == generation:
            statement = "INSERT OR IGNORE INTO vectors SELECT id, shelf, ? FROM chunks WHERE id = ?"
            db.sql.executemany(statement, [(vector, number) for number, vector in made.items()])
            if UNRELATED in made:
                db.set_fact("unrelated", made[UNRELATED])
