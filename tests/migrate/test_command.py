"""Another folder, dry runs, interruptions and bad input."""

import fcntl
import json
import os
import shutil
from functools import partial

import pytest


@pytest.fixture
def plugin_module(module_of):
    return partial(module_of, "migrate")


@pytest.fixture
def elsewhere(make, claw):
    """A whole installation, carried over from another computer to one with nothing of ours."""
    shutil.rmtree(claw.state)
    theirs = make("sqlite", claw.home / "carried")
    theirs.write(
        "openclaw.json",
        """{ // my notes
        agents: {list: [{id: "main", workspace: "/home/old/.openclaw/workspace"}]},
        secrets: {$include: "parts/secrets.json"},
        gateway: {tls: {keyPath: "tls/key.pem"}},
        }""",
    )
    vault = {"source": "file", "path": str(theirs.write("vault.json", {"a": "b"}))}
    theirs.write("parts/secrets.json", {"providers": {"vault": vault}})
    theirs.write("tls/key.pem", "key")
    theirs.write(".env", "GROQ_API_KEY=gsk-0123456789\n")
    theirs.write("workspace/SOUL.md", "Be brief.")
    theirs.write("workspace/memory/2026-02-01.md", "It rained.")
    theirs.write("skills/tea/SKILL.md", "---\nname: tea\ndescription: Brews.\n---\n")
    theirs.write("skills/tea/brew.sh", "true").chmod(0o755)
    (theirs.folder / "workspace/soul").symlink_to(theirs.folder / "workspace/SOUL.md")
    for name in ("main", "side"):
        (talk := theirs.talk(name)).turn(f"In {name}.")
        theirs.session(f"agent:main:{name}", talk, label=name)
    theirs.keys({"xai:default": {"type": "api_key", "provider": "xai", "key": "xai-0123456789"}})
    theirs.senders("telegram", ["1"])
    theirs.jobs({"id": "j", "schedule": {"everyMs": 60_000}, "payload": {"message": "Tea."}})
    theirs.approvals({"version": 1, "defaults": {"security": "deny"}})
    theirs.checklist("- Water the fern.")
    return theirs


@pytest.mark.slow
async def test_another_folder_brings_config_workspace_and_skills(claw, elsewhere, migrate):
    os.mkfifo(elsewhere.folder / "skills/tea/pipe")
    source = ("--from", str(elsewhere.folder))
    promised = await migrate(*source, "--dry-run")
    assert not claw.state.exists()
    report = await migrate(*source)
    (elsewhere.folder / "skills/tea/pipe").unlink()
    before = elsewhere.contents()

    assert report["new"] == promised["new"] and report["left"] == promised["left"] == []
    single = dict.fromkeys(["keys", "approvals", "senders", "jobs", "checklists"], 1)
    assert report["new"] == {"config": 5, "files": 4, "sessions": 2} | single
    config = claw.config()
    assert config.workspace("main") == claw.workspace and "// my notes" in config.path.read_text()
    assert config.get("secrets.providers.vault.path") == str(claw.state / "vault.json")
    assert config.env["GROQ_API_KEY"] == "gsk-0123456789"
    for name in ("openclaw.json", ".env", "vault.json", "tls/key.pem", "python/migrate.lock"):
        assert (claw.state / name).stat().st_mode & 0o777 == 0o600
    assert os.access(claw.state / "skills/tea/brew.sh", os.X_OK)

    (claw.workspace / "soul").write_text("Be kind.")
    (claw.workspace / "memory/2026-02-01.md").unlink()
    again = await migrate(*source)
    assert again["new"] == {} and again["left"] == []
    assert (claw.workspace / "SOUL.md").read_text() == "Be kind."
    assert not (claw.workspace / "memory/2026-02-01.md").exists()
    assert elsewhere.contents() == before


async def test_nothing_of_ours_is_overwritten(claw, elsewhere, migrate):
    claw.write("SOUL.md", "Mine.")
    claw.set("agents.defaults.userTimezone", "UTC")
    (skill := claw.state / "skills/tea").mkdir(parents=True)
    (skill / "SKILL.md").write_text("Mine.")
    ours = {path: path.read_bytes() for path in claw.state.rglob("*") if path.is_file()}
    before = elsewhere.contents()

    report = await migrate("--from", str(elsewhere.folder))

    assert {path: path.read_bytes() for path in ours} == ours and elsewhere.contents() == before
    assert [left["what"].split()[0].rpartition("/")[2] for left in report["left"]] == [
        "openclaw.json", "tea", "SOUL.md",
    ]  # fmt: skip
    assert (claw.workspace / "memory/2026-02-01.md").read_text() == "It rained."
    assert not (skill / "brew.sh").exists()


@pytest.mark.slow
async def test_an_import_cut_off_after_any_step_is_completed_by_the_next(
    claw, elsewhere, migrate, cli, histories, plugin_module, monkeypatch
):
    move, source = plugin_module("move").Move, ("--from", str(elsewhere.folder))
    remember = move.remember
    steps = []

    async def cut(*arguments):
        steps.append(arguments)
        if len(steps) == fatal:
            raise KeyboardInterrupt
        await remember(*arguments)

    monkeypatch.setattr(move, "remember", cut)
    fatal = None
    await migrate(*source)
    assert len(steps) >= 9
    for fatal in range(1, len(steps) + 1):  # noqa: B007 - `cut` reads it
        steps.clear()
        shutil.rmtree(claw.state)
        assert "Interrupted" in await cli("migrate", *source, code=1)
        assert (await migrate(*source))["left"] == []
        assert await histories() == {n: [f"In {n}.", "Noted."] for n in ("main", "side")}
        assert len((await cli("cron", "list", "--all", "--json"))["jobs"]) == 1
        assert (claw.state / "python/imported/.env").read_text().count("xai-") == 1
        assert not (claw.state / "python/migrating").exists()


def test_a_database_is_copied_again_if_the_original_empties_its_log_meanwhile(
    new, plugin_module, tmp_path, monkeypatch
):
    database, copy_file = plugin_module("original.database"), shutil.copyfile
    new.state.pragma("wal_checkpoint", "truncate")
    new.senders("telegram", ["only in the log"])
    checkpoints = ["truncate"]

    def copy_and_checkpoint(*paths):
        copy_file(*paths)
        if checkpoints:
            new.state.pragma("wal_checkpoint", checkpoints.pop())
            new.jobs({"id": "begins the next log"})

    monkeypatch.setattr(shutil, "copyfile", copy_and_checkpoint)
    with database.copy_of(new.folder / "state/openclaw.sqlite", tmp_path) as copy:
        assert len(copy.rows("channel_pairing_allow_entries")) == len(copy.rows("cron_jobs")) == 1


async def test_damaged_files_are_named_and_the_rest_comes(old, migrate, histories):
    (talk := old.talk("t")).turn("Still here.")
    old.session("agent:main:main", talk)
    broken = ["agents/main/sessions/sessions.json", "agents/main/agent/auth-profiles.json"]
    broken += ["agents/main/agent/openclaw-agent.sqlite", "cron/jobs.json"]
    for name in (*broken, "credentials/irc-allowFrom.json"):
        old.write(name, b'{"key": "sk-0123456789abcdef\xff' * 20)
    old.senders("telegram", ["1"])
    report = await migrate()
    assert report["new"] == {"sessions": 1, "senders": 1}
    assert report["text"].count("It is damaged") == 5 and "sk-" not in json.dumps(report)
    assert [*(await histories()).values()] == [["Still here.", "Noted."]]


async def test_what_cannot_come_is_named_with_a_remedy(claw, new, cli):
    claw.set("plugins.installs.weather", {"source": "npm"})
    new.write("extensions/notes/package.json", {})
    new.write("extensions/tidy.ts", "")
    new.write("extensions/mine.py", "")
    new.write("hooks/greet/HOOK.md", "")
    new.write("credentials/whatsapp/default/creds.json", {})
    new.write("devices/paired.json", {"a": {}})
    index = {"index": {"installRecords": {"matrix": {}}}}
    new.put(new.state, "config_machine_state", "plugins.installedIndex", json.dumps(index))
    printed = await cli("migrate")
    for name in ("Plugin weather", "Plugin notes", "Plugin tidy", "Hook greet"):
        assert f"- {name}. It is written in JavaScript.\n  Look for its like" in printed
    assert 'Our own plugin "matrix" takes its place' in printed and "mine" not in printed
    assert "channels login --channel whatsapp" in printed and "1 paired devices" in printed


def test_a_wrong_folder_or_a_second_import_is_refused(claw, old, run_main):
    def refusal(*flags):
        return run_main("migrate", *flags, code=1).err

    assert "holds nothing of OpenClaw's. Name its state folder" in refusal()
    assert "is not a folder" in refusal("--from", "missing")
    assert f"Try --from {claw.state}" in refusal("--from", "~")
    (claw.home / "cron").mkdir()
    assert "must not be changed" in refusal("--from", "~")
    assert not (claw.state / "python").exists()
    old.jobs()
    with (claw.config().data_dir() / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another import is running" in refusal()
