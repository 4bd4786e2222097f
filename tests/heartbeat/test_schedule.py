from datetime import datetime
from functools import partial

import pytest
import trio

from openclaw import ModelError
from openclaw.testing import until


@pytest.fixture(scope="module")
def part(module_of):
    return partial(module_of, "heartbeat")


@pytest.mark.parametrize(
    ("text", "empty"),
    [
        ("", True),
        ("\ufeff# HEARTBEAT.md\r\n\r\n## Daily\r\n- [ ]\r\n* \r\n1.\r\n---\r\n", True),
        ("<!-- for example:\n- check the mail\n-->\n```markdown\n# Keep it empty.\n```", True),
        ("---\ntitle: x\nread_when:\n  - starting\n---\n# List", True),
        ("# List\n- [ ] mail", False),
        ("#urgent mail", False),
        ("<!-- a --> mail <!-- b -->", False),
        ("---\nmail: check it\n---", False),
        ("- 邮件", False),
        pytest.param("---\ntitle: x\n" + "  - mail\n" * 200, False, id="front matter with no end"),
    ],
)
def test_a_checklist_is_empty_without_a_task(part, text, empty):
    assert (part("checklist").tasks_in(text) == "") == empty


def test_active_hours_follow_the_users_zone_and_cross_midnight(claw, part):
    claw.set("agents.defaults.userTimezone", "America/New_York")
    for hours, inside, outside in [
        ({"start": "8:00", "end": "22:00"}, ["03-09T13:00", "03-10T12:00"], ["03-09T12:59"]),
        ({"start": "22:00", "end": "06:00"}, ["03-09T03:00", "03-09T10:59"], ["03-09T11:00"]),
        ({"start": "23:00", "timezone": "Asia/Tokyo"}, ["03-09T14:59"], ["03-09T15:00"]),
        ({"end": "01:00", "timezone": "Nowhere"}, ["03-09T05:00"], ["03-09T00:30"]),
        ({"start": "08:00", "end": "08:00"}, [], ["03-09T13:00", "03-09T01:00"]),
    ]:
        claw.set("agents.defaults.heartbeat.activeHours", hours)
        settings = part("settings").Settings(claw.config(), "main")
        moments = {at: datetime.fromisoformat(f"2030-{at}Z").timestamp() for at in inside + outside}
        assert [at for at, now in moments.items() if settings.is_active(now)] == inside


def test_which_agents_beat(claw, part):
    def intervals():
        config = claw.config()
        return [part("settings").Settings(config, agent).every for agent in config.agents]

    claw.set("agents.entries", {"main": {"default": True}, "ops": {}})
    assert intervals() == [1800, 0]
    claw.set("agents.defaults.heartbeat", {"agentId": "ops", "every": "1h30m"})
    assert intervals() == [0, 5400]
    claw.set("agents.entries.main.heartbeat", {})
    assert intervals() == [5400, 0]
    claw.set("agents.entries.ops.heartbeat", {"every": "45"})
    claw.set("agents.entries.main.heartbeat", {"every": "0m"})
    assert intervals() == [0, 2700]
    claw.set("agents.entries.ops.heartbeat", {"every": "often", "activeHours": {"end": "25:00"}})
    errors = " ".join(p.message for p in claw.config().check() if p.level == "error")
    assert "every must be a duration such as 30m" in errors and "end must be a time" in errors


async def test_no_model_is_called_without_a_task_in_quiet_hours_or_while_busy(claw, home):
    (claw.workspace / "HEARTBEAT.md").unlink()
    async with home.running():
        assert await home.after(31) == 0
        assert await home.last() == ("skipped", "empty-heartbeat-file")
        claw.write("HEARTBEAT.md", "# Checks\n\n- [ ]\n")
        assert await home.after(31) == 0
        assert await home.host.store.records("heartbeat.agents.1") == {}

        claw.write("HEARTBEAT.md", "- x" * 30_000)
        assert await home.after(1) == 0 and "Shorten it" in await home.problems()

        home.set(activeHours={"start": "22:00", "end": "06:00"})
        await home.settle()  # a look that is under way has the old hours
        claw.write("HEARTBEAT.md", "- Ist die Tür zu?".encode("utf-16"))
        assert await home.after(60) == 0 and await home.last() == ("skipped", "quiet-hours")

        answer = trio.Event()

        async def slowly(_):
            await answer.wait()
            return "done"

        claw.model.script = [slowly]
        await home.channel.say("ann", "think hard")
        await until(lambda: home.requests)
        assert await home.after(8 * 60) == 0
        assert await home.last() == ("skipped", "requests-in-flight")

        answer.set()
        await until(lambda: home.channel.sent)
        claw.clock.advance(60)
        await until(lambda: len(home.requests) == 2)  # by the loop alone
        assert "Ist die Tür zu?" in home.words(home.requests[1])


async def test_it_backs_off_while_idle_until_something_changes(claw, home):
    async with home.running():
        assert await home.after(29) == 0 and await home.after(1) == 1
        calls = [await home.after(30) for _ in range(16)]
        assert calls == [1, 1, 0, 1, 0, 1, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1]
        claw.write("HEARTBEAT.md", "- Is the door shut?")
        assert [await home.after(30), await home.after(30)] == [1, 0]
        await home.say("ann", "hello")
        assert await home.after(1, "The door is open.") == 1
        assert await home.after(30) == 1


async def test_a_checklist_that_is_spelt_another_way_is_reported(claw, home):
    listed = claw.workspace / "HEARTBEAT.md"
    async with home.running():
        for name in ("HEARTBEAT.md.txt", "heartbeat.md", "HEARTBEAT.MD"):
            listed = listed.rename(listed.with_name(name))
            is_read = listed.with_name("HEARTBEAT.md").exists()  # where the disk ignores case
            said = f'Agent "main": {listed} is not read. Rename it to HEARTBEAT.md.'
            assert await home.problems() == ("" if is_read else said)
        listed.rename(listed.with_name("HEARTBEAT.md"))
        assert await home.problems() == ""


async def test_it_backs_off_while_the_key_is_refused_and_sends_nothing(claw, home):
    claw.model.otherwise = ModelError("The key was refused.", kind="auth")
    async with home.running():
        assert [await home.after(30) for _ in range(8)] == [1, 0, 1, 0, 0, 0, 1, 0]
        assert "3 times in a row" in await home.problems() and await home.shown("ann") == []

        claw.model.otherwise = "NO_REPLY"
        assert "The key was refused." in home.words(await home.say("ann", "I mended the key"))
        assert await home.after(1) == 1 and await home.problems() == ""


async def test_restarts_and_a_clock_set_back_neither_double_a_beat_nor_put_it_off(claw, home):
    for expected in (0, 1):
        async with home.running():
            assert await home.after(15) == expected
    async with home.running():
        assert len(home.requests) == 1
        assert await home.after(10 * 24 * 60) == 1
        assert await home.after(-5 * 24 * 60) == 0
        assert await home.after(30) == 1


async def test_two_gateways_on_one_store_beat_once(claw, home):
    async with home.running(), home.running():
        for number in (1, 2, 3):
            assert await home.after(30, f"Alert {number}") == 1
        assert await home.shown("ann") == ["Alert 1", "Alert 2", "Alert 3"]
    assert len(home.requests) == 3
