import http.client
import json
from contextlib import asynccontextmanager, closing
from typing import NamedTuple

import pytest
import trio

from openclaw.services import HealthCheck
from openclaw.testing import serve_gateway, until
from openclaw.testing.channel import MemoryChannel

TOKEN = "hook-token-0123456789abcdef"


class Answer(NamedTuple):
    status: int
    body: dict
    headers: dict


class Hooks:
    """Ann owns the bot, Bob is a guest, and the group `-team` is in the config."""

    token = TOKEN

    def __init__(self, claw):
        self.claw, self.channel, self.requests = claw, MemoryChannel(), claw.model.requests
        claw.set("channels.memory", {"allowFrom": ["ann", "bob"], "groups": {"-team": {}}})
        claw.set("commands.ownerAllowFrom", ["memory:ann"])
        claw.set("hooks", {"enabled": True, "token": TOKEN})
        claw.clock.freeze()

    def set(self, path, value):
        self.claw.set(path, value)
        self.host.reload()

    @asynccontextmanager
    async def serving(self, **options):
        async with serve_gateway(self.claw, {"platform": self.channel}, **options) as self.gateway:
            self.host = self.gateway.running.host
            yield

    async def post(self, path, body, headers=None, token=TOKEN):
        sent = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})

        def send():
            with closing(http.client.HTTPConnection("127.0.0.1", self.gateway.port, 60)) as link:
                link.request("POST", path, body if type(body) is bytes else json.dumps(body), sent)
                answer = link.getresponse()
                return Answer(answer.status, json.loads(answer.read() or "{}"), answer.headers)

        return await trio.to_thread.run_sync(send)

    async def refusal(self, path, body, status=400, **options):
        answer = await self.post(path, body, **options)
        assert (answer.status, answer.body["ok"]) == (status, False), answer
        return str(answer.body["error"])

    async def turn(self, path, body, **options):
        """The model's last request, once all that was promised is done."""
        answer = await self.post(path, body, **options)
        assert answer.status == 200, answer
        await until(self._is_idle)
        return self.requests[-1]

    async def _is_idle(self):
        store = self.host.store
        runs = await store.records("http-hooks.runs.1")
        return not runs and not any((await store.backlog()).values())

    async def sessions(self):
        return [session.key for session in await self.host.store.sessions()]

    async def problems(self):
        [check] = (c for c in self.host.services(HealthCheck) if c.name == "webhooks")
        return "\n".join(await check.problems())


@pytest.fixture
def hooks(claw):
    return Hooks(claw)
