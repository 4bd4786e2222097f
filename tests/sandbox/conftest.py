from contextlib import asynccontextmanager

import psutil
import pytest
import trio

from openclaw import Chat, Sender, hookimpl
from openclaw.services import Trust
from openclaw.testing import Answer, calls

GROUP = Chat(channel="test", id="club", kind="group")
UNRELATED = ("audit", "budget", "memory", "memory-core", "skill-folders", "skills", "transcripts")
PEOPLE = {
    "owner": {},
    "ann": {"sender": Sender(id="ann"), "chat": Chat(channel="test", id="ann")},
    "bob": {"sender": Sender(id="bob"), "chat": Chat(channel="test", id="bob")},
    "a.b": {"sender": Sender(id="a.b"), "chat": Chat(channel="test", id="a.b")},
    "a_b": {"sender": Sender(id="a_b"), "chat": Chat(channel="test", id="a_b")},
    "owner in the group": {"chat": GROUP},
    "ann in the group": {"sender": Sender(id="ann"), "chat": GROUP},
    "bob in the group": {"sender": Sender(id="bob"), "chat": GROUP},
    "owner elsewhere": {"session": "side"},
}


class Suspicion(Trust):
    source = None

    @hookimpl
    async def lifespan(self):
        yield self

    async def taint(self, turn):
        return self.source


class Caller:
    """Has the scripted model make one call a turn for someone, through a real host."""

    def __init__(self, claw, running, trust, who="owner"):
        self.claw, self.running, self.host = claw, running, running.host
        self.trust, self.fields = trust, PEOPLE[who]

    def by(self, who):
        return Caller(self.claw, self.running, self.trust, who)

    async def start(self, tool, /, **arguments):
        self.claw.model.script = [calls(tool, **arguments)]
        return await self.running.say("go", **self.fields)

    async def __call__(self, tool, /, *, answer=None, meanwhile=None, **arguments):
        """The result. Without an `answer` for it, an approval request fails the test."""
        send, heard = trio.open_memory_channel(1000)
        self.asked = None
        with self.host.watch(send.send_nowait):
            turn_id = await self.start(tool, **arguments)
            async for progress in heard:
                if progress.turn.id != turn_id:  # the last one's end may be told after its outcome
                    continue
                if progress.kind == "parked":
                    self.asked = progress.approval.ask
                    assert answer is not None, self.asked.reason
                    if meanwhile:
                        meanwhile()
                    assert await self.host.answer(progress.approval.id, allowed=answer, by="test")
                elif progress.kind == "tool_result":
                    result = progress.result
                elif progress.kind == "finished":
                    break
        assert (await self.host.outcome(turn_id)).status == "answered"
        return result

    async def ok(self, tool, /, **arguments):
        result = await self(tool, **arguments)
        assert not result.is_error, result.text
        return result.text

    async def error(self, tool, /, **arguments):
        result = await self(tool, **arguments)
        assert result.is_error and "Plugin" not in result.text, result.text
        return result.text

    async def errors(self, *several):
        """Of calls that are made in one turn."""
        self.claw.model.script = [Answer(calls=list(several))]
        await self.running.ask("go", **self.fields)
        results = self.claw.model.requests[-1].history[-len(several) :]
        assert all(result.is_error for result in results), [result.text for result in results]
        return [result.text for result in results]

    async def sh(self, command, **arguments):
        return (await self("exec", command=command, **arguments)).text


@pytest.fixture
def open_as(claw):
    for plugin in ("untrusted", *UNRELATED):  # `Suspicion` stands in for the first
        claw.set(f"plugins.entries.{plugin}.enabled", False)

    @asynccontextmanager
    async def opened(who, plugins=None, **options):
        trust = Suspicion()
        given = {"suspicion": trust, **(plugins or {})}
        async with claw.run(given, **options) as running:
            yield Caller(claw, running, trust, who)

    return opened


@pytest.fixture
def program(claw):
    """Puts a shell script before all other programs."""

    def install(name, script):
        (folder := claw.home / "bin").mkdir(exist_ok=True)
        (path := folder / name).write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        claw.env["PATH"] = f"{folder}:{claw.env['PATH']}"

    return install


@pytest.fixture
def running_with():
    def find(argument):
        found = psutil.process_iter(["cmdline"])
        return [p.pid for p in found if (p.info["cmdline"] or [""])[-1] == argument]

    return find
