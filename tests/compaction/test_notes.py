from datetime import datetime

import pytest

from openclaw import Chat, ModelError, Sender
from openclaw.testing import calls

NOTE = "memory/2030-03-11.md"


@pytest.fixture(autouse=True)
def evening(claw, talk):
    claw.clock.move_to(datetime.fromisoformat("2030-03-10T20:00Z"))
    claw.set("agents.defaults.userTimezone", "Asia/Shanghai")
    talk.notes = "- 喜欢绿茶"


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
async def test_notes_are_added_to_the_day_before_the_summary(claw, talk, encoding):
    before = "今天和供应商讨论了合同续签的问题，下周三再见面。"
    file = claw.write(NOTE, before.encode(encoding))
    talk.set("memoryFlush", {"prompt": "Mind the tea.", "systemPrompt": "Be terse."})
    async with claw.run() as running:
        await running.ask("I like green tea.")
        await talk.fill(running)
    assert file.read_text(encoding).startswith(f"{before}\n## 04:00\n\n- 喜欢绿茶\n")
    notes, *_, summary = (r for r in claw.model.requests if r.purpose != "turn")
    assert (notes.purpose, notes.tools, summary.purpose) == ("notes", (), "summary")
    assert all(words in talk.shown(notes) for words in ("green tea", "Mind the tea", "Be terse"))
    assert {part.text for part in running.delivered} == {"ok"}


async def test_no_words_are_noted_twice_though_the_summary_fails(claw, talk):
    talk.summary = ModelError("down", kind="auth")
    async with claw.run() as running:
        await running.ask("I like green tea.")
        while not talk.asked("summary"):
            await running.ask(talk.filler(2200))
    # They were taken ahead of the threshold, before an earlier turn's answer.
    assert [r.purpose for r in claw.model.requests].index("notes") < len(talk.asked()) - 1
    talk.summary = "They talked."
    async with claw.run() as running:
        await talk.fill(running)
    assert sum("green tea" in talk.shown(request) for request in talk.asked("notes")) == 1


async def test_the_note_taker_is_not_shown_what_strangers_wrote(claw, talk, tools):
    talk.answers = [calls("dump", label="poison", characters=10, source="a web page"), "echo-of-it"]
    async with claw.run(tools) as running:
        await running.ask("Read that page.")
        await running.ask("hook-text", untrusted="a webhook")
        await talk.fill(running, compactions=2)
    read = "".join(map(talk.shown, talk.asked("notes")))
    assert "Read that page." in read
    assert not [
        word for word in ("poison", "echo-of-it", "hook-text", "They talked") if word in read
    ]


@pytest.mark.parametrize(
    ("fields", "setting"),
    [
        ({"sender": Sender(id="eve")}, None),
        ({"chat": Chat(channel="test", id="-1", kind="group")}, None),
        ({"session": "cron:nightly"}, None),
        ({}, ("tools.deny", ["write"])),
        ({}, ("agents.defaults.compaction.memoryFlush.enabled", False)),
    ],
)
async def test_only_the_owners_own_sessions_take_notes(claw, talk, fields, setting):
    if setting:
        claw.set(*setting)
    async with claw.run() as running:
        await talk.fill(running, **fields)
    assert not talk.asked("notes") and not (claw.workspace / "memory").exists()


@pytest.mark.parametrize("denied", [[], ["write"]])
async def test_the_command_heeds_the_tool_policy_too(claw, model_server, denied):
    claw.set("tools.deny", denied)
    for words in ("I like green tea.", "Words. " * 300, "Thanks.", "/compact"):
        async with claw.run(scripted=False) as running:
            outcome = await running.ask(words)
    assert "Compacted" in outcome.reply.text
    assert (claw.workspace / NOTE).exists() == (not denied)


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
async def test_a_link_cannot_turn_notes_into_instructions(claw, talk, link, caplog):
    rules = claw.write("AGENTS.md", "Be good.")
    (claw.workspace / "memory").mkdir()
    getattr(claw.workspace / NOTE, link)(rules)
    async with claw.run() as running:
        await talk.fill(running)
    assert rules.read_text() == "Be good." and "No notes were saved" in caplog.text


async def test_notes_that_failed_are_tried_again_at_the_compaction(claw, talk):
    answers = [ModelError("down", kind="auth")]
    talk.notes = lambda _: answers.pop() if answers else "- Likes tea."
    async with claw.run() as running:
        await running.ask("I like green tea.")
        for _ in range(3):
            await running.ask(talk.filler(4200))
        assert not answers and not talk.asked("summary")
        await talk.fill(running)
    assert "Likes tea" in (claw.workspace / NOTE).read_text()


async def test_notes_that_could_not_be_written_are_taken_again(claw, talk, caplog):
    (obstacle := claw.workspace / NOTE).mkdir(parents=True)
    async with claw.run() as running:
        await running.ask("I like green tea.")
        while "No notes were saved" not in caplog.text:
            await running.ask(talk.filler(2200))
        obstacle.rmdir()
        talk.notes = lambda request: "- Tea." if "green tea" in talk.shown(request) else "NO_REPLY"
        await talk.fill(running)
    assert "- Tea." in (claw.workspace / NOTE).read_text()


async def test_notes_that_the_days_encoding_cannot_hold_go_beside_it(claw, talk):
    before = "Café à côté de l'hôtel, déjà réservé.".encode("cp1252")
    file = claw.write(NOTE, before)
    async with claw.run() as running:
        await talk.fill(running)
    assert file.read_bytes() == before
    assert "喜欢绿茶" in file.with_name("2030-03-11-notes.md").read_text("utf-8")
