"""How the store's operations reach SQLite."""

import copy
import time
from collections.abc import Awaitable, Callable, Collection, Coroutine, Sequence
from functools import partial, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import apsw
import trio

from openclaw.kit.storing import Shares, storable_text, to_json

from .file import explained, transaction
from .presence import Presence
from .writer import Writer

Row = dict[str, Any]
D = TypeVar("D", bound="Database")
P = ParamSpec("P")
T = TypeVar("T")
LONGEST_READING = 0.002
"""After reads of so many seconds in all, other tasks have their turn."""


class _Operation:
    """A decorator: makes a method that runs statements into one transaction, to be awaited."""

    def __init__(self, run: Callable[["Database", Callable[[Any], Any]], Awaitable[Any]]) -> None:
        self._run = run

    def __call__(
        self, method: Callable[Concatenate[D, P], T]
    ) -> Callable[Concatenate[D, P], Coroutine[Any, Any, T]]:
        @wraps(method)
        async def operation(database: D, /, *args: P.args, **kwargs: P.kwargs) -> T:
            try:
                result: T = await self._run(database, lambda on: method(on, *args, **kwargs))
            except (apsw.Error, OSError):
                with explained(database.path):
                    raise
            return result

        return operation


@_Operation
async def reads(database: "Database", work: Callable[[Any], Any]) -> Any:
    """By an index, which takes less time than to reach a thread."""
    if database.read_seconds > LONGEST_READING:
        database.read_seconds = 0
        await trio.lowlevel.checkpoint()
    await trio.lowlevel.checkpoint_if_cancelled()
    began, connection = time.perf_counter(), database.reader.connection
    connection.execute("BEGIN")
    try:
        return work(database.reader)
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")
        database.read_seconds += time.perf_counter() - began


@_Operation
async def writes(database: "Database", work: Callable[[Any], Any]) -> Any:
    return await database.writer.commit(partial(work, database))


@_Operation
async def scans(database: "Database", work: Callable[[Any], Any]) -> Any:
    """Reads that may take long. They hold up no commit."""

    def scan() -> Any:
        with transaction(database.scanner.connection, "DEFERRED"):
            return work(database.scanner)

    return await trio.to_thread.run_sync(scan, limiter=database.scanning)


@_Operation
async def erases(database: "Database", work: Callable[[Any], Any]) -> Any:
    """Writes that may take long."""
    return await database.writer.alone(partial(work, database))


def firsts(table: str, line: str, wanted: str, also: str = "1") -> str:
    """A query for the first `seq` of each line. It jumps from line to line, however long."""
    return (
        f"WITH RECURSIVE lines (name) AS (SELECT min({line}) FROM {table} WHERE {wanted} UNION ALL"
        f" SELECT (SELECT min({line}) FROM {table} WHERE {wanted} AND {line} > name)"
        " FROM lines WHERE name IS NOT NULL)"
        f" SELECT (SELECT min(seq) FROM {table} WHERE {wanted} AND {line} = name AND {also})"
        " FROM lines"
    )


class Database:
    connection: apsw.Connection

    def __init__(
        self,
        path: Path,
        connections: Sequence[apsw.Connection],
        presence: Presence,
        now: Callable[[], float],
    ) -> None:
        self.path, self.presence, self.now = path, presence, now
        self.channels: Collection[str] | None = ()
        self.read_seconds = 0.0
        self.shares, self.scanning = Shares(), trio.CapacityLimiter(1)
        self.reader, self.scanner = copy.copy(self), copy.copy(self)
        """This, on connections that do not see a commit until it is on the disk."""
        self.connection, self.reader.connection, self.scanner.connection = connections
        self.writer = Writer(self.connection)

    def rows(self, sql: str, *values: Any) -> list[Row]:
        cursor = self._execute(sql, values)
        try:
            names = [column[0] for column in cursor.get_description()]
        except apsw.ExecutionCompleteError:
            return []
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def row(self, sql: str, *values: Any) -> Row | None:
        return next(iter(self.rows(sql, *values)), None)

    def run(self, sql: str, *values: Any) -> int:
        """Returns how many rows changed."""
        self._execute(sql, values)
        return self.connection.changes()

    def _execute(self, sql: str, values: tuple[Any, ...]) -> apsw.Cursor:
        try:
            return self.connection.execute(sql, values)
        except UnicodeEncodeError:
            mended = [storable_text(value) if isinstance(value, str) else value for value in values]
            return self.connection.execute(sql, mended)

    def insert(self, table: str, *, verb: str = "INSERT", **values: Any) -> int:
        marks = ", ".join("?" * len(values))
        return self.run(
            f"{verb} INTO {table} ({', '.join(values)}) VALUES ({marks})", *values.values()
        )

    def record_event(self, kind: str, data: Row, job: Row | None = None, **about: Any) -> None:
        if job:
            about |= {
                key: job[key] for key in ("message_key", "agent", "session_key", "session_id")
            }
            about["turn_id"] = job["id"]
        self.insert("events", at=self.now(), kind=kind, data=to_json(data), **about)
