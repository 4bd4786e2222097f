"""A TCP relay in front of a real server, so that a test can count and cut its connections."""

import socket
import socketserver
import threading
from contextlib import suppress
from typing import Any, Self

__all__ = ["Relay"]


class Relay:
    """Passes what comes to its own `port` on to another port of loopback, in threads."""

    def __init__(self, to_port: int) -> None:
        self._to_port = to_port
        self._clients: dict[socket.socket, socket.socket] = {}
        """Each one's link to the server."""
        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), self._serve)
        self._server.daemon_threads = True
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        self.disconnect()

    @property
    def connections(self) -> int:
        """How many are open."""
        return len(self._clients)

    def disconnect(self) -> None:
        """Cut them all, as a network does. New ones are still taken."""
        for client, server in self._clients.copy().items():
            _cut(server)  # first, or a client could be back before the server knows that it left
            _cut(client)

    def _serve(self, client: socket.socket, *_: object) -> Any:
        with suppress(OSError), socket.socket() as server:
            self._clients[client] = server
            server.connect(("127.0.0.1", self._to_port))
            answers = threading.Thread(target=_copy, args=(server, client), daemon=True)
            answers.start()
            _copy(client, server)
            answers.join()
        self._clients.pop(client, None)


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        while data := source.recv(65536):
            sink.sendall(data)
    _cut(sink)


def _cut(link: socket.socket) -> None:
    with suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)
