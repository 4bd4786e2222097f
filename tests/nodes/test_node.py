"""A real `openclaw node run`."""

import os

import psutil
import pytest

from openclaw.testing import until

pytestmark = [pytest.mark.trio, pytest.mark.slow]


async def test_it_pairs_runs_what_is_approved_and_comes_back(
    claw, open_hub, computer, cli, free_port
):
    (programs := computer.home / "bin").mkdir()
    (notifier := programs / "notify-send").write_text('#!/bin/sh\nprintf "%s|" "$@" > ~/shown')
    notifier.chmod(0o700)
    computer.env |= {"PATH": f"{programs}:{os.environ['PATH']}", "OPENAI_API_KEY": "sk-0123456789"}
    script = computer.home / "job.sh"

    async def run(command, decision="allow-once", **more):
        turn = await hub.start(action="run", command=command, **more)
        await hub.decide(decision)
        return (await hub.result(turn)).text

    async with open_hub(port=free_port()) as hub:
        code = (await cli("nodes", "invite", "--json"))["setupCode"]
        async with computer.node("--pair", code, "--display-name", "Shed"):
            await computer.prints("Connected")

            turn = await hub.start(action="run", command="touch ran; echo $HOME $OPENAI_API_KEY.")
            asked = (await hub.approval()).ask.detail
            assert 'Node: "Shed"' in asked and f'Folder: "{computer.home}"' in asked
            assert not (computer.home / "ran").exists()
            await hub.decide()
            assert f"{computer.home} .\n[exit code 0.]" in (await hub.result(turn)).text
            assert (await run("rm ran", "deny")).startswith("Denied")
            assert (computer.home / "ran").exists()

            script.write_text("echo harmless")
            turn = await hub.start(action="run", command="sh job.sh")
            await hub.approval()
            script.write_text("rm ran")
            await hub.decide()
            assert "has changed since" in (await hub.result(turn)).text

            assert "oops\n[exit code 3.]" in await run("echo oops >&2; exit 3", "allow-always")
            assert "oops" in (await hub.use(action="run", command="echo oops >&2; exit 3")).text
            assert "ran out of time" in await run("sleep 60", timeoutSeconds=1)
            assert "not a folder" in (await hub.use(action="run", command="ls", cwd="none")).text

            await hub.start(action="run", command="sleep 60 & echo $! > pid; wait", session="long")
            approval = await hub.decide()
            pid = computer.home / "pid"
            sleeper = psutil.Process(int(await until(lambda: pid.exists() and pid.read_text())))
            await hub.host.stop(approval.session_key)
            await until(lambda: not sleeper.is_running() or sleeper.status() == "zombie", 30)

            computer.set("tools.exec.mode", "allowlist")
            computer.set("plugins.entries.exec-policy.config.allowlist", ["uname"])
            assert "own settings refuse" in (await hub.use(action="run", command="rm ran")).text
            assert os.uname().sysname in await run("uname")

            await cli("nodes", "notify", "--title", "--help", "--body", "Tea")
            assert (computer.home / "shown").read_text() == "--urgency=normal|--|--help|Tea|"
            found = await hub.use(action="which", bins=["notify-send", "no-such-program"])
            assert f'{{"bins": {{"notify-send": "{notifier}"}}}}' in found.text

    async with computer.node("--commands", "system.which") as process:
        await computer.prints("Trying again")
        async with open_hub(port=hub.port) as hub:
            [node] = await until(hub.connected)
            assert (node["displayName"], node["commands"]) == ("Shed", ["system.which"])
            await cli("nodes", "remove", "--node", "Shed")
            assert await process.wait() == 1 and "has removed this node" in computer.output


async def test_from_afar_it_waits_for_the_owner(open_hub, computer, cli):
    async with open_hub() as hub, hub.proxy() as port:
        login = {"OPENCLAW_GATEWAY_TOKEN": hub.secret}
        async with computer.node("--port", str(port), **login) as process:
            await computer.prints("openclaw nodes approve")
            await cli("nodes", "reject", computer.output.split()[-1])
            assert await process.wait() == 1 and "was rejected" in computer.output
        async with computer.node("--port", str(port), **login):
            await computer.prints("openclaw nodes approve")
            assert await hub.connected() == []
            assert "system.run" in await cli("nodes", "approve", computer.output.split()[-1])
            await computer.prints("Connected")


async def test_tls_without_an_address_is_refused_and_not_ignored(cli):
    for flag in ("--tls", "--context-path=claw"):
        assert "Add --host" in await cli("node", "run", flag, code=1)
