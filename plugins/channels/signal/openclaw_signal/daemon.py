"""A signal-cli that someone else runs as `daemon --http`."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, Self

from openclaw import ConfigError, DeliveryError
from openclaw.kit import http
from openclaw.kit.child import RpcError
from openclaw.services import Account

from . import linking
from .transport import CALL_SECONDS, Json, NotLinked, Take

NAME = "The signal-cli daemon"
SILENCE_SECONDS = 60
"""It sends a comment every 15."""
OF_NO_ACCOUNT = ("startLink", "finishLink")


class Daemon:
    def __init__(self, account: Account, number: str, client: Any) -> None:
        self._account, self._number, self._client = account, number, client

    @classmethod
    @asynccontextmanager
    async def open(cls, account: Account, number: str) -> AsyncIterator[Self]:
        url = account.setting("transport.url") or ""
        if not url.startswith(("http://", "https://")):
            raise ConfigError(
                f"Set {account.path('transport.url')} to the daemon's, as http://127.0.0.1:8080."
            )
        async with http.client(
            base_url=f"{url.rstrip('/')}/api/v1/", timeout=SILENCE_SECONDS
        ) as client:
            yield cls(account, number, client)

    async def call(self, method: str, params: Json, timeout: float = CALL_SECONDS) -> Any:
        params = params if method in OF_NO_ACCOUNT else params | {"account": self._number}
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        with http.transport_errors(NAME):
            response = await self._client.post("rpc", json=request, timeout=timeout)
        if response.is_server_error:
            raise http.status_error(NAME, response)
        match http.object_in(response):
            case {"result": result}:
                return result
            case {"error": {"message": "Specified account does not exist"}}:
                raise NotLinked(self._account)
            case {"error": {"code": int()} as error}:
                raise RpcError("signal-cli", error)
        raise self._is_no_daemon()

    async def listen(self, take: Take) -> None:
        query = {"account": self._number}
        with http.transport_errors(NAME):
            async with self._client.stream("GET", "events", params=query) as response:
                if response.status_code == 400:
                    raise NotLinked(self._account)
                if response.is_server_error:
                    raise http.status_error(NAME, response)
                if "text/event-stream" not in response.headers.get("Content-Type", ""):
                    raise self._is_no_daemon()
                self._account.alive()
                pending = b""
                # httpx's own lines also end at U+2028, which a message may hold.
                async for received in response.aiter_bytes():
                    self._account.alive()
                    *lines, pending = (pending + received).split(b"\n")
                    for event in filter(None, map(_event, lines)):
                        await take(event)
        raise DeliveryError(f"{NAME} has stopped.", kind="retry")

    async def link(self, show_code: Callable[[str], None]) -> str:
        return await linking.link(self, show_code)

    def _is_no_daemon(self) -> ConfigError:
        return ConfigError(
            f"What answers at {self._account.path('transport.url')} is no signal-cli daemon. "
            "Start one with `signal-cli daemon --http`, and name its address there."
        )


def _event(line: bytes) -> Json | None:
    with suppress(ValueError):
        if line.startswith(b"data:") and isinstance(event := json.loads(line[5:]), dict):
            return event
    return None
