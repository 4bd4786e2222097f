from contextlib import asynccontextmanager

import pytest

from openclaw.testing import calls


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
