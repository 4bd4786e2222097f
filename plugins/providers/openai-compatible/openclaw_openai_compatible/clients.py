"""Pools of connections, each made when it is first needed."""

from typing import TYPE_CHECKING

import trio

from openclaw import ModelError

if TYPE_CHECKING:
    import httpx

CONNECT_SECONDS = 20
KEPT_CONNECTIONS = 32


class Clients:
    def __init__(self) -> None:
        self._clients: dict[tuple[bool, bool], httpx.AsyncClient] = {}
        self._making = trio.Lock()

    async def for_url(self, url: str) -> "httpx.AsyncClient":
        from openclaw.kit.completions.providers import is_loopback

        kind = url.lower().startswith("https:"), is_loopback(url)
        if kind not in self._clients:
            async with self._making:
                if kind not in self._clients:
                    self._clients[kind] = await trio.to_thread.run_sync(_client, *kind)
        return self._clients[kind]

    async def aclose(self) -> None:
        for client in self._clients.values():
            await client.aclose()


def _client(secure: bool, loopback: bool) -> "httpx.AsyncClient":
    """Importing httpx and reading certificates would both stall the loop."""
    import httpx

    limits = httpx.Limits(max_connections=None, max_keepalive_connections=KEPT_CONNECTIONS)
    try:
        # A client with a transport of its own ignores the environment's proxies.
        direct = httpx.AsyncHTTPTransport(verify=secure, limits=limits) if loopback else None
        return httpx.AsyncClient(
            verify=secure,  # without TLS there is nothing to verify, so no certificates are read
            limits=limits,
            transport=direct,
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
        )
    except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
        raise ModelError(
            f"no connection can be set up ({error}). Check the *_PROXY and SSL_CERT_* variables",
            kind="invalid",
        ) from error
