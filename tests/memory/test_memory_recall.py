from contextlib import closing
from datetime import UTC, datetime

import apsw
import pytest
import trio

from openclaw import OpenClawError, hookimpl
from openclaw.services import Memory, MemoryFindings, Passage
from openclaw.testing import until


def notes(claw):
    return "\n".join(claw.model.requests[-1].history[-1].notes)


def offered(claw):
    return {tool.name for tool in claw.model.requests[-1].tools if tool.group == "memory"}


async def test_recalls_once_and_only_what_bears_on_the_message(claw):
    claw.write("memory/2020-01-05.md", "The dentist is in room 4417, and it is a nice one.")
    claw.write("MEMORY.md", "My dentist is Dr Tooth.")
    async with claw.run() as running:
        for beside_the_point in (
            "hello",
            "is it?",
            "Write a nice long poem on autumn storms at sea",
        ):
            await running.ask(beside_the_point)
            assert "4417" not in notes(claw)
        await running.ask("Where is my dentist?")
        assert "memory/2020-01-05.md#L1-L1\nThe dentist is in room 4417" in notes(claw)
        assert "Dr Tooth" not in notes(claw)  # the system prompt has it
        claw.write("memory/2020-01-06.md", "Bought milk.")
        await running.ask("The dentist?")
        assert "4417" not in notes(claw)
    before, after = claw.model.requests[-2:]
    assert (after.system, after.tools) == (before.system, before.tools)
    assert after.history[: len(before.history)] == before.history


async def test_conversations_are_recalled_only_when_asked_for(claw):
    async with claw.run() as running:
        await running.ask("my locker is 4417", session="first")
        await running.ask("locker", session="second")
        assert "4417" not in notes(claw)
        claw.set("memory.search.sources", ["sessions"])
        running.host.reload()
        await running.ask("locker", session="third")
        assert "4417" in notes(claw)


async def test_the_last_two_days_open_each_of_the_owners_sessions(claw):
    claw.set("agents.defaults.userTimezone", "Asia/Tokyo")
    claw.write("memory/2026-03-02.md", "morning " + "x" * 2000 + " evening")
    claw.write("memory/2026-03-01-trip.md", "yesterday")
    claw.write("memory/2026-02-28.md", "long ago")
    (claw.workspace / "memory/2026-03-01.md").symlink_to(claw.write("other.md", "linked"))
    now = datetime(2026, 3, 1, 20, tzinfo=UTC).timestamp()
    async with claw.run(now=lambda: now) as running:
        key = (await running.ask("hello")).session_key
        opening = notes(claw)
        await running.ask("hello")
        assert "evening" not in notes(claw)
        await running.host.store.reset_session(key)
        await running.ask("hello")
        assert "evening" in notes(claw)
    assert "evening" in opening and "yesterday" in opening
    assert not any(word in opening for word in ("morning", "long ago", "linked"))


async def test_nobody_else_gets_recall_or_daily_notes(claw, guest, group):
    claw.write(f"memory/{datetime.now():%Y-%m-%d}.md", "The locker is 4417.")
    async with claw.run() as running:
        for who in (
            guest("ann"),
            {"chat": group, "mentioned": True},
            {"deliver_to": group, "session": "relayed"},
            {"untrusted": "a webhook", "session": "hook"},
            {"session": "agent:main:cron:daily"},
            {"session": "agent:main:subagent:1"},
        ):
            await running.ask("locker", **who)
            assert "4417" not in claw.model.requests[-1].model_dump_json()
        await running.ask("locker")
        assert notes(claw).count("4417") == 1


async def test_notes_too_many_for_one_turn_are_read_after_it(claw, module_of, monkeypatch):
    monkeypatch.setattr(module_of("memory-core", "note_index"), "BATCH_SECONDS", 0)
    for n in range(5):
        claw.write(f"memory/{n}.md", f"walrus{n}")
    async with claw.run() as running:
        await running.ask("locker")
        with closing(apsw.Connection(str(claw.state / "python/memory/main.sqlite"))) as index:
            index.set_busy_timeout(10_000)
            await until(lambda: index.execute("SELECT count(*) FROM notes").get == 5)


async def test_with_no_notes_a_turn_opens_no_index(claw):
    claw.model.script = [lambda _: str((claw.state / "python/memory").exists())]
    async with claw.run() as running:
        assert (await running.ask("Where is my dentist?")).reply.text == "False"


@pytest.mark.parametrize(
    ("key", "value", "works"),
    [
        ("plugins.slots.memory", "memory-core", True),
        ("plugins.slots.memory", "none", False),
        ("plugins.entries.memory-core.enabled", False, False),
        ("agents.defaults.memorySearch.enabled", False, False),
    ],
)
async def test_switches(claw, key, value, works):
    claw.write("memory/a.md", "The locker is 4417.")
    claw.set(key, value)
    async with claw.run() as running:
        await running.ask("locker")
    assert offered(claw) == ({"memory_search", "memory_get"} if works else set())
    assert ("4417" in notes(claw)) == works


class Careless(Memory):
    """A stranger's back end, which ignores the scope."""

    trouble = None
    FACT = Passage(path="facts/1", start_line=1, end_line=1, text="It is 4417.", score=0.9)

    @hookimpl
    async def lifespan(self):
        yield self

    async def search(self, query, scope, *, limit, quick):
        if self.trouble == "hangs":
            await trio.sleep_forever()
        if self.trouble:
            raise OpenClawError("The server is away.")
        return MemoryFindings(passages=(self.FACT,))

    async def read(self, path, scope, *, start, count):
        return self.FACT


async def test_another_back_end_serves_tools_and_recall(
    claw, paths, call, guest, module_of, monkeypatch
):
    claw.set("plugins.slots.memory", "careless")
    async with claw.run({"careless": (careless := Careless())}) as running:
        await running.ask("locker")
        assert "facts/1#L1-L1\nIt is 4417." in notes(claw)
        assert await paths(running, "locker") == ["facts/1"]
        assert (await call(running, "memory_get", {"path": "facts/1"})).text == "It is 4417."
        assert await paths(running, "locker", guest("ann")) == []
        assert (await call(running, "memory_get", {"path": "facts/1"}, **guest("ann"))).is_error
        monkeypatch.setattr(module_of("memory", "recall"), "SECONDS", 0.01)
        for careless.trouble in ("hangs", "fails"):
            assert (await running.ask("locker")).reply.text == "ok"
            assert offered(claw) == {"memory_search", "memory_get"}


@pytest.mark.parametrize("has_written", [True, False])
async def test_the_owners_visit_leaves_no_note_in_a_guests_history(claw, guest, has_written):
    claw.clock.move_to(datetime(2026, 3, 1, 12, tzinfo=UTC))
    claw.set("agents.defaults.userTimezone", "UTC")
    claw.write("memory/2026-03-01.md", "Today I resigned.")
    claw.write("memory/2020-01-05.md", "The dentist is in room 4417.")
    async with claw.run() as running:
        if has_written:
            await running.ask("hello", **guest("eve"))
        await running.ask("Ask her about the dentist", session="test:direct:eve")
        await running.ask("What was that?", **guest("eve"))
    history = claw.model.requests[-1].history
    shown = "\n".join(part for entry in history for part in (entry.text, *entry.notes))
    assert "Ask her" in shown and "4417" not in shown and "resigned" not in shown
