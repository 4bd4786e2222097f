"""Sockets, and hypercorn on each connection. Only this file knows hypercorn's insides.

`hypercorn.trio.serve` would not do: it cannot cut off a peer that has stopped reading, it inflates
and keeps frames beyond their limit, and a fault on one connection ends them all.
"""

import errno
import logging
import os
import socket
import ssl
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, cast

import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.config import Config as HypercornConfig
from hypercorn.protocol.ws_stream import FrameTooLargeError, WebsocketBuffer
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from hypercorn.typing import ConnectionState
from starlette.types import Receive, Scope, Send

from openclaw import OpenClawError
from openclaw.errors import describe

from .settings import LOOPBACK, Address

log = logging.getLogger("openclaw.gateway")
App = Callable[[Scope, Receive, Send], Awaitable[None]]
BACKLOG = 512
IDLE_SECONDS = 15
LINGER_SECONDS = 2
"""How long a peer that is sent away may take to read why."""


def bind(address: Address) -> list[socket.socket]:
    host, port = address.host, address.port
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        sockets = [socket.create_server((host, port), family=family, backlog=BACKLOG)]
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise OpenClawError(
                f"Port {port} on {host} is taken by another program. Stop it, or use another port."
            ) from None
        cause = os.strerror(number) if (number := error.errno or 0) > 0 else "there is no such name"
        raise OpenClawError(
            f"Cannot listen on {host}, port {port}: {cause}. Use another address or port."
        ) from None
    if host == LOOPBACK:
        with suppress(OSError):  # `localhost` may mean either, and IPv6 may be off
            twin = ("::1", sockets[0].getsockname()[1])
            sockets.append(socket.create_server(twin, family=socket.AF_INET6, backlog=BACKLOG))
    return sockets


class Link:
    """One TCP connection. An application finds it in `scope["state"]["link"]`."""

    def __init__(self) -> None:
        self.lifetime, self.ended = trio.CancelScope(), trio.Event()

    def cut(self, after: float = 0) -> None:
        self.lifetime.deadline = min(self.lifetime.deadline, trio.current_time() + after)

    def limit_frames(self, send: Send, size: int) -> None:
        """For a WebSocket. Called before it is accepted, this also declines compression."""
        stream = cast(Any, send).__self__
        stream.handshake.extensions = None
        if not isinstance(stream.buffer, _Frames):
            stream.buffer = _Frames(self)
        stream.buffer.max_length = size


class _Frames(WebsocketBuffer):
    def __init__(self, link: Link) -> None:
        super().__init__(0)
        self._link = link

    def extend(self, event: Any) -> None:
        if self.length + len(event.data) > self.max_length:
            self.length, self.value = self.max_length + 1, None
            self._link.cut(LINGER_SECONDS)
            raise FrameTooLargeError
        super().extend(event)


class _Speaker(TCPServer):
    async def _read_data(self) -> None:
        await super()._read_data()
        await self.context.terminated.set()  # or a peer that has left is waited for until idle


async def serve(
    app: App, sockets: Sequence[socket.socket], tls: Callable[[], ssl.SSLContext | None]
) -> None:
    """Accept until cancelled. The sockets stay open."""
    config = HypercornConfig()
    config.errorlog, config.include_server_header = log, False
    config.keep_alive_timeout = config.ssl_handshake_timeout = IDLE_SECONDS
    wrapped = ASGIWrapper(cast(Any, app))

    async def connection(plain: trio.SocketStream) -> None:
        link, stream = Link(), cast(Any, plain)
        if secure := tls():
            stream = trio.SSLStream(plain, secure, server_side=True, https_compatible=True)

        async def speak() -> None:
            state = ConnectionState({"link": link})
            await _Speaker(wrapped, config, WorkerContext(None), state, stream)
            link.cut()

        try:
            with link.lifetime:
                async with trio.open_nursery() as tasks:
                    tasks.start_soon(speak)
                    try:
                        await trio.sleep_forever()
                    finally:
                        plain.socket.close()  # the only way to end a send, which hypercorn shields
                        link.ended.set()
        except Exception as error:
            log.debug("A connection broke: %s", describe(error))

    listeners = [trio.SocketListener(trio.socket.from_stdlib_socket(s.dup())) for s in sockets]
    await trio.serve_listeners(connection, listeners)
