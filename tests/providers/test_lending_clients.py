"""Each call has an HTTP client to itself, and later calls use its connection again."""

from contextlib import AsyncExitStack, aclosing

import pytest
import trio

from openclaw.testing import LoopbackServer, Response, until


@pytest.fixture
def lending(module_of):
    return module_of("openai-compatible", "clients")


@pytest.fixture
def server():
    with LoopbackServer(lambda _: Response(b"ok")) as server:
        yield server


async def borrow(clients, server, count):
    """So many at once, each for one request."""
    async with AsyncExitStack() as stack:
        lent = [await stack.enter_async_context(clients.lent(server.url)) for _ in range(count)]
        for client in lent:
            assert (await client.get(server.url)).text == "ok"
    return set(lent)


async def test_clients_come_back_even_from_a_cancelled_call(lending, server, monkeypatch):
    monkeypatch.setattr(lending, "KEPT_CLIENTS", 3)
    monkeypatch.setattr(lending, "IDLE_SECONDS", 600)
    async with aclosing(lending.Clients()) as clients:
        assert len(first := await borrow(clients, server, 5)) == 5
        await until(lambda: server.connections == 3, 10)
        with trio.CancelScope() as scope:
            async with clients.lent(server.url) as client:
                scope.cancel()
                await client.get(server.url)
        assert scope.cancelled_caught
        assert await borrow(clients, server, 3) < first
    await until(lambda: server.connections == 0, 10)


async def test_the_connections_of_a_burst_are_not_held_for_ever(lending, server, monkeypatch):
    async with aclosing(lending.Clients()) as clients:
        await borrow(clients, server, 5)
        monkeypatch.setattr(lending, "IDLE_SECONDS", 0)
        await borrow(clients, server, 1)
        await until(lambda: server.connections == 1, 10)
