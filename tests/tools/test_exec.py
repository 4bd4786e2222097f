import os
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
import trio

from openclaw.testing import calls, until

# A shell, a child, and a grandchild that makes a process group of its own.
FAMILY = "echo $$ > pids; sleep 300 & echo $! >> pids; (set -m; sleep 300 & echo $! >> pids); wait"


async def test_output_and_exit_code(tools, claw):
    assert await tools.ok("bash", command="echo out; echo err >&2; pwd") == (
        f"out\nerr\n{claw.workspace.resolve()}"
    )
    result = await tools("exec", command="echo no; exit 3")
    assert (result.text, result.is_error) == ("no\n\n[exit code 3.]", True)
    assert result.details["exitCode"] == 3
    assert await tools.ok("exec", command="cat") == "[No output; exit code 0.]"
    assert "ended by signal" in await tools.error("exec", command="kill -9 $$")
    assert await tools.ok("exec", command=r"printf '\033[31mred\033[0m\0\377\r\n'") == "red\ufffd"
    assert "could not start" in await tools.error("exec", command="a\0b")


async def test_workdir_and_env(tools, claw):
    claw.write("d/marker", "")
    assert await tools.ok("exec", command="ls; echo $N", workdir="d", env={"N": 3}) == "marker\n3"
    assert await tools.ok("exec", command="pwd", workdir="~") == str(claw.home.resolve())
    assert "not a folder" in await tools.error("exec", command="touch ran", workdir="none")
    for name in ("PATH", "LD_PRELOAD", "DYLD_LIBRARY_PATH", "PATH=/tmp:X"):
        assert name in await tools.error("exec", command="touch ran", env={name: "x"})
    assert not (claw.workspace / "ran").exists()


async def test_what_cannot_be_honoured_is_not_run(open_tools, claw):
    claw.set("plugins.entries.exec-policy.enabled", False)
    refused = [("host", "node"), ("host", "sandbox"), ("node", "mac"), ("elevated", True)]
    async with open_tools() as tools:
        for name, value in [*refused, ("ask", "always"), ("security", "allowlist")]:
            refusal = await tools.error("exec", command="touch ran", **{name: value})
            assert name in refusal and "not available" in refusal
        assert not (claw.workspace / "ran").exists()
        kept = {"host": "gateway", "ask": "off", "security": "full"}
        await tools.ok(
            "exec", command="true", timeout=50, node="", elevated=False, title="t", **kept
        )
        assert tools.last_call.arguments == {"command": "true", "timeoutSeconds": 50, **kept}


async def test_an_agents_settings_win(open_tools, claw):
    claw.write("bin/hello", "#!/bin/sh\necho found\nsleep 300\n").chmod(0o755)
    claw.set("tools.exec", {"timeoutSeconds": 600, "pathPrepend": ["~/.openclaw/workspace/bin"]})
    claw.set("agents.entries.main.tools.exec.timeoutSeconds", 0.3)
    async with open_tools() as tools:
        assert "timed out after 0.3 s" in await tools.error("exec", command="sleep 300")
        found = await tools.ok("exec", command="command -v hello", timeoutSeconds=0)
    assert found == str(claw.workspace / "bin/hello")


async def test_a_terminal_is_the_commands_own_or_none(tools):
    probe = "test -t 0 && echo tty; (: </dev/tty) 2>/dev/null && echo controlling; yes | head -1"
    assert await tools.ok("exec", command=probe) == "y"
    assert await tools.ok("exec", command=probe, pty=True) == "tty\ncontrolling\ny"


async def test_long_output_goes_to_a_private_file_that_read_can_page(tools):
    result = await tools("exec", command="seq 100000")
    path = Path(result.details["outputPath"])
    assert result.text.startswith("1\n2\n") and result.text.endswith("\n100000")
    assert len(result.text) < 25_000 and str(path) in result.text
    assert path.read_text() == "".join(f"{n}\n" for n in range(1, 100_001))
    assert path.stat().st_mode & 0o777 == 0o600
    assert (await tools.ok("read", path=str(path), offset=50_000, limit=1)).startswith("50000\n")


async def test_output_that_is_slow_to_save_loses_no_end(tools, claw, module_of, monkeypatch):
    async def slowly(output, data):
        claw.write("go", "")
        await trio.sleep(0.5)
        await add(output, data)

    add = (kind := module_of("shell", "output").Output).add
    monkeypatch.setattr(kind, "add", slowly)
    monkeypatch.setattr(module_of("shell", "job"), "DRAIN_SECONDS", 0)
    command = "echo first; until test -e go; do sleep 0.02; done; echo last"
    for pty in (False, True):
        (claw.workspace / "go").unlink(missing_ok=True)
        assert await tools.ok("exec", command=command, pty=pty) == "first\nlast"


@pytest.mark.slow
async def test_endless_output_is_bounded_in_memory_and_on_disk(tools):
    await tools.ok("exec", command="true")
    tracemalloc.start()
    try:
        result = await tools("exec", command="yes line | head -c 30000000; echo END")
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
    saved = Path(result.details["outputPath"]).read_text()
    assert len(saved) < 21 * 2**20 and saved.endswith("END\n") and "were not kept" in saved
    assert result.text.endswith("END") and "first 20 MiB" in result.text


async def test_saved_output_is_cleaned_up_by_age_and_by_size(tools):
    folder = tools.host.config.data_dir("exec")
    for name, days, size in [("old", 8, 1), ("large", 2, 190 * 2**20), ("recent", 1, 1)]:
        (path := folder / f"{name}.log").touch()
        os.truncate(path, size)
        os.utime(path, (0, tools.host.now() - days * 86400))
    result = await tools("exec", command="seq 10000")
    assert {path.stem for path in folder.iterdir()} == {"recent", result.details["sessionId"]}


async def test_secrets_reach_neither_the_child_nor_the_saved_output(open_tools, claw):
    claw.env["SOME_API_KEY"] = secret = "sk-abcdefghijklmnopqrstuvwxyz"
    claw.write("keys", f"{secret} " * 20_000)
    async with open_tools() as tools:
        assert await tools.ok("exec", command='echo "<$SOME_API_KEY>"') == "<>"
        result = await tools("exec", command="dd if=keys bs=1001 2>/dev/null")
    assert Path(result.details["outputPath"]).read_text() == "[redacted] " * 20_000


async def test_a_timeout_ends_every_process_and_keeps_the_output(
    tools, pids, alive, mock_clock, module_of, monkeypatch
):
    async def run_out_of_time(job):
        await pids(3)
        mock_clock.jump(100)
        await wait(job)

    mock_clock.rate = 1
    wait = (kind := module_of("shell", "job").Job)._wait_for_all
    monkeypatch.setattr(kind, "_wait_for_all", run_out_of_time)
    text = await tools.error("exec", command=f"echo begun; {FAMILY}", timeoutSeconds=100)
    assert text.startswith("begun") and "timed out after 100 s" in text
    assert not alive(await pids(3))


async def test_a_stopped_turn_asks_and_then_forces(
    tools, claw, pids, alive, mock_clock, module_of, monkeypatch
):
    mock_clock.rate = 1
    monkeypatch.setattr(module_of("shell", "launch"), "GRACE_SECONDS", 100)
    stubborn = "trap 'touch asked' TERM; echo $$ > pids; while :; do sleep 0.1; done"
    turn = await tools.start("exec", command=stubborn)
    started = await pids(1)
    [session] = await tools.host.store.sessions()
    await tools.host.stop(session.key)
    await until((claw.workspace / "asked").exists)
    assert alive(started)
    mock_clock.jump(100)
    assert (await tools.host.outcome(turn)).status == "aborted"
    assert not alive(started)


@pytest.mark.slow
async def test_ctrl_c_ends_every_process(claw, model_server, pids, alive):
    model_server.script = [calls("exec", command=FAMILY)]
    command = [*claw.command, "agent", "--local", "-m", "go"]
    with subprocess.Popen(command, env=claw.env, cwd=claw.home, stderr=subprocess.PIPE) as process:
        started = await pids(3)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode and not alive(started)


async def test_a_child_that_keeps_the_pipe_does_not_hang_the_call(open_tools, pids, alive):
    async with open_tools() as tools:
        text = await tools.ok("exec", command="sleep 300 & echo $! > pids; echo begun")
        assert text.startswith("begun") and "what it started is still running" in text
        assert alive(started := await pids(1))
    assert not alive(started)


async def test_nor_does_one_that_has_left_the_session(tools, pids):
    detach = "import subprocess as s; print(s.Popen(['sleep', '300'], start_new_session=True).pid)"
    text = await tools.ok("exec", command=f'{sys.executable} -c "{detach}"')
    os.kill(int(text), signal.SIGKILL)
