import math

import pytest

from openclaw import Ask, Chat, Deny, ToolCall, hookimpl
from openclaw.services import Command
from openclaw.testing import Answer, calls, until


class Careful:
    def __init__(self):
        self.verdict = Ask(reason="it costs money", binding="v1", expires_in=600)

    @hookimpl
    async def before_tool(self, call):
        return self.verdict if call.name == "pay" else None


@pytest.fixture
def careful():
    return Careful()


@pytest.fixture
def run(claw, bank, careful):
    claw.model.script = [calls("pay", amount=1)]
    return lambda **more: claw.run({"bank": bank, "careful": careful, **more})


async def asked(chat):
    [approval] = await until(chat.host.store.approvals)
    return approval


async def test_a_parked_turn_holds_no_worker_and_keeps_its_place(claw, run, bank):
    claw.set("agents.defaults.maxConcurrent", 1)
    async with run() as chat:
        turn = await chat.say("pay")
        approval = await asked(chat)
        behind = await chat.say("and then")
        elsewhere = await chat.ask("hello", chat=Chat(channel="test", id="other"))
        backlog = await chat.host.store.backlog("chat")
        assert (elsewhere.status, backlog["parked"], backlog["waiting"]) == ("answered", 1, 1)
        assert (approval.turn_id, approval.call.arguments, bank.ran) == (turn, {"amount": 1}, [])
        await chat.host.answer(approval.id, allowed=True, by="ann")
        await chat.host.outcome(behind)
        [started] = await chat.host.store.events(kind="tool.started")
    assert (bank.ran, started.data["approved_by"]) == (["paid 1"], "ann")
    texts = [entry.text for entry in claw.model.requests[-1].history]
    assert texts == ["pay", "", "paid 1", "ok", "and then"]


async def test_an_approval_outlives_a_restart_and_earlier_calls_are_not_repeated(claw, run, bank):
    claw.model.script = [Answer(calls=[("balance", {}), ("pay", {"amount": 1})])]
    async with run() as chat:
        turn = await chat.say("pay")
        approval = await asked(chat)
    async with run() as chat:  # a host that only answers
        assert await asked(chat) == approval
        await chat.host.answer(approval.id, allowed=True, by="ann")
    async with claw.run({"bank": bank, "careful": Careful()}, serve="all") as chat:
        assert (await chat.host.outcome(turn)).status == "answered"
    assert bank.ran == claw.model.results == ["looked", "paid 1"]


async def test_an_approval_is_good_for_one_call(claw, run, bank):
    claw.model.script = [calls("pay", amount=1), calls("pay", amount=1)]
    async with run() as chat:
        turn = await chat.say("pay twice")
        first = await asked(chat)
        await chat.host.answer(first.id, allowed=True, by="ann")
        second = await asked(chat)
        assert await chat.host.answer(first.id, allowed=True, by="ann") is None
        await chat.host.answer(second.id, allowed=False, by="ann")
        await chat.host.outcome(turn)
    assert bank.ran == ["paid 1"]
    assert claw.model.results[1] == "Denied: the owner did not approve it (it costs money)"


@pytest.mark.parametrize(
    ("allowed", "verdict", "reason"),
    [
        (True, Ask(reason="", binding="v2"), "what it would do has changed"),
        (True, Deny(reason="not any more"), "not any more"),
        (False, None, "the owner did not approve it"),
    ],
)
async def test_the_call_is_judged_again(allowed, verdict, reason, claw, run, bank, careful):
    async with run() as chat:
        turn = await chat.say("pay")
        approval = await asked(chat)
        careful.verdict = verdict
        await chat.host.answer(approval.id, allowed=allowed, by="ann")
        await chat.host.outcome(turn)
    assert bank.ran == [] and claw.model.results[0].startswith(f"Denied: {reason}")


async def test_silence_is_a_no(claw, run, bank, clock):
    async with run() as chat:
        turn = await chat.say("pay")
        approval = await asked(chat)
        clock.jump(600)
        assert await chat.host.answer(approval.id, allowed=True, by="ann") is None
        await chat.host.outcome(turn)
    assert bank.ran == [] and "nobody approved it in time" in claw.model.results[0]


async def test_an_approval_that_would_never_expire_is_refused(claw, run, careful):
    careful.verdict = Ask(reason="wait", expires_in=math.inf)
    async with run() as chat:
        await chat.ask("pay")
        assert await chat.host.store.approvals() == []
    assert claw.model.results[0].startswith('Denied: Plugin "careful" failed')


async def test_several_asks_make_one_and_a_stop_withdraws_it(run, bank, plugin, clock):
    other = plugin(before_tool=lambda: Ask(reason="it is late", expires_in=300))
    async with run(other=other) as chat:
        turn = await chat.say("pay")
        approval = await asked(chat)
        await chat.host.stop("chat")
        assert await chat.host.answer(approval.id, allowed=True, by="ann") is None
        assert (await chat.host.outcome(turn)).status == "aborted"
    assert (approval.ask.reason, approval.ask.expires_in) == ("it costs money; it is late", 300)
    assert bank.ran == []


async def test_a_commands_calls_take_the_same_path(claw, run, bank):
    class Commands:
        @hookimpl
        async def lifespan(self, host):
            async def settle(turn):
                await host.call_tool(turn, ToolCall(id="1", name="balance"))
                call = ToolCall(id="2", name="pay", arguments={"amount": 5})
                return (await host.call_tool(turn, call)).text

            yield Command(name="settle", description="Pay.", run=settle)

    async with run(commands=Commands) as chat:
        turn = await chat.say("go", metadata={"command": "settle", "queue": "immediate"})
        await chat.host.answer((await asked(chat)).id, allowed=True, by="ann")
        assert (await chat.host.outcome(turn)).reply.text == "paid 5"
    assert (bank.ran, claw.model.requests) == (["looked", "paid 5"], [])
