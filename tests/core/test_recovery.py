"""What a new host makes of the work that another left, or still holds."""

import os
import subprocess
import sys

import trio

from openclaw import Context, OpenClawError
from openclaw.testing import Answer, calls, until
from openclaw.toolcall import OUTCOME_UNKNOWN
from openclaw.turn import MAX_CRASHES


def texts(request):
    return [entry.text for entry in request.history]


async def test_queued_messages_are_answered_once_and_in_order(claw, crashing, gate):
    claw.model.script = [stuck := gate()]
    claw.model.otherwise = lambda request: f"re {request.history[-1].text}"
    async with crashing() as chat:
        for text in "abc":
            await chat.say(text)
        await stuck.reached.wait()
    async with claw.run(serve="all") as chat:
        await chat.ask("d")
    assert [part.text for part in chat.delivered] == ["re a", "re b", "re c", "re d"]
    assert texts(claw.model.requests[-1]) == ["a", "re a", "b", "re b", "c", "re c", "d"]


async def test_a_copy_is_known_an_hour_and_a_restart_later(claw, clock):
    async with claw.run() as chat:
        await chat.ask("hello", id="1")
    clock.jump(3600)
    async with claw.run() as chat:
        assert (await chat.host.receive(chat.message("hello", id="1"))).status == "duplicate"
        await chat.ask("hello", id="2")
    assert len(claw.model.requests) == 2


async def test_results_are_reused_and_the_message_is_not_enriched_twice(
    claw, crashing, bank, gate, plugin
):
    noter = plugin(build_context=lambda turn: Context(notes=(f"resumed: {turn.resumed}",)))
    claw.model.script = [calls("pay", amount=1), stuck := gate()]
    async with crashing({"bank": bank, "noter": noter}) as chat:
        turn = await chat.say("pay")
        await stuck.reached.wait()
    async with claw.run({"bank": bank, "noter": noter}, serve="all") as chat:
        outcome = await chat.host.outcome(turn)
    _, before, after = claw.model.requests
    assert (before, before.history[0].notes) == (after, ("resumed: False",))
    assert (bank.ran, outcome.usage.total) == (["paid 1"], 24)


async def crash_in_the_first_call(claw, crashing, bank, *made):
    bank.stuck, claw.model.script = True, [Answer(calls=list(made))]
    async with crashing({"bank": bank}) as chat:
        turn = await chat.say("go")
        await until(lambda: bank.ran)
    bank.stuck = False
    async with claw.run({"bank": bank}, serve="all") as chat:
        assert (await chat.host.outcome(turn)).status == "answered"


async def test_a_started_call_is_not_run_again_but_the_next_one_runs(claw, crashing, bank):
    await crash_in_the_first_call(claw, crashing, bank, *(("pay", {"amount": n}) for n in (1, 2)))
    assert (bank.ran, claw.model.results) == (["paid 1", "paid 2"], [OUTCOME_UNKNOWN, "paid 2"])


async def test_a_repeatable_call_is_run_again(claw, crashing, bank):
    await crash_in_the_first_call(claw, crashing, bank, ("balance", {}))
    assert (bank.ran, claw.model.results) == (["looked", "looked"], ["looked"])


async def test_a_message_that_keeps_crashing_the_gateway_is_given_up(claw, crashing, bank):
    bank.stuck, claw.model.script = True, [calls("balance")]
    for crashes in range(1, MAX_CRASHES + 1):
        async with crashing({"bank": bank}, serve="all") as chat:
            await chat.say("go", id="1")
            await until(lambda crashes=crashes: len(bank.ran) == crashes)
    async with claw.run({"bank": bank}, serve="all") as chat:
        await chat.ask("next")
    assert f"after {MAX_CRASHES} crashes" in chat.delivered[0].text
    assert (chat.delivered[1].text, len(bank.ran)) == ("ok", MAX_CRASHES)


async def test_a_stop_that_nobody_heard_holds_after_the_restart(claw, crashing, gate):
    claw.model.script = [stuck := gate()]
    async with crashing() as chat:
        turn = await chat.say("hello")
        await stuck.reached.wait()
    async with claw.run(serve=None) as chat:
        assert await chat.host.stop("chat") == [turn]
    async with claw.run(serve="all") as chat:
        assert (await chat.host.outcome(turn)).status == "aborted"
    assert len(claw.model.requests) == 1


async def test_two_hosts_take_turns_in_one_session(claw, gate, clock):
    claw.model.script = [stuck := gate("first"), "second"]
    async with claw.run(serve="all") as gateway, claw.run() as local:
        await gateway.say("a")
        await stuck.reached.wait()
        turn = await local.say("b")
        assert await local.host.store.claim(9, ()) == []
        stuck.open()
        await clock.hurry(lambda: local.host.store.outcome(turn), 0.2)
    assert texts(claw.model.requests[-1]) == ["a", "first", "b"]


async def test_a_frozen_host_that_wakes_is_fenced_off(claw, bank, gate, caplog):
    claw.model.script = [frozen := gate(calls("pay", amount=1)), calls("pay", amount=2), "Paid."]
    async with claw.run({"bank": bank}) as old:
        turn = await old.say("pay")
        await frozen.reached.wait()
        [presence] = (claw.state / "python" / "workers").iterdir()
        async with claw.run({"bank": bank}, serve="all") as new:

            def taken_over():
                os.utime(presence, (0, 0))
                new.host.wake()
                return new.host.store.outcome(turn)

            outcome = await until(taken_over)
            frozen.open()
            await until(lambda: "Another process has taken this turn over" in caplog.text)
            entries = await new.host.store.entries(outcome.session_id)
    assert [entry.text for entry in entries] == ["pay", "", "paid 2", "Paid."]
    assert (bank.ran, [part.text for part in old.delivered + new.delivered]) == (
        ["paid 2"],
        ["Paid."],
    )


async def test_a_turn_whose_last_commit_fails_is_run_again(claw, bank, clock, monkeypatch):
    async def fail_once(*arguments):
        monkeypatch.undo()
        await trio.lowlevel.checkpoint()
        raise OpenClawError("The disk is full.")

    claw.model.script = [calls("pay", amount=1), "lost", "Paid."]
    async with claw.run({"bank": bank}) as chat:
        monkeypatch.setattr(chat.host.store, "finish", fail_once)
        await chat.say("pay")
        await clock.hurry(lambda: chat.delivered, 0.1)
    assert (bank.ran, [part.text for part in chat.delivered]) == (["paid 1"], ["Paid."])


def test_a_value_read_inside_another_can_be_stored_by_a_fresh_process():
    """A process that resumes a turn has made no `Sender` itself."""
    script = """
from pydantic_core import to_jsonable_python
from openclaw import Message
stored = '{"id": "1", "chat": {"channel": "c", "id": "2"}, "sender": {"id": "3"}}'
print(to_jsonable_python({"by": Message.model_validate_json(stored).sender})["by"]["id"])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "3\n"
