import itertools
import subprocess
import sys
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
import trio

from openclaw import OpenClawError
from openclaw.kit.client import connect
from openclaw.testing import serve_gateway, until


async def test_no_turn_waits_twice_for_a_server_that_says_nothing(claw, peer, offered, caplog):
    mute = peer("mute", {"connectionTimeoutMs": 3_600_000}, silent=True)
    claw.set("plugins.entries.mcp.config.waitSeconds", 0.05)
    async with claw.run() as chat:
        assert await offered(chat) == {}
        await until(lambda: mute.heard("initialize"))
    assert '"mute" is still starting' in caplog.text and mute.alive == []
    claw.set("plugins.entries.mcp.config.waitSeconds", 3600)
    async with claw.run() as chat:
        with trio.fail_after(120):
            assert await offered(chat) == {}


async def test_a_crash_is_told_and_never_repeated_and_the_server_comes_back(claw, peer, use):
    notes = peer("notes", tools=["echo", "crash"])
    async with claw.run() as chat:
        crashed = await use(chat, "notes__crash")
        assert crashed.is_error and "may or may not have taken effect" in crashed.text
        assert 'exited with code 7, saying "out of cheese"' in crashed.text
        assert "ran echo" in (await use(chat, "notes__echo")).text
    assert [call["params"]["name"] for call in notes.heard("tools/call")] == ["crash", "echo"]


async def test_a_frozen_server_is_replaced(claw, peer, use, impatience, mock_clock):
    notes, mock_clock.rate = peer("notes", tools=["echo", "freeze"]), 1
    async with claw.run({"impatience": impatience}) as chat:
        assert "ran echo" in (await use(chat, "notes__echo")).text
        for tool, unanswered, limit, said in [
            ("notes__freeze", lambda: notes.heard("tools/call")[1:], 60, "No answer came"),
            ("notes__echo", lambda: notes.heard("tools/list")[1:], 30, "ran echo"),
        ]:
            result = await impatience.use(chat, tool, mock_clock, skip=limit, once=unanswered)
            assert said in result.text
        assert notes.alive == notes.pids[-1:] != notes.pids[:1]


@pytest.mark.slow
async def test_a_gateway_keeps_its_servers_in_step_with_the_config(claw, peer, use, cli, problems):
    kept, changed, dropped = peer("kept"), peer("changed"), peer("dropped")
    down, off = peer("down", dying_words="not yet"), peer("off", {"enabled": False})

    async def all_are_well():
        return not await problems(chat.host)

    async with serve_gateway(claw) as gateway, connect(claw.config()) as client:
        chat = gateway.running
        await until(lambda: kept.alive and changed.alive and dropped.alive)
        await until(lambda: problems(chat.host))
        [told] = [p for p in (await client.call("health"))["problems"] if p["name"] == "mcp"]
        assert told["message"].startswith('MCP server "down": It exited with code 1')

        down.plan()
        claw.set("mcp.servers.changed.env", {"A": "b"})
        claw.set("mcp.servers.dropped.enabled", False)
        chat.host.reload()
        await until(lambda: len(changed.pids) == 2)
        await until(all_are_well)
        await until(lambda: not dropped.alive and changed.alive == changed.pids[1:])
        assert "ran echo" in (await use(chat, "down__echo")).text
        assert "There is no tool" in (await use(chat, "dropped__echo")).text
        assert await problems(chat.host) == [] and len(kept.pids) == 1

        assert "connecting afresh" in await cli("mcp", "reload")
        assert "ran echo" in (await use(chat, "kept__echo")).text
        assert len(kept.pids) == 2
    assert off.pids == [] and kept.alive == changed.alive == down.alive == []


async def test_the_pauses_between_attempts_double(claw, module, monkeypatch, autojump_clock):
    attempts = []

    @asynccontextmanager
    async def refuse(server):
        attempts.append(trio.current_time())
        raise OpenClawError("It is down.")
        yield

    monkeypatch.setattr(module("client.connection"), "connect", refuse)
    claw.set("mcp.servers.down.command", "true")
    server = module("servers").configured(claw.config())["down"]
    async with trio.open_nursery() as nursery:
        link = module("link").Link(SimpleNamespace(spawn=nursery.start_soon), server, print)
        link.start()
        while len(attempts) < 12:
            await trio.sleep(100 if attempts else 0)
        link.close()
    pauses = [round(later - earlier) for earlier, later in itertools.pairwise(attempts)]
    assert pauses == [1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]


HOST = """
import pathlib, sys, trio
from openclaw.testing import Installation

async def main():
    claw = Installation(pathlib.Path(sys.argv[1]))
    servers = claw.config_path.read_text()
    for config in ("{}", servers):
        claw.config_path.write_text(config)
        async with claw.run() as chat:
            await chat.ask("Hello.")
            print("mcp" in sys.modules, flush=True)
            if config == servers:
                await trio.sleep_forever()

trio.run(main)
"""


@pytest.mark.slow
async def test_the_sdk_is_loaded_on_need_and_no_child_outlives_its_host(claw, peer, offered):
    stubborn = peer("stubborn", stubborn=True)
    command = [sys.executable, "-c", HOST, str(claw.home)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=claw.home) as host:
        try:
            assert [host.stdout.readline(), host.stdout.readline()] == ["False\n", "True\n"]
            assert len(stubborn.alive) == 2
        finally:
            host.kill()
    await until(lambda: not stubborn.alive)

    claw.set("mcp.servers.stubborn.env", {"ANOTHER": "definition"})
    async with claw.run() as chat:
        await offered(chat)
        assert len(stubborn.alive) == 2
    await until(lambda: not stubborn.alive)
