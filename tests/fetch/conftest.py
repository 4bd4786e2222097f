"""A made-up internet. Whatever the guard does, only this test's loopback servers can be reached."""

import socket
from contextlib import ExitStack

import pytest
import trio

from openclaw.testing import LoopbackServer, Response


class Internet(trio.abc.HostnameResolver):
    def __init__(self, stack):
        self.names = {}
        """Each name's answers, or a function that gives them."""
        self.doors = {}
        """The loopback port that stands for an address and port."""
        self.lookups, self.attempts = [], []
        self._stack = stack

    def site(self, name, respond, address=None, port=80):
        address = address or f"93.184.216.{len(self.doors) + 1}"
        answer = respond if callable(respond) else lambda request: respond
        server = self._stack.enter_context(LoopbackServer(answer))
        self.names[name] = [address]
        self.doors[address, port] = int(server.url.rpartition(":")[2])
        return server

    def page(self, body, media_type="text/html", status=200, **headers):
        body = body.encode() if isinstance(body, str) else body
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        response = Response(body, status, {"Content-Type": media_type, **headers})
        return self.site("example.org", response)

    async def getaddrinfo(self, host, port, family=0, type=0, proto=0, flags=0):
        self.lookups.append(name := host.decode())
        if name not in self.names:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        answers = self.names[name]() if callable(self.names[name]) else self.names[name]
        return [(socket.AF_INET, type, 0, "", (answer, port)) for answer in answers]

    async def getnameinfo(self, sockaddr, flags):
        raise NotImplementedError

    async def connect(self, host, port, **options):
        self.attempts.append((host, port))
        if (host, port) not in self.doors:
            raise ConnectionRefusedError
        link = socket.create_connection(("127.0.0.1", self.doors[host, port]))
        return trio.SocketStream(trio.socket.from_stdlib_socket(link))


@pytest.fixture
async def internet(monkeypatch):
    with ExitStack() as stack:
        made_up = Internet(stack)
        trio.socket.set_custom_hostname_resolver(made_up)
        monkeypatch.setattr(trio, "open_tcp_stream", made_up.connect)
        yield made_up
