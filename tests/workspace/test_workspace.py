import os
import shutil
import time
from datetime import UTC, datetime

import pytest

from openclaw import Chat, Sender
from openclaw.testing import until

NAMES = ["AGENTS", "SOUL", "IDENTITY", "USER", "TOOLS", "BOOTSTRAP", "MEMORY"]
PUBLIC = ["AGENTS", "SOUL", "IDENTITY", "TOOLS"]
GUEST = {"sender": Sender(id="ann"), "chat": Chat(channel="test", id="ann"), "session": "ann"}
GROUP = Chat(channel="test", id="g", kind="group")


def sections(claw):
    return {s.name: s for s in claw.model.requests[-1].sections if s.plugin == "workspace"}


def notes(claw):
    return "\n".join(claw.model.requests[-1].history[-1].notes)


def shown(claw):
    return [name for name in NAMES if f"marker-{name}" in claw.model.requests[-1].system]


def furnish(claw):
    for name in NAMES:
        claw.write(f"{name}.md", f"marker-{name}\n")


async def ask_once(claw, **fields):
    async with claw.run() as running:
        assert (await running.ask("hello", **fields)).status == "answered"


async def test_the_owner_gets_a_short_base_prompt_and_every_file_in_order(claw):
    furnish(claw)
    await ask_once(claw)
    assert list(sections(claw)) == ["base", *(f"{name}.md" for name in NAMES)]
    assert shown(claw) == NAMES
    base = sections(claw)["base"]
    assert str(claw.workspace) in base.text
    assert len(base.text.encode()) < 900
    assert 0 < len(base.brief) < 150


async def test_who_sees_which_files(claw):
    cases = [
        (GUEST, PUBLIC),
        ({"chat": GROUP}, PUBLIC),
        ({"chat": GROUP, "session": "main"}, PUBLIC),
        ({"chat": Chat(channel="test", id="c", kind="channel")}, PUBLIC),
        ({"session": "agent:main:test:group:g"}, PUBLIC),
        ({"deliver_to": GROUP}, PUBLIC),
        ({"session": "agent:main:subagent:1"}, ["AGENTS", "TOOLS"]),
        ({"session": "agent:main:cron:1"}, ["AGENTS", "SOUL", "IDENTITY", "USER", "TOOLS"]),
        (GUEST | {"session": "agent:main:cron:1"}, PUBLIC),
        ({"session": "group"}, NAMES),
    ]
    furnish(claw)
    async with claw.run() as running:
        for fields, expected in cases:
            assert (await running.ask("hello", **fields)).status == "answered"
            assert shown(claw) == expected, fields


async def test_links_serve_the_owner_but_leak_nothing_to_a_guest(claw):
    (claw.home / "diary.md").write_text("outside-secret")
    (claw.workspace / "AGENTS.md").symlink_to(claw.home / "diary.md")
    (claw.workspace / "SOUL.md").symlink_to(claw.write("MEMORY.md", "memory-secret"))
    os.link(claw.write("USER.md", "user-secret"), claw.workspace / "TOOLS.md")
    (claw.workspace / "IDENTITY.md").symlink_to(claw.write("kept/identity.md", "harmless"))
    async with claw.run() as running:
        await running.ask("hello")
        assert "outside-secret" in sections(claw)["AGENTS.md"].text
        await running.ask("hello", **GUEST)
        assert "-secret" not in claw.model.requests[-1].system
        assert "harmless" in sections(claw)["IDENTITY.md"].text
        assert str(claw.workspace) not in sections(claw)["base"].text

        (claw.workspace / "SOUL.md").unlink()
        (claw.workspace / "SOUL.md").symlink_to(claw.write("memory/2026-01-01.md", "daily-secret"))
        await running.ask("hello", **GUEST)
        assert "-secret" not in claw.model.requests[-1].system


async def test_a_long_file_keeps_its_head_and_tail_within_the_caps(claw):
    claw.set("agents.defaults.bootstrapMaxChars", 5000)
    claw.set("agents.defaults.bootstrapTotalMaxChars", 10_000)
    for name in ("AGENTS.md", "USER.md", "TOOLS.md", "MEMORY.md"):
        claw.write(name, "<" * 9000 + ">" * 9000)
    await ask_once(claw)
    bodies = {name: s.text.partition("\n")[2] for name, s in sections(claw).items()}
    assert [len(bodies[name]) for name in ("AGENTS.md", "USER.md", "TOOLS.md")] == [
        5000,
        4000,
        1000,
    ]
    head, notice, tail = bodies["AGENTS.md"].split("\n")
    assert (set(head), set(tail), round(len(head) / len(tail))) == ({"<"}, {">"}, 3)
    assert "cut" in notice
    assert bodies["MEMORY.md"].strip() == notice
    assert len(sections(claw)["AGENTS.md"].brief) < 2100


async def test_files_are_read_as_people_save_them(claw):
    text = "请用中文回答我的问题，并且保持简短。\n不要删除任何文件，除非我明确同意。"
    saved = {
        "AGENTS.md": "utf-8-sig",
        "SOUL.md": "utf-16",
        "USER.md": "utf-32",
        "TOOLS.md": "gb18030",
    }
    for name, encoding in saved.items():
        claw.write(name, text.replace("\n", "\r\n").encode(encoding))
    await ask_once(claw)
    for name in saved:
        assert sections(claw)[name].text == f"## {name}\n{text}"


async def test_an_unreadable_file_is_named_and_the_rest_are_shown(claw, caplog):
    (claw.workspace / "AGENTS.md").mkdir()
    os.mkfifo(claw.workspace / "TOOLS.md")
    (claw.workspace / "USER.md").symlink_to("USER.md")
    claw.write("SOUL.md", "marker-SOUL")
    claw.write("memory.md", "marker-MEMORY")
    await ask_once(claw)
    for name in ("AGENTS.md", "TOOLS.md", "USER.md"):
        assert "unreadable" in sections(claw)[name].text
        assert f"{name} is unreadable" in caplog.text
    assert "missing" in sections(claw)["IDENTITY.md"].text
    assert "BOOTSTRAP.md" not in sections(claw)
    assert shown(claw) == ["SOUL", "MEMORY"]


async def test_an_agent_has_its_own_identity_over_the_default_one(claw):
    claw.set("identity", {"name": "Pinch", "emoji": "🦀"})
    claw.set("agents.entries.main.identity", {"name": "Shelly", "theme": "a calm librarian"})
    await ask_once(claw)
    base = sections(claw)["base"]
    for words in ("Shelly 🦀", "a calm librarian"):
        assert words in base.text and words in base.brief


async def test_starters_are_made_once_and_cost_a_small_model_nothing(claw):
    shutil.rmtree(claw.workspace)
    await ask_once(claw)
    made = {path.name for path in claw.workspace.glob("*.md")}
    assert made == {"AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md"}
    assert {name: sections(claw)[name].brief for name in made} == dict.fromkeys(made, "")

    claw.write("USER.md", "Call me Bo.")
    (claw.workspace / "BOOTSTRAP.md").unlink()
    await ask_once(claw)
    assert not (claw.workspace / "BOOTSTRAP.md").exists()
    assert sections(claw)["USER.md"].text.endswith("Call me Bo.")
    assert sections(claw)["USER.md"].brief is None

    for path in claw.workspace.glob("*.md"):
        path.unlink()
    await ask_once(claw)
    assert not list(claw.workspace.glob("*.md"))


async def test_a_workspace_that_was_brought_along_gets_no_starters(claw):
    claw.write("SOUL.md", "mine")
    await ask_once(claw)
    assert {p.name: p.read_text() for p in claw.workspace.glob("*.md")} == {"SOUL.md": "mine"}


async def test_skip_bootstrap_makes_only_the_folder(claw):
    claw.set("agents.defaults.skipBootstrap", True)
    shutil.rmtree(claw.workspace)
    await ask_once(claw)
    assert claw.workspace.is_dir() and not list(claw.workspace.glob("*.md"))


async def test_a_workspace_that_cannot_be_made_is_reported(claw, caplog):
    claw.set("agents.defaults.workspace", str(claw.write("file", "") / "below"))
    await ask_once(claw)
    assert "below cannot be set up" in caplog.text
    assert "base" in sections(claw)


async def test_an_edit_to_instructions_takes_effect_at_once(claw):
    path = claw.write("AGENTS.md", "rule one")
    async with claw.run() as running:
        await running.ask("hello")
        before = path.stat()
        await until(lambda: time.time_ns() > before.st_ctime_ns + 20_000_000)  # a file clock's tick
        path.write_text("rule two")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        await running.ask("hello")
    assert "rule two" in sections(claw)["AGENTS.md"].text


async def test_an_unchanged_file_is_not_read_again(claw, caplog):
    (claw.workspace / "AGENTS.md").mkdir()  # each reading of it is logged
    async with claw.run() as running:
        await running.ask("one")
        await running.ask("two")
    assert caplog.text.count("AGENTS.md is unreadable") == 1


@pytest.mark.parametrize("first", ["likes tea", None])
async def test_a_saved_memory_keeps_the_prefix_across_restarts_and_is_told_once(claw, first):
    if first:
        claw.write("MEMORY.md", first)
    await ask_once(claw)
    began = claw.model.requests[-1]
    assert "MEMORY.md" not in notes(claw)

    claw.write("MEMORY.md", "likes coffee now")
    claw.clock.advance(600)
    for is_news in (True, False):
        await ask_once(claw)
        assert claw.model.requests[-1].system == began.system
        assert claw.model.requests[-1].history[0] == began.history[0]
        assert ("MEMORY.md has changed" in notes(claw)) == is_news

    await ask_once(claw, session="other")
    assert "likes coffee now" in sections(claw)["MEMORY.md"].text


async def test_a_change_in_the_part_that_was_cut_is_told(claw):
    claw.set("agents.defaults.bootstrapMaxChars", 200)
    async with claw.run() as running:
        for middle in ("tea", "coffee"):
            claw.write("MEMORY.md", "a" * 500 + middle + "z" * 500)
            await running.ask("hello")
    assert "MEMORY.md has changed" in notes(claw)


async def test_a_reset_takes_the_new_memory_and_nothing_is_kept_after_a_delete(claw):
    claw.write("MEMORY.md", "old")
    async with claw.run() as running:
        store = running.host.store
        key = (await running.ask("hello")).session_key
        claw.write("MEMORY.md", "newer")
        await store.reset_session(key)
        session_id = (await running.ask("hello")).session_id
        assert sections(claw)["MEMORY.md"].text.endswith("newer")
        assert "MEMORY.md" not in notes(claw)
    async with claw.run(serve=None) as running:
        assert list(await running.host.store.records("workspace.memory.1")) == [session_id]
        await running.host.store.delete_session(key)
    async with claw.run(serve=None) as running:
        assert await running.host.store.records("workspace.memory.1") == {}


async def test_the_time_is_a_note_in_the_users_zone(claw):
    claw.set("agents.defaults.userTimezone", "Asia/Ho_Chi_Minh")
    async with claw.run(now=datetime(2031, 3, 1, 20, 30, tzinfo=UTC).timestamp) as running:
        await running.ask("hello")
    assert "Time: Sunday 2031-03-02 03:30+07:00 (Asia/Ho_Chi_Minh)" in notes(claw)
    assert "2031-03" not in claw.model.requests[-1].system


@pytest.mark.parametrize("zone", ["Mars/Olympus", "Europe", "../x"])
async def test_an_unknown_zone_is_reported_and_the_turn_goes_on(claw, caplog, zone):
    claw.set("agents.defaults.userTimezone", zone)
    await ask_once(claw)
    assert f'"{zone}" is not a time zone' in caplog.text
    assert "Time: " in notes(claw)


async def test_a_file_under_another_spelling_is_named_and_not_covered_by_a_starter(claw, caplog):
    soul = claw.write("soul.md", "marker-SOUL")
    claw.write("USER.md.txt", "marker-USER")
    if (claw.workspace / "SOUL.md").exists():
        soul = soul.rename(claw.workspace / "SOUL.md.txt")  # this file system ignores case
    async with claw.run() as running:
        await running.ask("hello")
        assert f"{soul.name} is read only if" in sections(claw)["SOUL.md"].text
        assert "USER.md.txt is not read. Rename it to USER.md." in caplog.text
        soul.rename(claw.workspace / "SOUL.md")
        await running.ask("again")
    assert shown(claw) == ["SOUL"]
