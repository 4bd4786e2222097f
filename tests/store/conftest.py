"""The contract of `Store`. To run it on another store, add that plugin to `STORES`."""

import contextlib
import functools
import time

import pytest

from openclaw import (
    Admission,
    Chat,
    Entry,
    Host,
    Message,
    Outcome,
    Part,
    Reply,
    Route,
    Sender,
    Text,
)
from openclaw.discovery import discover
from openclaw.services import Job

STORES = ["sqlite"]


@functools.cache
def bundled_plugins():
    return [found.id for found in discover(None, {})]


class Backend:
    """Opens workers on one store, under a clock that only the test moves."""

    def __init__(self, claw, plugin):
        claw.set("plugins.deny", [name for name in bundled_plugins() if name != plugin])
        self._config, self.now = claw.config(), time.time() // 1

    @contextlib.asynccontextmanager
    async def open(self, channels=None):
        async with Host.open(self._config, serve=None, now=lambda: self.now) as host:
            await host.store.join(channels)
            yield host.store


@pytest.fixture(params=STORES)
def backend(request, claw):
    return Backend(claw, request.param)


@pytest.fixture
def sqlite(claw):
    return Backend(claw, "sqlite")


@pytest.fixture
async def store(backend):
    async with backend.open() as opened:
        yield opened


class Make:
    """Short ways to the values that a store takes."""

    def chat(self, name="chat", channel="test"):
        return Chat(channel=channel, id=name)

    def message(self, name, sender="ann", **fields):
        fields = {"chat": self.chat(), "text": f"text of {name}"} | fields
        return Message(id=name, sender=Sender(id=sender), **fields)

    def entry(self, text, role="user", **fields):
        return Entry(role=role, content=(Text(text=text),), **fields)

    def part(self, name, chat=None, **fields):
        return Part(id=name, text=f"text of {name}", chat=chat or self.chat(), **fields)

    async def job(self, store, name, session="s", sender="ann", **route):
        """Accept a message with one job. Both have `name` as their id."""
        message = self.message(name, sender)
        job = Job(id=name, message=message, route=Route(agent="main", session_key=session, **route))
        return await store.accept(
            message, Admission(status="accepted", turn_ids=(name,)), [job], [], []
        )

    async def command(self, store, name, session="s"):
        await self.job(store, name, session, queue="immediate", command="status")

    async def lease(self, store, name="job", session="s", **route):
        await self.job(store, name, session, **route)
        [lease] = await store.claim(1, await self._others(store, name))
        return lease

    async def _others(self, store, name):
        received = await store.events(kind="message.received")
        return {event.data["message"]["id"] for event in received} - {name}

    async def claimed(self, store, *busy, limit=9):
        return [lease.job.id for lease in await store.claim(limit, busy)]

    async def finish(self, store, lease, entries=(), parts=()):
        outcome = Outcome(status="answered", reply=Reply(text="done"), session_key="s")
        return await store.finish(lease, outcome, entries, parts, [])


@pytest.fixture
def make():
    return Make()
