from contextlib import asynccontextmanager

import psutil
import pytest

from openclaw.testing import calls, until


class Tools:
    """Has the scripted model make one call a turn, through a real host."""

    def __init__(self, claw, running):
        self.claw, self.running, self.host = claw, running, running.host

    async def start(self, tool, /, session=None, **arguments):
        self.claw.model.script = [calls(tool, **arguments)]
        return await self.running.say("go", **({"session": session} if session else {}))

    async def __call__(self, tool, /, **arguments):
        heard = []
        with self.host.watch(heard.append):
            outcome = await self.host.outcome(await self.start(tool, **arguments))
        assert outcome.status == "answered", outcome.reply.text
        [progress] = [progress for progress in heard if progress.kind == "tool_result"]
        self.last_call = progress.call
        return progress.result

    async def ok(self, tool, /, **arguments):
        result = await self(tool, **arguments)
        assert not result.is_error, result.text
        return result.text

    async def error(self, tool, /, **arguments):
        result = await self(tool, **arguments)
        assert result.is_error and "Plugin" not in result.text, result.text
        return result.text


@pytest.fixture
def open_tools(claw):
    @asynccontextmanager
    async def opened(*plugins, **options):
        async with claw.run(*plugins, **options) as running:
            yield Tools(claw, running)

    return opened


@pytest.fixture
async def tools(open_tools):
    async with open_tools() as opened:
        yield opened


@pytest.fixture
def pids(claw):
    """Waits until a command has written so many process ids, one a line, to the file `pids`."""

    async def written(count):
        path = claw.workspace / "pids"
        await until(lambda: path.exists() and path.read_text().count("\n") >= count)
        return [int(line) for line in path.read_text().split()]

    return written


@pytest.fixture
def alive():
    def among(pids):
        found = psutil.process_iter(["status"])
        return [p.pid for p in found if p.pid in pids and p.info["status"] != psutil.STATUS_ZOMBIE]

    return among
