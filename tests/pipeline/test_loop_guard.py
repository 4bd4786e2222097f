"""A model that goes round in circles."""

import itertools

import pytest

from openclaw.testing import calls


@pytest.fixture(autouse=True)
def no_time_passes(claw):
    """A step that takes some seconds counts as waiting, not as a loop."""
    claw.clock.freeze()


def warnings(claw):
    history = claw.model.requests[-1].history
    return [note for entry in history for note in entry.notes if "same tool call" in note]


@pytest.mark.parametrize("cycle", [1, 2])
async def test_a_repeated_call_is_warned_of_and_then_ends_the_turn(claw, probe, cycle):
    numbers = itertools.cycle(range(cycle))
    claw.model.otherwise = lambda _: calls("probe", n=next(numbers))
    async with claw.run({"probe": probe}) as running:
        outcome = await running.ask("go")
        assert outcome.status == "failed" and "same call to probe 8 times" in outcome.reply.text
        assert probe.runs == 8 * cycle and len(warnings(claw)) == 1
        claw.model.script = [calls("probe", n=0), "done"]
        assert (await running.ask("once more")).reply.text == "done"


async def test_changing_results_get_longer_and_slow_polling_is_no_loop(claw, probe):
    claw.set("tools.loopDetection", {"warningThreshold": 2, "criticalThreshold": 3})

    async def counting():
        return str(probe.runs)

    async def slow():
        claw.clock.advance(30)
        return "still running"

    async with claw.run({"probe": probe}) as running:
        probe.answer, claw.model.otherwise = counting, calls("probe")
        assert "12 times" in (await running.ask("go")).reply.text
        probe.answer, claw.model.script = slow, [*[calls("probe")] * 13, "done"]
        assert (await running.ask("wait for it")).reply.text == "done"
    assert not warnings(claw)


async def test_the_step_limit_holds_with_detection_off(claw, probe):
    claw.set("tools.loopDetection", {"enabled": False, "criticalThreshold": 2})
    claw.set("plugins.entries.loop-guard.config.maxSteps", 4)
    claw.model.otherwise = calls("probe")
    async with claw.run({"probe": probe}) as running:
        assert "maxSteps" in (await running.ask("go")).reply.text
    assert probe.runs == 4
