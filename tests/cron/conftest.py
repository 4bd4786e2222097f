import json
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from functools import partial

import pytest

from openclaw.services import Caller, RpcCall, RpcMethod
from openclaw.testing import calls, serve_gateway, until
from openclaw.testing.channel import MemoryChannel

CALLER = Caller(connection="", role="operator", scopes=(), device=None, local=True, declared={})


@pytest.fixture(scope="session")
def module(module_of):
    return partial(module_of, "cron")


@pytest.fixture
def memory(claw):
    """A platform with an owner, the guests `gus` and `gil`, and open groups."""
    account = {"allowFrom": ["owner", "gus", "gil"], "groupPolicy": "open"}
    claw.set("channels.memory", account | {"streaming": {"mode": "off"}})
    claw.set("commands.ownerAllowFrom", ["memory:owner"])
    claw.set("messages.inbound.debounceMs", 0)
    claw.set("tools.toolSearch", False)
    claw.clock.freeze()
    claw.clock.move_to(datetime(2030, 1, 7, 12, tzinfo=UTC))  # a Monday
    claw.model.otherwise = echo
    return MemoryChannel()


def echo(request):
    said = [entry.text for entry in request.history if entry.role == "user"][-1]
    return "re: " + " ".join(line for line in said.splitlines() if not line.startswith("<<<"))


class Bench:
    def __init__(self, claw, running, memory):
        self.claw, self.running, self.host, self.memory = claw, running, running.host, memory

    async def call(self, name, /, **params):
        method = next(m for m in self.host.services(RpcMethod) if m.name == f"cron.{name}")
        return await method.handle(RpcCall(params=params, caller=CALLER, respond=print))

    async def add(self, message, **fields):
        return (await self.call("add", message=message, **fields))["id"]

    async def state(self, job):
        return (await self.call("get", id=job))["state"]

    async def jobs(self):
        return {job["id"]: job for job in (await self.call("list", includeDisabled=True))["jobs"]}

    async def runs(self, job, *keys):
        """Oldest first."""
        entries = (await self.call("runs", id=job, limit=1000))["entries"][::-1]
        return [tuple(entry.get(key) for key in keys) for entry in entries] if keys else entries

    async def after(self, seconds=0, *, but=()):
        """Move the clock, and wait until all that was due has run and been delivered."""
        self.claw.clock.advance(seconds)

        async def is_quiet():
            now = 1000 * self.host.now()
            for job, record in (await self.host.store.records("cron.jobs")).items():
                if job not in but and (
                    record.get("run")
                    or record["sending"]
                    or record["state"].get("nextRunAtMs", now + 1) <= now
                ):
                    return False
            return but or not (await self.host.store.backlog())["unsent"]

        await until(is_quiet)

    async def at(self, moment):
        await self.after(datetime.fromisoformat(moment).timestamp() - self.host.now())

    async def ask(self, sender, *script, text="hello", **where):
        self.claw.model.script = list(script)
        admission = await self.memory.say(sender, text, mentioned=True, **where)
        return await self.host.outcome(admission.turn_ids[0])

    async def tool(self, sender, arguments, **where):
        """The result of one call in that sender's turn: its JSON, or else its text."""
        await self.ask(sender, calls("cron", **arguments), "NO_REPLY", **where)
        result = self.claw.model.results[-1]
        return json.loads(result) if result.startswith("{") else result

    def set(self, path, value):
        self.claw.set(path, value)
        self.host.reload()


@pytest.fixture
def gateway(claw, memory):
    """Opens a host that serves everything; with `listening`, behind the real server."""

    @asynccontextmanager
    async def gateway(plugins=None, *, listening=False, **options):
        given, options = {"memory": memory, **(plugins or {})}, {"drain_seconds": 0} | options
        if listening:
            async with serve_gateway(claw, given, **options) as served:
                yield Bench(claw, served.running, memory)
        else:
            async with claw.run(given, **{"serve": "all"} | options) as running:
                yield Bench(claw, running, memory)

    return gateway
