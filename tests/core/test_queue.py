"""Order, stops, deadlines and closing."""

import pytest
import trio

from openclaw import Allow, Chat, Context, Options, Sender, hookimpl
from openclaw.services import Command
from openclaw.testing import calls, until
from openclaw.turn import COMMAND_SECONDS, FAILED_FOR_OTHERS


class Commands:
    def __init__(self):
        self.hanging = trio.Event()

    @hookimpl
    async def lifespan(self, host):
        async def stop(turn):
            return f"Stopped {len(await host.stop(turn.session.key, before=turn.id))}."

        async def hang(turn):
            self.hanging.set()
            await trio.sleep_forever()

        def plain(turn):
            return "No async is needed."

        yield [Command(name=run.__name__, description="", run=run) for run in (stop, hang, plain)]


def command(name):
    return {"metadata": {"command": name, "queue": "immediate"}}


def room(name, kind="direct"):
    return Chat(channel="test", id=name, kind=kind)


@pytest.mark.parametrize("queue", ["followup", "immediate"])
async def test_sessions_run_side_by_side_up_to_the_limit(queue, claw, gate):
    claw.set("agents.defaults.maxConcurrent", 2)
    gates = {name: gate() for name in "abc"}
    claw.model.otherwise = lambda request: gates[request.history[0].text](request)
    async with claw.run({"commands": Commands}) as chat:
        for name in gates:
            await chat.say(name, chat=room(name), metadata={"queue": queue})
        await gates["b"].reached.wait()
        await chat.ask("now", **command("stop"))  # by its end, the queue has been looked at again
        assert (await chat.host.store.backlog("c"))["waiting"] == 1
        for name in "acb":
            await gates[name].reached.wait()
            gates[name].open()
    assert len(chat.delivered) == 4


async def test_a_stop_skips_the_queue_and_frees_the_session(claw, bank):
    bank.stuck, claw.model.script = True, [calls("pay", amount=1)]
    async with claw.run({"bank": bank, "commands": Commands}) as chat:
        turns = [await chat.say("pay"), await chat.say("waiting")]
        await until(lambda: bank.ran)
        assert (await chat.ask("now", **command("stop"))).reply.text == "Stopped 2."
        assert [(await chat.host.outcome(turn)).status for turn in turns] == ["aborted"] * 2
        assert (await chat.ask("next")).status == "answered"
    assert [part.text for part in chat.delivered] == ["Stopped 2.", "ok"]
    assert "Whether it took effect is unknown" in claw.model.results[0]


async def test_commands_that_a_guest_may_not_use_or_nobody_offers(claw):
    async with claw.run({"commands": Commands}) as chat:
        refused = await chat.ask("now", sender=Sender(id="ann"), **command("stop"))
        missing = await chat.ask("now", **command("gone"))
    assert refused.reply.text == "Only the owner can use /stop."
    assert missing.status == "failed" and '"gone"' in missing.reply.text


async def test_a_command_that_hangs_does_not_hold_its_chat_for_long(claw, clock, plugin):
    commands, door = Commands(), plugin(authorize=lambda: Allow(role="owner"))
    async with claw.run({"commands": commands, "open": door}) as chat:
        await chat.say("now", vouched=False, **command("hang"))
        await commands.hanging.wait()
        clock.jump(COMMAND_SECONDS)
        await chat.say("next")
        await until(lambda: len(chat.delivered) == 2, 20)
    assert "deadline of 120 s" in chat.delivered[0].text


@pytest.mark.parametrize(("options", "seconds"), [({}, 900), ({"timeout": 500}, 500)])
async def test_a_deadline_tells_the_user_and_frees_the_session(options, seconds, claw, gate, clock):
    claw.set("agents.defaults.timeoutSeconds", 900)
    claw.model.script = [stuck := gate()]
    async with claw.run() as chat:
        await chat.say("hello", **options)
        await stuck.reached.wait()
        clock.jump(seconds)
        await chat.ask("next")
    notice, answer = chat.delivered
    assert notice.is_error and f"deadline of {seconds} s" in notice.text and answer.text == "ok"


async def test_only_the_owners_own_chat_is_told_why_a_turn_failed(claw):
    claw.model.otherwise = KeyError("/home/private")
    async with claw.run() as chat:
        await chat.ask("a")
        await chat.ask("b", chat=room("guest"), sender=Sender(id="ann"))
        await chat.ask("c", chat=room("group", "group"))
        sent_on = await chat.ask("d", options=Options(deliver_to=room("other")))
    told = {part.chat.id: part.text for part in chat.delivered}
    assert "/home/private" in told.pop("chat") and "/home/private" in sent_on.reply.text
    assert told == dict.fromkeys(("guest", "group", "other"), FAILED_FOR_OTHERS)


async def test_an_interrupt_stops_what_came_before(claw, gate):
    claw.model.script = [stuck := gate()]
    async with claw.run() as chat:
        first = await chat.say("first")
        await stuck.reached.wait()
        await chat.ask("second", metadata={"queue": "interrupt"})
        assert (await chat.host.outcome(first)).status == "aborted"
    assert [part.text for part in chat.delivered] == ["ok"]


async def test_only_the_same_sender_can_steer_a_turn(claw, gate, bank):
    claw.model.script = [stuck := gate(calls("balance")), "both", "guest"]
    async with claw.run({"bank": bank}) as chat:
        await chat.say("look")
        await stuck.reached.wait()
        turns = [
            await chat.say("also this", metadata={"queue": "steer"}),
            await chat.say("and mine", metadata={"queue": "steer"}, sender=Sender(id="ann")),
        ]
        stuck.open()
        assert [(await chat.host.outcome(turn)).reply.text for turn in turns] == ["both", "guest"]
    assert [e.text for e in claw.model.requests[1].history] == ["look", "", "looked", "also this"]


async def test_a_message_that_is_stopped_as_it_joins_stays_stopped(claw, gate, bank, plugin):
    async def build_context(turn, host):
        if turn.message.text == "never mind":
            await host.store.stop("chat", only=joining)
        return Context()

    claw.model.script = [stuck := gate(calls("balance"))]
    async with claw.run({"bank": bank, "stopper": plugin(build_context=build_context)}) as chat:
        await chat.say("look")
        await stuck.reached.wait()
        joining = await chat.say("never mind", metadata={"queue": "steer"})
        stuck.open()
        assert (await chat.host.outcome(joining)).status == "aborted"
    assert [entry.text for entry in claw.model.requests[-1].history] == ["look", "", "looked"]


async def test_closing_waits_for_the_turn_and_its_last_send_but_starts_no_other(claw, gate):
    claw.model.script = [stuck := gate("late")]
    async with claw.run() as chat:
        await chat.say("first")
        await chat.say("second")
        await stuck.reached.wait()
        stuck.open()
    assert [part.text for part in chat.delivered] == ["late"]
    async with claw.run(serve="all") as chat:
        assert [part.text for part in await until(lambda: chat.delivered)] == ["ok"]


async def test_closing_gives_up_on_a_turn_that_hangs(claw, gate):
    claw.model.script = [stuck := gate()]
    async with claw.run(drain_seconds=0.05) as chat:
        turn = await chat.say("hello")
        await stuck.reached.wait()
    async with claw.run(serve="all") as chat:
        assert (await chat.host.outcome(turn)).status == "answered"


async def test_a_command_may_be_a_plain_function(claw):
    async with claw.run({"commands": Commands}) as chat:
        assert (await chat.ask("now", **command("plain"))).reply.text == "No async is needed."
