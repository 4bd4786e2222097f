import json
from contextlib import asynccontextmanager
from functools import partial

import openai
import pytest
import trio

from openclaw import Ask, hookimpl, tool
from openclaw.testing import serve_gateway


class Api:
    """A real gateway, and the real SDK pointed at it."""

    def __init__(self, gateway, client):
        self.gateway, self.client, self.host = gateway, client, gateway.running.host

    async def chat(self, *messages, **fields):
        """A string stands for a user's message."""
        said = [{"role": "user", "content": m} if isinstance(m, str) else m for m in messages]
        return await self.client.chat.completions.create(
            **{"model": "openclaw", "messages": said} | fields
        )

    async def respond(self, input, **fields):
        return await self.client.responses.create(**{"model": "openclaw", "input": input} | fields)

    async def post(self, path, body, **options):
        status, text = await trio.to_thread.run_sync(
            partial(self.gateway.http, "POST", path, body, **options)
        )
        return status, json.loads(text)

    @asynccontextmanager
    async def connection(self, path, body):
        """A request whose client hangs up on leaving."""
        data = json.dumps(body).encode()
        head = (
            f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(data)}\r\n"
            f"Authorization: Bearer {self.gateway.token}\r\n\r\n"
        )
        async with await trio.open_tcp_stream("127.0.0.1", self.gateway.port) as stream:
            await stream.send_all(head.encode() + data)
            yield stream

    async def session_keys(self):
        return sorted(session.key for session in await self.host.store.sessions())


@pytest.fixture
def serve(claw):
    for endpoint in ("chatCompletions", "responses"):
        claw.set(f"gateway.http.endpoints.{endpoint}.enabled", True)

    @asynccontextmanager
    async def serve(*plugins, **options):
        given = {f"given-{number}": plugin for number, plugin in enumerate(plugins)}
        async with serve_gateway(claw, given, **options) as gateway:
            client = openai.AsyncOpenAI(
                base_url=f"{gateway.url}/v1",
                api_key=gateway.token,
                http_client=openai.DefaultAsyncHttpxClient(trust_env=False, verify=False),
                _strict_response_validation=True,
            )
            async with client:
                yield Api(gateway, client)

    return serve


class Chores:
    """Tools that count their runs: `count` at once, `slow` on a signal, `risky` if approved."""

    def __init__(self):
        self.runs = 0
        self.started, self.may_end, self.ended = trio.Event(), trio.Event(), trio.Event()

    @tool
    async def count(self) -> str:
        """Count."""
        self.runs += 1
        return f"run {self.runs}"

    @tool
    async def slow(self) -> str:
        """Wait."""
        self.started.set()
        try:
            await self.may_end.wait()
        finally:
            self.ended.set()
        return await self.count()

    @tool
    async def risky(self) -> str:
        """Count, with leave."""
        return await self.count()

    @hookimpl
    async def before_tool(self, call):
        return Ask(reason="it is risky") if call.name == "risky" else None


@pytest.fixture
def chores():
    return Chores()


@pytest.fixture
def seen(claw):
    """The history in the model's last request, as (role, text) pairs."""
    return lambda: [(entry.role, entry.text) for entry in claw.model.requests[-1].history]
