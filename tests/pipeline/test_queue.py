"""Debouncing, and what a message does while its session is busy."""

import pytest

from openclaw.testing import calls

LONG_MS = 1_000_000
"""No pause ends by itself: the tests move the clock."""


@pytest.fixture
def busy(claw, gate):
    """The model's first answer, which waits to be let through."""
    claw.model.script = [first := gate("first")]
    return first


async def test_quick_texts_of_one_sender_share_a_turn(claw, memory, serve):
    claw.set("messages.inbound", {"debounceMs": 0, "byChannel": {"memory": LONG_MS}})
    claw.set("messages.queue.mode", "followup")
    claw.set("channels.memory.groups", {"-1": {"users": ["*"], "requireMention": False}})
    async with serve() as bench:
        for sender, text in [("ann", "one"), ("ann", "two"), ("bob", "three")]:
            await memory.say(sender, text, chat="-1")
        assert "You are" in await bench.ask("ann", "/whoami", chat="-1")
        assert not claw.model.requests
        bench.skip(1001)
        await bench.settled()
        await bench.turn("owner", "a file does not wait", attachments=[memory.file(b"")])
    assert bench.heard[:2] == [["one", "two"], ["one", "two", "three"]]


@pytest.mark.parametrize("mode", ["followup", "interrupt"])
async def test_an_album_is_one_turn(claw, memory, serve, mode):
    claw.set("messages.queue.mode", mode)
    claw.clock.freeze()
    async with serve() as bench:
        for name in "abc":
            await memory.say("owner", album="1", attachments=[memory.file(b"", name=name)])
        bench.skip(60)
        await bench.settled()
    assert [len(texts) for texts in bench.heard] == [3]


async def test_steer_joins_between_tool_calls(claw, memory, serve, probe, gate):
    claw.model.script, probe.answer = [calls("probe"), "both"], gate()
    async with serve(probe=probe) as bench:
        await memory.say("owner", "one")
        await probe.answer.reached.wait()
        second = await memory.say("owner", "two")
        probe.answer.open()
        assert (await bench.outcomes(second))[0].reply.text == "both"
        await bench.settled()
    assert bench.heard == [["one"], ["one", "two"]] and memory.shown("owner") == ["both"]


@pytest.mark.parametrize(
    ("rules", "turns"),
    [
        ({"mode": "followup"}, [1, 2, 3, 4]),
        ({"mode": "followup", "byChannel": {"memory": "collect"}}, [1, 4]),
        ({"mode": "followup", "cap": 2}, [1, 2, 4]),
    ],
    ids=["followup", "collect", "beyond the cap"],
)
async def test_waiting_messages(claw, memory, serve, busy, rules, turns):
    claw.set("messages.queue", rules)
    async with serve() as bench:
        await memory.say("owner", "a")
        await busy.reached.wait()
        for text in "bcd":
            await memory.say("owner", text)
        bench.skip(60)
        busy.open()
        await bench.settled()
    assert bench.heard == [list("abcd"[:count]) for count in turns]
    assert len(memory.shown("owner")) == len(turns)


async def test_interrupt_stops_the_turn_but_not_the_start_of_a_burst(claw, memory, serve, busy):
    claw.set("messages.queue.mode", "interrupt")
    async with serve() as bench:
        first = await memory.say("owner", "one")
        await busy.reached.wait()
        bench.configure("messages.inbound.debounceMs", LONG_MS)
        for text in ("first half", "second half"):
            await memory.say("owner", text)
        assert (await bench.outcomes(first))[0].status == "aborted"
        bench.skip(1001)
        await bench.settled()
    assert bench.heard[1:] == [["one", "first half", "second half"]]
    assert memory.shown("owner") == ["ok"]


async def test_a_full_queue_says_so_and_still_takes_stop(claw, memory, serve, busy):
    claw.set("messages.queue", {"mode": "followup", "cap": 1, "drop": "new"})
    async with serve() as bench:
        await memory.say("owner", "one")
        await busy.reached.wait()
        await memory.say("owner", "two")
        assert [(await memory.say("owner", text)).status for text in "34"] == ["denied"] * 2
        assert await bench.ask("owner", "/stop") == "Stopped. 2 messages will not be answered."
        await bench.settled()
    assert ["queue is full" in text for text in memory.shown("owner")] == [True, False]


async def test_a_busy_session_cannot_starve_another(claw, memory, serve, busy):
    claw.set("agents.defaults.maxConcurrent", 1)
    claw.set("messages.queue.mode", "followup")
    claw.set("channels.memory.allowFrom", ["*"])
    async with serve() as bench:
        await memory.say("ann", "a1")
        await busy.reached.wait()
        for sender, text in [("ann", "a2"), ("ann", "a3"), ("bob", "b1"), ("bob", "b2")]:
            await memory.say(sender, text)
        assert "2 waiting" in await bench.ask("bob", "/status")
        assert len(claw.model.requests) == 1
        busy.open()
        await bench.settled()
    assert [texts[-1] for texts in bench.heard] == ["a1", "b1", "a2", "b2", "a3"]


async def test_a_hung_turn_ends_at_its_deadline_and_frees_the_session(claw, memory, serve, busy):
    claw.set("agents.defaults.timeoutSeconds", 0.2)
    async with serve() as bench:
        assert (await bench.turn("owner")).status == "failed"
        claw.model.script = []
        bench.configure("agents.defaults.timeoutSeconds", 0)
        await bench.turn("owner")
        await bench.settled()
    assert "deadline" in memory.shown("owner")[0] and memory.shown("owner")[1:] == ["ok"]
