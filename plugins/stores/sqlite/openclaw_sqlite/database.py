"""The connection, its migrations, and transactions."""

import functools
import json
import re
import time
from collections.abc import AsyncIterator, Callable, Collection, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import apsw
import trio
from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

from openclaw import OpenClawError

from .presence import Presence

MIGRATIONS = Path(__file__).with_name("migrations")
BUSY_SECONDS = 30
Row = dict[str, Any]
D = TypeVar("D", bound="Database")
P = ParamSpec("P")
T = TypeVar("T")


@asynccontextmanager
async def connect(path: Path) -> AsyncIterator[Any]:
    with explained(path):
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its other files the same mode
        # A plain name would be encoded as UTF-8, whatever the locale has made of the path.
        flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_URI
        connection = await apsw.Connection.as_async(path.absolute().as_uri(), flags=flags)
    try:
        with explained(path):
            await connection.async_run(_prepare, connection, path)
        yield connection
    finally:
        with trio.CancelScope(shield=True):
            await connection.aclose()


def _prepare(connection: Any, path: Path) -> None:
    connection.set_busy_timeout(BUSY_SECONDS * 1000)
    scripts = sorted(MIGRATIONS.glob("*.sql"))
    if (version := connection.pragma("user_version")) > len(scripts):
        raise OpenClawError(
            f"{path} was written by a newer OpenClaw (format {version}; this one reads up to "
            f"{len(scripts)}). Upgrade OpenClaw"
        )
    give_up = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.pragma("journal_mode", "wal")
            break
        except apsw.BusyError:  # the busy timeout does not cover two processes making the file
            if time.monotonic() > give_up:
                raise
            time.sleep(0.02)
    connection.pragma("synchronous", "full")
    connection.pragma("fullfsync", True)  # on macOS, fsync alone does not reach the disk
    connection.pragma("secure_delete", "fast")
    if version < len(scripts):
        with _transaction(connection, "IMMEDIATE"):
            for script in scripts[connection.pragma("user_version") :]:
                connection.execute(script.read_text("utf-8")).fetchall()
            connection.pragma("user_version", len(scripts))


@contextmanager
def _transaction(connection: Any, mode: str) -> Iterator[None]:
    connection.execute(f"BEGIN {mode}")
    try:
        yield
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (apsw.CorruptError, apsw.NotADBError) as error:
        remedy = "Restore it from a backup, or move it away to start afresh."
        raise OpenClawError(f"{path} is damaged ({error}). {remedy}") from error
    except apsw.BusyError as error:
        raise OpenClawError(
            f"{path} is locked. Close the other program that has it open."
        ) from error
    except (apsw.FullError, apsw.IOError, apsw.ReadOnlyError, apsw.CantOpenError, OSError) as error:
        raise OpenClawError(
            f"Cannot write {path} ({error}). Check its free space and mode."
        ) from error


def _operation(
    mode: str, method: Callable[Concatenate[D, P], T]
) -> Callable[Concatenate[D, P], Coroutine[Any, Any, T]]:
    """Tasks share the connection, so a transaction must be one call in its thread."""

    @functools.wraps(method)
    async def operation(self: D, /, *args: P.args, **kwargs: P.kwargs) -> T:
        def transaction() -> T:
            with explained(self.path), _transaction(self.connection, mode):
                return method(self, *args, **kwargs)

        await trio.lowlevel.checkpoint_if_cancelled()
        with trio.CancelScope(shield=True):  # or the caller could not know whether it committed
            result: T = await self.connection.async_run(transaction)
        return result

    return operation


def reads(
    method: Callable[Concatenate[D, P], T],
) -> Callable[Concatenate[D, P], Coroutine[Any, Any, T]]:
    return _operation("DEFERRED", method)


def writes(
    method: Callable[Concatenate[D, P], T],
) -> Callable[Concatenate[D, P], Coroutine[Any, Any, T]]:
    return _operation("IMMEDIATE", method)


def dump(value: Any) -> str:
    if isinstance(value, BaseModel):
        try:
            return value.model_dump_json(exclude_none=True)
        except PydanticSerializationError:
            value = value.model_dump(exclude_none=True)
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=to_jsonable_python)
    return _whole(text)


def _whole(text: str) -> str:
    """SQLite cannot hold half an emoji, which platforms do send. It becomes U+FFFD."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def _bound(values: tuple[Any, ...]) -> list[Any]:
    return [_whole(value) if isinstance(value, str) else value for value in values]


class Database:
    def __init__(
        self, path: Path, connection: Any, presence: Presence, now: Callable[[], float]
    ) -> None:
        self.path, self.connection, self.presence, self.now = path, connection, presence, now
        self.channels: Collection[str] | None = ()

    def rows(self, sql: str, *values: Any) -> list[Row]:
        cursor = self.connection.execute(sql, _bound(values))
        return [
            dict(zip((c[0] for c in cursor.get_description()), row, strict=True)) for row in cursor
        ]

    def row(self, sql: str, *values: Any) -> Row | None:
        return next(iter(self.rows(sql, *values)), None)

    def run(self, sql: str, *values: Any) -> int:
        """Returns how many rows changed."""
        self.connection.execute(sql, _bound(values))
        return int(self.connection.changes())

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
        self.insert("events", at=self.now(), kind=kind, data=dump(data), **about)
