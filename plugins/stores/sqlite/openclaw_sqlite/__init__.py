"""The store, on SQLite."""

from collections.abc import AsyncIterator
from contextlib import closing

from openclaw import Host, hookimpl
from openclaw.services import Store

from .database import connect
from .inbox import Inbox
from .outbox import Outbox
from .presence import Presence
from .records import Records
from .turns import Turns


class SqliteStore(Inbox, Turns, Outbox, Records, Store):
    pass


@hookimpl
async def lifespan(host: Host) -> AsyncIterator[Store]:
    with closing(Presence(host.config.data_dir("workers"))) as presence:
        async with connect(host.config.data_dir() / "store.sqlite") as connection:
            yield SqliteStore(connection, presence, host.now)
