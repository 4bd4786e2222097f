"""The index's file. It is only a cache, so whatever is wrong with it is mended by emptying it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import apsw
import trio

from .words import TOKENIZER

P = ParamSpec("P")
T = TypeVar("T")
VERSION = 1
"""Raise it with any change to the tables, to chunks.py or to words.py."""
DAMAGE = (apsw.CorruptError, apsw.NotADBError, apsw.SQLError)
BUSY_MILLISECONDS = 10_000
_TABLES = f"""
CREATE TABLE facts (name TEXT PRIMARY KEY, value);
CREATE TABLE notes (path BLOB PRIMARY KEY, stamp INTEGER, problem TEXT) WITHOUT ROWID;
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- vectors are made and loaded in this order
    path TEXT NOT NULL, shelf TEXT NOT NULL, place TEXT NOT NULL, untrusted TEXT NOT NULL,
    at REAL NOT NULL, title TEXT NOT NULL, text TEXT NOT NULL,
    first INTEGER NOT NULL, last INTEGER NOT NULL
);
CREATE INDEX chunks_by_path ON chunks (path, first);
CREATE INDEX chunks_by_shelf ON chunks (shelf);
CREATE TABLE sizes (tag TEXT PRIMARY KEY, chunks INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE vectors (
    id INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE,
    shelf TEXT NOT NULL, numbers BLOB NOT NULL
);
CREATE INDEX vectors_by_shelf ON vectors (shelf);
CREATE VIRTUAL TABLE words USING fts5(
    text, tags, content = '', columnsize = 0, tokenize = "{TOKENIZER}"
);
PRAGMA user_version = {VERSION};
"""


class Database:
    """`run` and `close` are for tasks. The rest is for the functions that `run` is given."""

    sql: apsw.Connection

    def __init__(self, path: Callable[[], Path]) -> None:
        self._path = path
        self._opened: tuple[Path, os.stat_result] | None = None
        self._turn = trio.CapacityLimiter(1)

    async def run(
        self, work: Callable[Concatenate["Database", P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """In a thread, one at a time. If the caller is cancelled, the work still ends."""

        def opened() -> T:
            self._open()
            return work(self, *args, **kwargs)

        return await trio.to_thread.run_sync(opened, limiter=self._turn, abandon_on_cancel=True)

    async def empty(self) -> None:
        await trio.to_thread.run_sync(self._empty, limiter=self._turn)

    async def close(self) -> None:
        if self._opened or self._turn.borrowed_tokens:
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(self._close, limiter=self._turn)

    @contextmanager
    def writing(self) -> Iterator[None]:
        self.sql.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.sql.execute("COMMIT")
        finally:
            if self.sql.in_transaction:
                self.sql.execute("ROLLBACK")

    def rows(self, statement: str, *values: Any) -> list[Any]:
        return self.sql.execute(statement, values).fetchall()

    def one(self, statement: str, *values: Any) -> Any:
        return self.sql.execute(statement, values).get

    def fact(self, name: str) -> Any:
        return self.one("SELECT value FROM facts WHERE name = ?", name)

    def set_fact(self, name: str, value: Any) -> None:
        self.rows("REPLACE INTO facts VALUES (?, ?)", name, value)

    def _open(self) -> None:
        self._connect()
        if self.sql.pragma("user_version") not in (0, VERSION):
            self._empty()
        if not self.sql.pragma("user_version"):
            self.sql.pragma("journal_mode", "wal")
            with self.writing():
                if not self.sql.pragma("user_version"):  # or another process came first
                    self.rows(_TABLES)

    def _connect(self) -> None:
        if self._opened:
            path, known = self._opened
            if path.exists() and os.path.samestat(known, path.stat()):
                return
            self._close()
        if not (path := self._path()).exists():
            for leftover in ("-wal", "-shm"):
                Path(f"{path}{leftover}").unlink(missing_ok=True)
            path.touch(0o600)
        # A plain name would be encoded as UTF-8, whatever the locale has made of the path.
        flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_URI
        self.sql = apsw.Connection(path.absolute().as_uri(), flags=flags)
        self._opened = path, path.stat()
        self.sql.set_busy_timeout(BUSY_MILLISECONDS)
        self._set_up()

    def _set_up(self) -> None:
        self.rows("PRAGMA foreign_keys = on; PRAGMA secure_delete = on; PRAGMA synchronous = 1")
        self.sql.register_fts5_function("mentions", _mentions)

    def _empty(self) -> None:
        """In place, since another process may have the file open."""
        with suppress(*DAMAGE):
            self._connect()
        self.sql.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 1)
        try:
            self.sql.execute("VACUUM")
        finally:
            self._close()
        self._connect()

    def _close(self) -> None:
        if self._opened:
            self._opened = None
            self.sql.close()


def _mentions(row: apsw.FTS5ExtensionApi, *_: object) -> int:
    """How often the row has what the query looks for, a tag among it."""
    return row.inst_count
