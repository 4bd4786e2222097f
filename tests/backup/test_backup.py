import io
import json
import os
import shutil
import sqlite3
import tarfile
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
import trio

from openclaw import Attachment, Chat, Part, tool
from openclaw.testing import GatewayProcess, Installation, calls, until
from openclaw.testing.gateway import serve_gateway


@pytest.fixture
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("backups") / "one.tar.gz"


@pytest.fixture
def other(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("other"))


@pytest.fixture
def restore(cli, claw, file, other):
    """Into another home."""

    async def run(*flags, code=0):
        claw.env["HOME"] = str(other.home)
        try:
            return await cli("backup", "restore", str(file), *flags, code=code)
        finally:
            claw.env["HOME"] = str(claw.home)

    return run


def put(path, text="text"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def tree(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def said(installation):
    return [entry.text for entry in installation.model.requests[-1].history]


@pytest.mark.slow
async def test_a_backup_taken_under_traffic_goes_on_elsewhere(
    claw, model_server, cli, file, other, restore
):
    claw.use(model_server)
    claw.set("gateway.http.endpoints.chatCompletions.enabled", True)
    answered = dict.fromkeys("abcd", 0)

    async def talk(gateway, name):
        while True:
            body = {
                "model": "openclaw",
                "messages": [{"role": "user", "content": f"{name}{answered[name]}"}],
            }
            headers = {"x-openclaw-session-key": name}
            post = partial(gateway.http, "POST", "/v1/chat/completions", body, headers=headers)
            assert (await trio.to_thread.run_sync(post))[0] == 200
            answered[name] += 1

    async def back_up_amid_replies():
        """A backup can be over before the next reply. That one proves nothing, and is replaced."""
        file.unlink(missing_ok=True)
        before = dict(answered)
        await cli("backup", "create", "--output", str(file), "--verify")
        return before if answered != before else None

    with GatewayProcess(claw) as gateway:
        async with trio.open_nursery() as traffic:
            for name in answered:
                traffic.start_soon(talk, gateway, name)
            await until(lambda: min(answered.values()) >= 5)
            before = await until(back_up_amid_replies)
            traffic.cancel_scope.cancel()
    await restore()
    async with other.run(serve="all") as chat:
        for name, count in before.items():
            await chat.ask("Go on", session=f"agent:main:{name}")
            asked = [text for text in said(other) if text != "ok"]
            assert asked == [*(f"{name}{n}" for n in range(len(asked) - 1)), "Go on"]
            assert len(asked) > count


async def test_all_that_cannot_be_made_again_comes_along(claw, cli, file, other, restore):
    home, state = claw.home, claw.state
    put(home / "clawd/MEMORY.md", "I like tea")
    put(home / "clawd/run.sh").chmod(0o755)
    put(home / "clawd" / os.fsdecode(b"caf\xe9"))
    (home / "clawd/inner").symlink_to(home / "clawd/MEMORY.md")
    (home / "clawd/outer").symlink_to(put(home / "unrelated"))
    os.mkfifo(home / "clawd/pipe")
    put(home / "disk/skills/mine/SKILL.md")
    (state / "skills").symlink_to(home / "disk/skills")
    put(state / "parts/more.json5", "{timeoutSeconds: 77} // comment")
    kept = [".env", "credentials/key", "extensions/notes.txt", "python/media/inbound/a.png"]
    rebuilt = ["python/models/big.gguf", "python/logs/gateway.log", "workspace/node_modules/x"]
    for name in (*kept, *rebuilt):
        put(state / name, "")
    claw.set("agents.defaults", {"workspace": str(home / "clawd"), "$include": "parts/more.json5"})
    claw.set("secrets.providers.vault", {"source": "file", "path": str(put(home / "vault.json"))})
    async with claw.run() as chat:
        await chat.ask("Remember me")
        with closing(sqlite3.connect(home / "clawd/notes.db")) as notes:
            notes.executescript("PRAGMA journal_mode = wal; CREATE TABLE t AS SELECT 'in the log'")
            await cli("backup", "create", "--output", str(file))
    assert file.stat().st_mode & 0o777 == 0o600 and [*file.parent.iterdir()] == [file]
    for folder in ("clawd", "disk"):
        shutil.rmtree(home / folder)

    assert "outer is not made" in await restore()
    config = other.config()
    workspace = config.workspace("main")
    assert workspace.is_relative_to(other.state)
    assert (workspace / "inner").is_symlink() and (workspace / "inner").read_text() == "I like tea"
    assert (
        os.access(workspace / "run.sh", os.X_OK) and (workspace / os.fsdecode(b"caf\xe9")).exists()
    )
    assert not [*workspace.glob("notes.db-*"), *workspace.glob("outer")]
    with closing(sqlite3.connect(workspace / "notes.db")) as notes:
        assert notes.execute("SELECT * FROM t").fetchall() == [("in the log",)]
    assert config.get("agents.defaults.timeoutSeconds") == 77
    vault = config.resolve_path(config.get("secrets.providers.vault.path"))
    assert vault.is_relative_to(other.state) and vault.stat().st_mode & 0o777 == 0o600
    assert {*kept, "skills/mine/SKILL.md"} <= tree(other.state).keys()
    assert not {*rebuilt} & tree(other.state).keys()
    async with other.run() as chat:
        await chat.ask("Who am I?")
    assert said(other) == ["Remember me", "ok", "Who am I?"]
    [transcript] = (other.state / "python/transcripts").iterdir()
    assert "Remember me" in transcript.read_text()


async def test_a_workspace_that_is_also_a_virtual_environment_is_kept(claw, cli, file):
    for name in ("MEMORY.md", "pyvenv.cfg", "tool/pyvenv.cfg"):
        put(claw.workspace / name)
    (claw.state / "skills").symlink_to(put(claw.home / "volume/tea/SKILL.md").parents[1])
    await cli("backup", "create", "--output", str(file))
    shutil.rmtree(claw.workspace)
    report = await cli("backup", "restore", str(file))
    assert tree(claw.workspace).keys() == {"MEMORY.md", "pyvenv.cfg"}
    assert f"skills was a link to {claw.home / 'volume'}" in report


async def test_what_was_in_flight_is_neither_run_nor_sent_again(claw, cli, file, other, restore):
    runs, release = [], trio.Event()

    class Paying:
        @tool(repeatable=True)
        async def pay(self) -> str:
            """Pay."""
            runs.append(1)
            await release.wait()
            return "paid"

    claw.model.script = [calls("pay")]
    picture = Attachment(path=put(claw.state / "python/media/outbound/x/a.png"))
    async with claw.run({"paying": Paying()}) as chat:
        turns = [await chat.say("Pay")]
        await until(lambda: runs)
        turns.append(await chat.say("Pay again"))
        away = Chat(channel="away", id="1")
        await chat.host.store.enqueue([Part(id="p", chat=away, attachments=(picture,))])
        await cli("backup", "create", "--output", str(file))
        release.set()
    report = await restore()
    assert "turns are stopped: 2" in report and "held back: 1" in report
    async with other.run({"paying": Paying()}, serve="all") as chat:
        assert [(await chat.host.outcome(turn)).status for turn in turns] == ["aborted"] * 2
        assert runs == [1] and not other.model.requests
        [(part, why)] = await chat.host.store.parts("dead")
        assert "may have been sent" in why
        assert part.attachments[0].path == other.state / "python/media/outbound/x/a.png"
        assert (await chat.ask("Hello")).status == "answered"


async def test_restoring_waits_for_the_gateway_and_sets_aside_what_was_there(claw, cli, file):
    claw.set("agents.defaults.timeoutSeconds", 5)
    async with serve_gateway(claw) as gateway:
        await gateway.running.ask("early")
        await cli("backup", "create", "--output", str(file))
        await gateway.running.ask("late")
        assert "A gateway is running" in await cli("backup", "restore", str(file), code=1)
    async with claw.run():
        assert "is running" in await cli("backup", "restore", str(file), code=1)
    put(claw.state / "python/models/big.gguf")
    claw.write("late.md", "late")
    claw.config_path.write_text("{ broken")
    put(claw.state / "python/store.sqlite-wal", "stale")
    before = tree(claw.state)

    aside = Path((await cli("backup", "restore", str(file), "--json"))["setAside"])
    assert before.items() <= (tree(claw.state) | tree(aside)).items()
    assert {"python/store.sqlite-wal", "workspace/late.md"} <= tree(aside).keys()
    assert (claw.state / "python/models/big.gguf").exists()
    async with claw.run() as chat:
        await chat.ask("after")
    assert said(claw) == ["early", "ok", "after"]


async def test_partial_backups_replace_only_what_they_hold(claw, cli, file, other, restore):
    claw.set("agents.defaults.timeoutSeconds", 5)
    claw.write("mine.md", "mine")
    other.write("theirs.md", "theirs")
    put(claw.state / ".env", "")
    store = put(other.state / "python/store.sqlite")
    await cli("backup", "create", "--output", str(file), "--only-config")
    await restore()
    assert other.config().get("agents.defaults.timeoutSeconds") == 5
    assert store.exists() and not (other.state / ".env").exists()
    file.unlink()
    await cli("backup", "create", "--output", str(file), "--no-include-workspace")
    await restore()
    assert tree(other.workspace) == {"theirs.md": b"theirs"} and (other.state / ".env").exists()


async def test_backups_made_within_a_second_each_get_a_name(claw, cli, file):
    claw.set("agents.defaults.timeoutSeconds", 5)
    create = partial(cli, "backup", "create", "--only-config", "--json", "--output")
    made = [(await create(str(file.parent)))["archivePath"] for _ in range(3)]
    assert sorted(map(str, file.parent.iterdir())) == sorted(made)


async def test_creating_refuses_clearly_and_leaves_nothing(claw, cli, file):
    async with claw.run() as chat:
        await chat.ask("Hello")
    create = partial(cli, "backup", "create", "--output")
    assert "inside what is backed up" in await create(str(claw.workspace), code=1)
    assert str(claw.state) in await create(str(file), "--dry-run") and not file.exists()
    assert "never overwritten" in await create(str(put(file)), code=1)
    assert "Check the free space" in await create(str(file / "below"), code=1)
    file.unlink()
    with (claw.state / "python/store.sqlite").open("r+b") as store:
        store.seek(8192)
        store.write(b"\xa5" * 8192)
    assert "is damaged" in await create(str(file), code=1) and not any(file.parent.iterdir())


def repacked(file, change):
    """`change` is given each member's content by name; a tuple is a type and a link's target."""
    with tarfile.open(file) as tar:
        members = {
            m.name: tar.extractfile(m).read() if m.isfile() else (m.type, m.linkname) for m in tar
        }
    manifest = json.loads(members.pop("openclaw-backup.json"))
    change(members, manifest)
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, data in (
            members | {"openclaw-backup.json": json.dumps(manifest).encode()}
        ).items():
            member = tarfile.TarInfo(name)
            if isinstance(data, tuple):
                (member.type, member.linkname), data = data, b""
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return packed.getvalue()


@pytest.mark.slow
async def test_a_cut_changed_or_escaping_archive_changes_nothing(claw, cli, file, other, restore):
    claw.write("note.md", "a note")
    await cli("backup", "create", "--output", str(file))
    whole, note, outside = file.read_bytes(), "state/workspace/note.md", other.home / "outside"

    def adding(added):
        return repacked(file, lambda members, _: members.update(added))

    damaged = [
        *(whole[:size] for size in (0, 5, len(whole) // 2, len(whole) - 1)),
        *(whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1 :] for at in (40, len(whole) - 6)),
        adding({note: b"changed"}),
        adding({"state/extra": b"x"}),
        repacked(file, lambda members, _: members.pop(note)),
        repacked(file, lambda _, manifest: manifest.update(format="one")),
        adding({"state/../../../../outside": b"x"}),
        adding({f"state/{outside}": b"x"}),
        adding({"state/up": (tarfile.SYMTYPE, str(other.home)), "state/up/outside": b"x"}),
        adding({"state/hard": (tarfile.LNKTYPE, str(claw.workspace / "note.md"))}),
    ]
    refusals = dict.fromkeys(damaged, "is cut, changed or no backup")
    refusals[repacked(file, lambda _, manifest: manifest.update(format=2))] = "Upgrade OpenClaw"
    refusals[adding({"2026-03-09-openclaw-backup/manifest.json": b"{}"})] = "openclaw migrate"
    other.write("theirs.md", "theirs")
    for data, reason in refusals.items():
        file.write_bytes(data)
        assert reason in await cli("backup", "verify", str(file), code=1)
        assert reason in await restore(code=1)
        assert [*filter(None, tree(other.home).values())] == [b"theirs"]


async def test_links_that_climb_out_are_not_made(claw, cli, file, other, restore):
    links = {"workspace/top": "..", "workspace/up": "../..", "workspace/sly": "top/.."}

    def add_links(members, manifest):
        for name, target in links.items():
            members[f"state/{name}"] = (tarfile.SYMTYPE, target)
            manifest["items"][name] = {"kind": "link", "target": target}

    await cli("backup", "create", "--output", str(file))
    file.write_bytes(repacked(file, add_links))
    await restore()
    assert [path.name for path in other.workspace.iterdir()] == ["top"]


async def test_the_first_format_still_opens(claw, cli, other):
    """Never make this file anew."""
    first = str(Path(__file__).with_name("format-1.tar.gz"))
    assert "not empty" in await cli(
        "backup", "restore", first, "--target", str(other.state), code=1
    )
    other.workspace.rmdir()
    await cli("backup", "restore", first, "--target", str(other.state))
    assert (other.config().workspace("main") / "MEMORY.md").read_text() == "I like tea.\n"
    async with other.run() as chat:
        await chat.ask("And now?")
    assert said(other) == ["Hello from format 1", "ok", "And now?"]
