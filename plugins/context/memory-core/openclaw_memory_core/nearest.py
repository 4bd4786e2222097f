"""Finds the vectors near a query's. Importing it loads faiss and numpy."""

import json
from collections.abc import Iterable, Sequence

import faiss
import numpy as np
from numpy.typing import NDArray

from .database import Database

Array = NDArray[np.float32]
PAGE = 4096
FEW = 4
"""The unrelated text counts as this many chunks, since a few alone do not show what is usual."""


class _Shelf:
    def __init__(self, name: str, width: int) -> None:
        # A byte for each number is enough to pick candidates, which are then compared exactly.
        one_byte = faiss.ScalarQuantizer.QT_8bit_uniform
        flat = faiss.IndexScalarQuantizer(width, one_byte, faiss.METRIC_INNER_PRODUCT)
        flat.train(np.full((2, width), [[-1], [1]], np.float32))
        self._name, self._index, self._last = name, faiss.IndexIDMap(flat), 0
        self.total, self.count = np.zeros(width, np.float32), 0

    def load_new(self, db: Database) -> None:
        statement = "SELECT id, numbers FROM vectors WHERE shelf = ? AND id > ? ORDER BY id LIMIT ?"
        while rows := db.rows(statement, self._name, self._last, PAGE):
            ids, blobs = zip(*rows, strict=True)
            vectors = _unpacked(blobs)
            self._index.add_with_ids(vectors, np.array(ids, np.int64))
            self.total += vectors.sum(0)
            self._last, self.count = ids[-1], self.count + len(ids)

    def near(self, db: Database, query: Array, most: int) -> dict[int, bytes]:
        while True:
            ids = {
                number for number in self._index.search(query, most)[1][0].tolist() if number > 0
            }
            found = _stored(db, ids)
            if not (deleted := ids - found.keys()):
                return found
            self._index.remove_ids(faiss.IDSelectorBatch(np.array([*deleted], np.int64)))


class Nearest:
    """A copy of the vectors in memory, which follows the database."""

    def __init__(self) -> None:
        self._generation: bytes | None = None
        self._shelves: dict[str, _Shelf] = {}

    def closeness(
        self, db: Database, vector: bytes, names: Sequence[str], most: int, also: Iterable[int]
    ) -> dict[int, float]:
        """For the `most` nearest chunks and `also` those: 1 if the same, 0 if no nearer than usual.

        Plain cosines would not do: some models give 0.1 for unrelated texts, and others 0.7.
        """
        faiss.omp_set_num_threads(1)  # with one query, the others would only spin
        if (generation := db.fact("generation")) != self._generation:
            self._generation, self._shelves = generation, {}
        query, found = _unpacked([vector]), _stored(db, also)
        for name in names:
            if name not in self._shelves:
                self._shelves[name] = _Shelf(name, query.shape[1])
            self._shelves[name].load_new(db)
            found |= self._shelves[name].near(db, query, most)
        if not found:
            return {}
        shelves = [self._shelves[name] for name in names]
        total = sum((shelf.total for shelf in shelves), FEW * _unpacked([db.fact("unrelated")])[0])
        usual = float(query[0] @ total) / (sum(shelf.count for shelf in shelves) + FEW)
        cosines = (_unpacked(found.values()) * query).sum(1)
        closeness = (cosines - usual).clip(0) / max(1 - usual, 0.01)
        return dict(zip(found, closeness.tolist(), strict=True))


def _stored(db: Database, ids: Iterable[int]) -> dict[int, bytes]:
    statement = "SELECT id, numbers FROM vectors WHERE id IN (SELECT value FROM json_each(?))"
    return dict(db.rows(statement, json.dumps([*ids])))


def _unpacked(blobs: Iterable[bytes]) -> Array:
    return np.stack([np.frombuffer(blob, "<f2") for blob in blobs]).astype(np.float32)
