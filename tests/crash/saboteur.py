"""An extension that hears of each commit from SQLite itself, and kills its process at one."""

import json
import os
import re
import signal
from collections import Counter
from pathlib import Path

from openclaw import hookimpl, tool

HOME = Path.home()


@tool
async def pay(order: int) -> str:
    """A side effect."""
    with (HOME / "ledger").open("a") as ledger:
        ledger.write(f"{order}\n")
    return "paid"


@tool(repeatable=True)
async def balance() -> str:
    """No side effect."""
    return "looked"


@hookimpl
async def lifespan(host):
    connection = host.store.connection
    await connection.async_run(Saboteur, connection)
    yield


class Saboteur:
    """Names a commit by its first write and a count, since unrelated ones come in any order."""

    def __init__(self, connection):
        self._first_write, self._seen = None, Counter()
        connection.exec_trace = self._statement
        connection.set_commit_hook(self._before)
        connection.set_wal_hook(self._after)

    def _statement(self, cursor, sql, values):
        if sql.startswith("BEGIN"):
            self._first_write = None
        elif write := re.match(r"(INSERT|REPLACE|UPDATE|DELETE).*? ([a-z]+)", sql):
            namespace = f" {values[0]}" if write[2] == "records" else ""
            self._first_write = self._first_write or f"{write[1]} {write[2]}{namespace}"
        return True

    def _before(self):
        self._reach("before")
        return False

    def _after(self, connection, database, pages):
        self._reach("after")
        return 0

    def _reach(self, side):
        if not (self._first_write and (HOME / "plan").exists()):
            return
        order, fatal = json.loads((HOME / "plan").read_text())
        self._seen[key := (order, side, self._first_write)] += 1
        point = f"{side} {self._first_write} #{self._seen[key]}"
        with (HOME / f"points-{order}").open("a") as points:
            points.write(f"{point}\n")
        if point == fatal:
            (HOME / "plan").unlink()
            os.kill(os.getpid(), signal.SIGKILL)
