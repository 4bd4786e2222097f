"""HTTP clients, each lent to one call at a time.

One client for all would look at each of its connections for every request, and 50 chats have 50.
"""

from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import TYPE_CHECKING

import trio

if TYPE_CHECKING:
    import ssl

    import httpx

KEPT_CLIENTS = 64
IDLE_SECONDS = 5
"""httpx trusts no connection for longer, but closes one only when its client is next used."""


class Clients:
    def __init__(self) -> None:
        self._idle: dict[str, list[tuple[httpx.AsyncClient, float]]] = defaultdict(list)
        """By URL, each with the time when it came back, oldest first."""
        self._warm: set[str] = set()
        self._warming = trio.Lock()

    @asynccontextmanager
    async def lent(self, url: str) -> AsyncIterator["httpx.AsyncClient"]:
        idle = self._idle[url]
        client = idle.pop()[0] if idle else await self._new(url)
        try:
            yield client
        finally:
            idle.append((client, now := trio.current_time()))
            while len(idle) > KEPT_CLIENTS or (idle and idle[0][1] < now - IDLE_SECONDS):
                with trio.CancelScope(shield=True):
                    await idle.pop(0)[0].aclose()

    async def aclose(self) -> None:
        for idle in self._idle.values():
            while idle:
                await idle.pop()[0].aclose()

    async def _new(self, url: str) -> "httpx.AsyncClient":
        """For the first, importing httpx and reading certificates would both stall the loop."""
        if url not in self._warm:
            async with self._warming:
                if url not in self._warm:
                    client = await trio.to_thread.run_sync(_client, url)
                    self._warm.add(url)
                    return client
        return _client(url)


def _client(url: str) -> "httpx.AsyncClient":
    from openclaw.kit.completions.providers import is_loopback
    from openclaw.kit.http import client  # first, since it makes httpx cheaper to import

    # isort: split
    import httpx

    if url.lower().startswith("http:"):
        return httpx.AsyncClient(verify=_trusting_nobody(), trust_env=not is_loopback(url))
    return client()


@cache
def _trusting_nobody() -> "ssl.SSLContext":
    """Plain HTTP has nothing to verify, so no certificates are read."""
    import ssl

    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
