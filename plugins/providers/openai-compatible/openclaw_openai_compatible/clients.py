"""Pools of connections, each made when it is first needed."""

from typing import TYPE_CHECKING

import trio

if TYPE_CHECKING:
    import httpx

KEPT_CONNECTIONS = 32


class Clients:
    def __init__(self) -> None:
        self._clients: dict[tuple[bool, bool], httpx.AsyncClient] = {}
        self._making = trio.Lock()

    async def for_url(self, url: str) -> "httpx.AsyncClient":
        from openclaw.kit.completions.providers import is_loopback

        plain = url.lower().startswith("http:")
        if (kind := (plain, plain and is_loopback(url))) not in self._clients:
            async with self._making:
                if kind not in self._clients:
                    self._clients[kind] = await trio.to_thread.run_sync(_client, *kind)
        return self._clients[kind]

    async def aclose(self) -> None:
        for client in self._clients.values():
            await client.aclose()


def _client(plain: bool, loopback: bool) -> "httpx.AsyncClient":
    """Importing httpx and reading certificates would both stall the loop."""
    from openclaw.kit.http import client  # first, since it makes httpx cheaper to import

    # isort: split
    import httpx

    limits = httpx.Limits(max_connections=None, max_keepalive_connections=KEPT_CONNECTIONS)
    if plain:  # there is nothing to verify, so no certificates are read
        return httpx.AsyncClient(verify=False, trust_env=not loopback, limits=limits)
    return client(limits=limits)
