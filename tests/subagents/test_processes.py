"""Real processes: a gateway that is killed, and the terminal's commands."""

import re
import signal
import time

import pytest
import trio

from openclaw.kit.client import connect, find_gateway
from openclaw.testing import GatewayProcess, calls, serve_gateway

from ..channels.telegram.stand_in import TelegramServer

OWNER = 7
SABOTEUR = """
    import os, signal
    from pathlib import Path
    from openclaw import hookimpl

    def reach(point):
        if (plan := Path.home() / f"die-{point}").exists():
            plan.unlink()
            os.kill(os.getpid(), signal.SIGKILL)

    @hookimpl
    async def lifespan(host):
        receive = host.receive

        async def fatal(message):
            admission = await receive(message)
            reach(message.metadata.get("subagents", {}).get("purpose"))
            return admission

        host.receive = fatal
        yield

    @hookimpl
    async def select_model(turn):
        reach(turn.session.background)
"""


@pytest.fixture
def model(claw, model_server):
    """The parent spawns a child, and says what it reported."""
    claw.set("tools.toolSearch", False)
    claw.extension("saboteur", SABOTEUR)

    def answer(request):
        system, *_, last = (str(message["content"]) for message in request.json["messages"])
        if "You are a subagent" in system:
            return "treasure"
        if found := re.search(r"subagent:(\S+) .*> treasure", last, re.S):
            return f"found by {found[1]}"
        return "started" if "accepted" in last else calls("sessions_spawn", task="dig")

    model_server.otherwise = answer


def children(run_main):
    return re.findall(r"subagent:([\w-]{36})", run_main("sessions", "--json").out)


@pytest.mark.slow
def test_a_killed_gateway_makes_one_child_and_one_report(claw, model, run_main):
    # Just after the task was stored, while the child works, and just after the report was stored.
    points = ["task", "subagent", "report"]
    for point in points:
        (claw.home / f"die-{point}").touch()
    with TelegramServer() as telegram:
        quiet = {"allowFrom": [OWNER], "streaming": {"mode": "off"}}
        claw.set("channels.telegram", telegram.settings | quiet)
        with GatewayProcess(claw) as gateway:
            telegram.say(OWNER, "go")
            for _ in points:
                assert gateway.process.wait(60) == -signal.SIGKILL
                try:
                    gateway.start()
                except AssertionError:  # it may reach the next point before it listens
                    assert gateway.process.returncode == -signal.SIGKILL
            give_up = time.monotonic() + 60
            while "found by" not in str(telegram.shown(OWNER)):
                assert time.monotonic() < give_up, gateway.output
                time.sleep(0.02)
            assert gateway.stop() == 0
        reports = re.findall(r"found by ([\w-]+)", " ".join(telegram.shown(OWNER)))
    assert len(reports) == 1 and reports == children(run_main)
    assert run_main("sessions", "show", "main", "--full").out.count("> treasure") == 1


@pytest.mark.slow
def test_the_terminal_waits_and_takes_over_the_child_of_a_killed_one(claw, model, run_main):
    (claw.home / "die-subagent").touch()
    assert claw.cli("agent", "--local", "-m", "go", check=False).returncode == -signal.SIGKILL
    printed = run_main("chat", input=b"again\n").out
    assert len(found := children(run_main)) == 2
    history = run_main("sessions", "show", "main", "--full").out
    assert sorted(re.findall(r"found by ([\w-]+)", history)) == sorted(found)
    assert re.fullmatch(r"found by [\w-]+\n", printed)

    assert "found by" in run_main("agent", "exec", "go").out
    assert sorted(children(run_main)) == sorted(found)


@pytest.mark.slow
async def test_gateway_clients_get_reports_and_a_childs_approvals(claw, stage):
    stage.plans = {"go": [calls("sessions_spawn", task="@child"), "started"], "child": ["found"]}
    async with serve_gateway(claw, {"stage": stage}):
        async with connect(await find_gateway(claw.config()), events=True) as client:
            params = {"sessionKey": "main", "message": "@go", "idempotencyKey": "1"}
            await client.call("chat.send", params)
            finals = []
            while len(finals) < 2:
                _, news = await client.event("chat")
                if (news["state"], news["sessionKey"]) == ("final", "agent:main:main"):
                    finals.append(news["message"]["content"][0]["text"])
        assert finals[0] == "started" and "> found" in finals[1]

        # With no terminal to ask on, the command itself denies the call, and nothing hangs.
        stage.plans["child"] = [calls("touch")]
        command = [*claw.command, "agent", "-m", "@go"]
        done = await trio.run_process(
            command, env=claw.env, capture_stdout=True, capture_stderr=True
        )
        assert b"touch was denied" in done.stderr and b"> Denied" in done.stdout
