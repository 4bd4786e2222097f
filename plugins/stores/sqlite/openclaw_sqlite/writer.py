"""Commits. Changes that wait at the same time share one, and so one wait for the disk."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import apsw
import trio

from .file import BUSY_SECONDS, transaction

T = TypeVar("T")
FAST_SECONDS = 0.002


@dataclass
class _Change:
    make: Callable[[], Any]
    result: Any = None
    error: BaseException | None = None
    settled: bool = False


class Writer:
    """Statements run on the loop, and only waiting is left to a thread.

    A thread would have to win the GIL back from the busy loop after every statement.
    """

    def __init__(self, connection: apsw.Connection) -> None:
        self._connection = connection
        self._waiting: list[_Change] = []
        self._lock, self._thread = trio.Lock(), trio.CapacityLimiter(1)
        self._usual_seconds = FAST_SECONDS

    async def commit(self, make: Callable[[], T]) -> T:
        """Once begun it cannot be cancelled, or the caller could not know what was stored."""
        await trio.lowlevel.checkpoint_if_cancelled()
        self._waiting.append(change := _Change(make))
        await trio.lowlevel.cancel_shielded_checkpoint()  # others that are ready may join it
        if not change.settled:
            await self._take_the_lock()
            try:
                if not change.settled:
                    await self._commit_all_that_wait()
            finally:
                self._lock.release()
        if change.error:
            raise change.error
        result: T = change.result
        return result

    async def alone(self, work: Callable[[], T]) -> T:
        """For what may take long: a transaction of its own, all in the thread."""

        def run() -> T:
            with transaction(self._connection, "IMMEDIATE"):
                return work()

        async with self._lock:
            return await trio.to_thread.run_sync(run, limiter=self._thread)

    async def _take_the_lock(self) -> None:
        try:
            self._lock.acquire_nowait()
        except trio.WouldBlock:
            with trio.CancelScope(shield=True):
                await self._lock.acquire()

    async def _commit_all_that_wait(self) -> None:
        connection, changes, self._waiting = self._connection, self._waiting, []
        try:
            if not self._begin_at_once():
                await self._in_thread(partial(connection.execute, "BEGIN IMMEDIATE"))
            before = connection.total_changes()
            for change in changes:
                self._apply(change)
            if connection.total_changes() != before:
                await self._reach_the_disk()
        except BaseException as error:
            for change in changes:
                change.error = change.error or error
        finally:
            for change in changes:
                change.settled = True
            if connection.in_transaction:
                connection.execute("ROLLBACK")

    async def _reach_the_disk(self) -> None:
        """A fast disk is done sooner than a thread could be woken, and the loop after it."""
        if self._usual_seconds < FAST_SECONDS:
            self._timed_commit()
        else:
            await self._in_thread(self._timed_commit)

    def _timed_commit(self) -> None:
        began = time.perf_counter()
        self._connection.execute("COMMIT")
        self._usual_seconds += (time.perf_counter() - began - self._usual_seconds) / 16

    def _begin_at_once(self) -> bool:
        """False if another process is writing."""
        self._connection.set_busy_timeout(0)
        try:
            self._connection.execute("BEGIN IMMEDIATE")
        except apsw.BusyError:
            return False
        finally:
            self._connection.set_busy_timeout(BUSY_SECONDS * 1000)
        return True

    def _apply(self, change: _Change) -> None:
        self._connection.execute("SAVEPOINT change")
        try:
            change.result = change.make()
        except Exception as error:
            if not self._connection.in_transaction:  # a full disk undoes the others too
                raise
            self._connection.execute("ROLLBACK TO change")
            change.error = error
        self._connection.execute("RELEASE change")

    async def _in_thread(self, work: Callable[[], object]) -> None:
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(work, limiter=self._thread)
