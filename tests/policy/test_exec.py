import json
import re
import shutil

import pytest

from openclaw import Chat, Sender
from openclaw.kit.approvals import subject
from openclaw.services import Approvals

pytestmark = pytest.mark.slow

ALLOWLIST = "plugins.entries.exec-policy.config.allowlist"
needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")


@pytest.fixture
def run(attempt):
    async def run(running, command, *, who=None, **arguments):
        return await attempt(running, "exec", {"command": command} | arguments, **who or {})

    return run


@pytest.fixture
def fate(run):
    async def fate(running, command, **arguments):
        """`ran`, or how it did not."""
        tried = await run(running, command, **arguments)
        if tried.ask:
            await tried.answer(False)
            return f"asked: {tried.ask.reason}"
        return tried.result if tried.result.startswith("Denied") else "ran"

    return fate


def program(path, body="echo made"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def store(claw, **content):
    (claw.state / "exec-approvals.json").write_text(json.dumps({"version": 1} | content))


async def test_levels_and_who_may_narrow_them(claw, fate):
    claw.set(ALLOWLIST, ["ls"])
    cases = [
        ({}, {}, {}, "ran", "ran"),
        ({"mode": "deny"}, {}, {}, "Denied", "Denied"),
        ({"mode": "allowlist"}, {}, {}, "ran", "Denied"),
        ({"mode": "auto"}, {}, {}, "ran", "asked"),
        ({"security": "allowlist"}, {}, {}, "ran", "asked"),
        ({"mode": "full", "ask": "always"}, {}, {}, "asked", "asked"),
        ({"mode": "ask"}, {"mode": "full"}, {}, "ran", "ran"),
        ({"mode": "full"}, {"security": "allowlist"}, {}, "ran", "Denied"),
        ({"mode": "ask"}, {}, {"security": "full", "ask": "off"}, "ran", "asked"),
        ({}, {}, {"security": "allowlist"}, "ran", "asked"),
        ({"host": "sandbox"}, {}, {}, "Denied", "Denied"),
        ({}, {"host": "node"}, {}, "Denied", "Denied"),
    ]
    async with claw.run() as running:
        for everyone, agent, own, *expected in cases:
            claw.set("tools.exec", everyone)
            claw.set("agents.entries.main.tools.exec", agent)
            running.host.reload()
            fates = [await fate(running, command, **own) for command in ("ls", "id")]
            assert [one.partition(":")[0] for one in fates] == expected, (everyone, agent, own)
            offered = {tool.name for tool in claw.model.requests[-1].tools}
            assert ("exec" in offered) is (everyone != {"mode": "deny"})


async def test_only_listed_programs_with_literal_arguments_run(claw, fate, tmp_path, caplog):
    mine, shared = program(claw.home / "bin/mine"), program(tmp_path / "shared/tool")
    shared.parent.chmod(0o777)
    program(claw.workspace / "script")
    program(claw.home / "bin/head")
    (claw.home / "bin/innocent").symlink_to(shutil.which("bash"))
    (claw.workspace / "ls").symlink_to(shutil.which("ls"))
    listed = ["ls", "echo", "env", "bash", "find", "~/bin/m*", "~/bin/innocent", str(shared)]
    claw.set(ALLOWLIST, [*listed, f"{claw.workspace}/**", "~/*/tool"])
    claw.set("plugins.entries.files.config.folders", ["~/notes"])
    claw.set("agents.defaults.sandbox.docker.binds", ["~/lent:/lent", "~/shown:/shown:ro"])
    claw.set("tools.exec", {"mode": "allowlist", "safeBins": ["head", "sh", "rev"]})
    cases = {
        "ls -a | head -n 1": "ran",
        f"{mine} 'a;b'": "ran",
        "find . -name x": "ran",
        "ls | id": "id is not in the allow list",
        "ls && ls": "chains",
        "ls | head script": "for a file",
        "ls | rev": "not in the allow list|no program",
        f"ls | {claw.home}/bin/head": "not in the allow list",
        "echo hi": "shell's own",
        "env ls": "runs other code",
        "bash -c ls": "runs other code",
        "ls | sh": "runs other code",
        f"{claw.home}/bin/innocent -c ls": "runs other code",
        "find . -exec ls ';'": "runs other code",
        "./script": "agent or others can write",
        "./ls": "agent or others can write",
        str(shared): "agent or others can write",
        str(program(claw.home / "notes/tool")): "agent or others can write",
        str(program(claw.home / "lent/tool")): "agent or others can write",
        str(program(claw.home / "shown/tool")): "ran",
        "nonesuch": "no program",
    }
    async with claw.run() as running:
        for command, expected in cases.items():
            assert re.search(expected, await fate(running, command)), command
        assert "overrides the environment" in await fate(running, "ls", env={"A": "b"})
    warned = [r.message for r in caplog.records if r.name == "openclaw.exec-policy"]
    assert " ".join(warned).split('"')[1::2] == ["env", "bash", "sh", "rev"] and len(warned) == 3


async def test_path_and_bash_variables_cannot_swap_a_listed_program(claw, fate):
    claw.set(ALLOWLIST, ["ls"])
    claw.set("tools.exec.mode", "allowlist")
    program(claw.home / "bin/ls")
    async with claw.run() as running:
        for key, value, expected in [
            ("tools.exec.pathPrepend", ["~/bin"], "list that path"),
            ("tools.exec.pathPrepend", ["workspace/bin"], "agent or others can write"),
            ("env.vars.BASH_ENV", "start.sh", "changes what bash runs"),
        ]:
            claw.set(key, value)
            running.host.reload()
            assert expected in await fate(running, "ls")
    claw.env["PATH"] = f":{claw.env['PATH']}"
    claw.set("env", {})
    claw.set("tools.exec.pathPrepend", [])
    async with claw.run() as running:
        assert "relative folder of PATH" in await fate(running, "ls")


async def test_the_originals_file_is_read_in_place_and_the_stricter_wins(claw, fate):
    entries = [{"pattern": "/bin/ls"}, {"pattern": "id", "argPattern": "^-u$"}]
    agents = {"main": {"allowlist": entries}, "other": {"allowlist": [{"pattern": "date"}]}}
    store(claw, defaults={"security": "allowlist", "ask": "off"}, agents=agents)
    claw.set("tools.exec.mode", "full")
    async with claw.run() as running:
        fates = [await fate(running, command) for command in ("ls", "id -u", "id", "date")]
        assert fates[:2] == ["ran", "ran"]
        assert all(re.match("Denied.* in exec-approvals.json", one) for one in fates[2:])
        store(claw, defaults={"security": "full"})
        claw.set("tools.exec.mode", "ask")
        running.host.reload()
        assert (await fate(running, "id")).startswith("asked")
        claw.set("tools.exec.mode", "full")
        running.host.reload()
        for broken in ("{", "[]", '{"defaults": {"security": "none"}}', '{"version": 2}'):
            (claw.state / "exec-approvals.json").write_text(broken)
            assert "exec-approvals.json cannot be read" in await fate(running, "ls")
        (claw.state / "exec-approvals.json").write_text('{"version": 1}', encoding="utf-16")
        assert await fate(running, "ls") == "ran"


async def test_ask_fallback_holds_when_there_is_nobody_to_ask(claw, fate):
    claw.set("plugins.entries.approvals.enabled", False)
    claw.set("tools.exec.ask", "always")
    claw.set(ALLOWLIST, ["ls"])
    async with claw.run() as running:
        for fallback, ran in [("deny", []), ("allowlist", ["ls"]), ("full", ["ls", "id"])]:
            store(claw, defaults={"askFallback": fallback})
            fates = {command: await fate(running, command) for command in ("ls", "id")}
            assert [command for command in fates if fates[command] == "ran"] == ran
            assert all("nobody to ask" in one for one in fates.values() if one != "ran")


async def test_the_request_shows_command_folder_and_environment(claw, run):
    claw.set("tools.exec.ask", "always")
    claw.write("sub/file", "")
    command = f"echo {'long ' * 2000}>/dev/null\necho $A"
    async with claw.run() as running:
        asked = await run(running, command, workdir="sub", env={"A": "b"})
        assert asked.ask.detail.endswith(f'with A="b"\nCommand:\n{command}')
        assert f'"{claw.workspace}/sub"' in asked.ask.detail
        assert await asked.answer(True) == "b"


async def test_a_change_after_approval_is_refused(claw, run):
    claw.set("tools.exec", {"ask": "always", "pathPrepend": ["~/bin"]})
    script, link = claw.workspace / "sub/my job.sh", claw.workspace / "link"
    link.symlink_to("sub")

    def rewrite():
        program(script, "echo changed")

    cases = [
        ("'sub/my job.sh'", ".", rewrite),
        ("cd sub && sh 'my job.sh'", ".", rewrite),
        (". ./'my job.sh'", "sub", rewrite),
        ("cat sub/*.sh | sh", ".", rewrite),
        ("""bash -c 'sh < "$HOME/.openclaw/workspace/sub/my job.sh"'""", ".", rewrite),
        ("sh later.sh", ".", lambda: claw.write("later.sh", "echo new")),
        ("id", ".", lambda: program(claw.home / "bin/id")),
        ("pwd", "link", lambda: (link.unlink(), link.symlink_to(claw.home))),
    ]
    async with claw.run() as running:
        for command, workdir, change in cases:
            program(script)
            asked = await run(running, command, workdir=workdir)
            change()
            assert "has changed since the owner approved" in await asked.answer(True), command
        claw.write("log", "old")
        asked = await run(running, "cat log")
        claw.write("log", "only data")
        assert await asked.answer(True) == "only data"


async def test_a_standing_approval_covers_one_command_and_no_taint(claw, kit, run, fate, attempt):
    claw.set("tools.exec.mode", "ask")
    claw.write("job.sh", "echo 1")
    async with claw.run({"kit": kit}) as running:
        asked = await run(running, "sh job.sh > out")
        await running.host.service(Approvals).resolve(asked.approval.id, "allow-always", by="me")
        await asked.settle()
        assert await fate(running, "sh job.sh > out") == "ran"
        assert await fate(running, "sh job.sh > other") != "ran"
        claw.write("job.sh", "echo 2")
        assert await fate(running, "sh job.sh > out") != "ran"
        claw.write("job.sh", "echo 1")
        store(claw, defaults={"ask": "always"})
        assert await fate(running, "sh job.sh > out") != "ran"
        store(claw)
        assert await fate(running, "sh job.sh > out") == "ran"
        await attempt(running, "browse")
        assert "has read a web page (example.org)" in await fate(running, "sh job.sh > out")


async def test_input_to_a_background_shell_is_judged_too(claw, kit, run, attempt):
    async with claw.run({"kit": kit}) as running:
        job = re.search(r'sessionId "(.+?)"', (await run(running, "sh", background=True)).result)[1]

        async def send(**arguments):
            return await attempt(running, "process", {"sessionId": job} | arguments)

        assert "Sent" in (await send(action="write", data=":\n")).result
        await attempt(running, "browse")
        asked = await send(action="submit", data="touch made")
        assert (
            "has read a web page" in asked.ask.reason
            and subject(asked.approval, str).count("touch made") == 1
        )
        await asked.answer(False)
        claw.set("tools.exec.mode", "allowlist")
        running.host.reload()
        for typed in (
            {"action": "write", "text": "touch made\n"},
            {"action": "paste", "text": "touch made\n"},
            {"action": "send-keys", "keys": ["touch made", "Enter"]},
            {"action": "send-keys", "hex": ["0a"]},
        ):
            assert "cannot be checked against the allow list" in (await send(**typed)).result
        assert "end of input" in (await send(action="write", eof=True)).result
        assert "Denied" not in (await send(action="poll", timeout=30_000)).result
    assert not (claw.workspace / "made").exists()


@needs_bubblewrap
async def test_leaving_the_sandbox(claw, run, fate, attempt, guest, group):
    claw.set("agents.defaults.sandbox.mode", "all")
    claw.set("tools.exec.mode", "ask")
    claw.set("channels.test.allowFrom", ["1"])
    owner = {"sender": Sender(id="1"), "chat": Chat(channel="test", id="1"), "vouched": False}
    async with claw.run() as running:

        async def elevated(rule, agent=None, who=None):
            claw.set("tools.elevated", rule)
            claw.set("agents.entries.main.tools.elevated", agent or {})
            running.host.reload()
            return await fate(running, "id", elevated=True, who=who)

        assert await fate(running, "id; id") == "ran"
        assert "needs tools.elevated.enabled" in await elevated({})
        assert "does not list" in await elevated({"enabled": True}, who=owner)
        listed = {"allowFrom": {"test": [1, 7]}}
        assert (await elevated(listed, who=owner)).startswith("asked")
        assert "main.tools.elevated.enabled" in await elevated(listed, {"enabled": False}, owner)
        assert "does not list" in await elevated(listed, {"allowFrom": {}}, owner)
        assert "never leaves the sandbox" in await elevated(listed, who=guest)
        await running.ask("hello")  # with nowhere to ask the owner, a request is soon denied
        assert "others can read" in await elevated({"enabled": True}, who={"chat": group})

        for outside in (False, True):
            started = await run(running, "sh", background=True, elevated=outside)
            result = await started.answer(True) if outside else started.result
            job = re.search(r'sessionId "(.+?)"', result)[1]
            typed = await attempt(
                running, "process", {"action": "write", "sessionId": job, "data": "id\n"}
            )
            assert bool(typed.ask) is outside
