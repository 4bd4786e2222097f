import json
import runpy
import sys
from pathlib import Path

import psutil
import pytest
import trio

from openclaw import hookimpl
from openclaw.loading import import_plugin
from openclaw.services import HealthCheck
from openclaw.testing import calls, until

PEER = Path(__file__).with_name("peer.py")


class Peer:
    """Steers one `peer.py`, and reads what it was told."""

    def __init__(self, folder, plan):
        self.folder = folder
        folder.mkdir()
        self.plan(**plan)
        self.keys = {"command": sys.executable, "args": ["-IS", str(PEER), str(folder)]}

    def plan(self, **plan):
        (draft := self.folder / "draft").write_text(json.dumps({"tools": ["echo"]} | plan))
        draft.replace(self.folder / "plan.json")

    def _facts(self):
        file = self.folder / "heard.jsonl"
        return [json.loads(x) for x in file.read_text().split("\n")[:-1]] if file.exists() else []

    def heard(self, method):
        return [fact for fact in self._facts() if fact.get("method") == method]

    @property
    def pids(self):
        return [pid for fact in self._facts() for pid in fact.get("pids", ())]

    @property
    def alive(self):
        def runs(pid):
            try:
                return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return False

        return [pid for pid in self.pids if runs(pid)]


@pytest.fixture
def claw(claw):
    claw.set("plugins.entries.mcp.config.waitSeconds", 60)  # the machine may be busy
    claw.set("plugins.entries.mcp.config.unasked", ["*"])
    return claw


@pytest.fixture
def peer(claw, tmp_path):
    def configure(name, keys=None, **plan):
        made = Peer(tmp_path / name, plan)
        claw.set(f"mcp.servers.{name}", made.keys | (keys or {}))
        return made

    return configure


@pytest.fixture(scope="session")
def answer():
    return runpy.run_path(str(PEER))["answer"]


@pytest.fixture
def module(claw):
    found = next(found for found in claw.config().plugins if found.id == "mcp")
    return lambda name: import_plugin(found, name)


@pytest.fixture
def use(claw):
    """Has the model call a tool in a turn of its own, and gives the result as it was stored."""

    async def call(chat, tool, /, **arguments):
        results = []
        claw.model.script = [calls(tool, **arguments)]
        with chat.host.watch(lambda news: news.result and results.append(news.result)):
            await chat.ask("Use it.")
        return results[0]

    return call


class Impatience:
    """A plugin that lets a call's time run out when the test says so, and no sooner."""

    def __init__(self, use):
        self._use, self._running = use, False

    @hookimpl(tryfirst=True)
    async def run_tool(self):
        self._running = True

    async def use(self, chat, tool, clock, *, skip, once):
        async def skip_ahead():
            await until(lambda: self._running and once())
            clock.jump(skip)

        self._running = False
        async with trio.open_nursery() as nursery:
            nursery.start_soon(skip_ahead)
            return await self._use(chat, tool)


@pytest.fixture
def impatience(use):
    return Impatience(use)


@pytest.fixture
def offered():
    """The MCP tools that a turn is permitted."""

    async def look(chat, /, **fields):
        turns = []
        with chat.host.watch(lambda news: turns.append(news.turn)):
            await chat.ask("Hello.", **fields)
        return {tool.name: tool for tool in turns[-1].tools if tool.plugin == "mcp"}

    return look


@pytest.fixture
def problems():
    async def ask(host):
        return await next(c for c in host.services(HealthCheck) if c.name == "mcp").problems()

    return ask
