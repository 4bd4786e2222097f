"""`openclaw trace` answers "why did it not answer?"."""

import json

import pytest

from openclaw import Ask, DeliveryError, Deny, ModelError, Text, hookimpl
from openclaw.testing import Answer, calls, until


@pytest.fixture
def why(cli):
    async def why(name="last"):
        return (await cli("trace", name)).splitlines()[-1]

    return why


@pytest.mark.slow
async def test_messages_that_were_not_let_in(claw, memory, serve, cli, why):
    assert "channels status" in await cli("trace", code=1)
    async with serve() as bench:
        await memory.say(memory.bot_id, "an echo", id="echo")
        await memory.say("eve", "\x1b[2Jhello", id="stranger")
        bench.configure("agents.entries", {"a": {}, "b": {}})
        await memory.say("owner", "hello", id="lost")
    assert await why("echo") == (
        "Not answered: dropped by channels: it is an echo of the bot's own message"
    )
    assert (await why("stranger")).startswith("Not answered: denied by access: sender eve is not")
    assert (await why()).startswith("Not answered: failed in routing: No binding matches")
    listing = await cli("trace", "--list")
    assert "\x1b" not in listing and len(listing.splitlines()) == 4
    assert "echo" in await why(listing.splitlines()[-1].split()[0])
    assert "trace --list" in await cli("trace", "m999", code=1)


async def test_an_answer_is_shown_stage_by_stage(claw, memory, serve, cli, probe):
    class Rules:
        @hookimpl
        async def before_tool(self, call):
            return Deny(reason="not twice") if call.arguments else None

    claw.set("env.vars.SOME_API_KEY", "very-secret-value")
    claw.model.script = [calls("probe"), calls("probe", again=True), "done"]
    async with serve(probe=probe, rules=Rules()) as bench:
        await bench.turn("owner", "use very-secret-value", id="1")
        await bench.settled()
        await memory.say("owner", "a copy", id="1")
    shown = await cli("trace")
    stages = "ingest dedupe authorize route build_context select_model call_model before_tool"
    stages += " run_tool format_reply deliver persist"
    assert {line.split()[0] for line in shown.splitlines()[3:-4]} == set(stages.split())
    for fact in ("Allow: the owner", "Deny: not twice", "agent:main:main", "a copy came later"):
        assert fact in shown
    assert shown.endswith("Tools: probe ran; probe denied by rules.\n\nAnswered and delivered.")
    assert len(await cli("trace", "--all")) > len(shown)
    data = await cli("trace", "--json")
    assert json.loads(data)["message"]["text"] == "use [redacted]"
    assert "very-secret" not in shown + data


async def test_turns_that_said_nothing_or_were_not_heard(claw, memory, serve, cli, why):
    claw.model.script = ["NO_REPLY", ModelError("no credit", kind="billing")]
    async with serve() as bench:
        for name, trouble in [("silent", None), ("failed", None), ("dead", "rejected")]:
            if trouble:
                memory.script("send", DeliveryError("blocked", kind=trouble))
            await bench.turn("owner", id=name)
            await bench.settled()
        await bench.running.ask("hello", id="unsent", deliver=False)
        memory.script("send", DeliveryError("flood", kind="retry", retry_after=900))
        await bench.turn("owner", id="late")
        await until(lambda: bench.host.store.events(kind="part.failed"))
    assert "NO_REPLY" in await why("silent")
    assert "The turn failed: scripted/main: no credit" in await why("failed")
    assert await why("dead") == "Answered, but never delivered: blocked. See: openclaw outbox"
    assert "its caller reads the answer" in await why("unsent")
    assert "not yet delivered: flood. No gateway is running" in await why("late")
    assert await cli("outbox", "discard", "all") == "Discarded 1."
    assert "never delivered, and then discarded" in await why("dead")


async def test_turns_that_wait_share_or_were_stopped(claw, memory, serve, why, probe, gate):
    class Asking:
        @hookimpl
        async def before_tool(self, call):
            return Ask(reason="it is risky") if call.arguments else None

    claw.model.script, probe.answer = [calls("probe"), calls("probe", risky=True)], gate()
    async with serve(probe=probe, asking=Asking()) as bench:
        await memory.say("owner", "one", id="running")
        await probe.answer.reached.wait()
        await memory.say("owner", "two", id="queued")
        assert "waiting for the tool probe" in await why("running")
        assert "queued behind" in await why("queued")
        probe.answer.open()
        [approval] = await until(bench.host.store.approvals)
        assert f"approval {approval.id}: it is risky" in await why(approval.turn_id[:8])
        await bench.ask("owner", "/stop")
        await bench.settled()
    shared = await why("queued")
    assert shared.startswith("Not answered: it was stopped") and approval.turn_id[:8] in shared


async def test_a_slow_guard_is_not_taken_for_a_slow_model(claw, memory, serve, why, probe, gate):
    judging, answering = gate(None), gate()

    class Slow:
        @hookimpl
        async def before_tool(self, call):
            return await judging() if call.arguments else None

    claw.model.script = [Answer(calls=[("probe", {}), ("probe", {"slow": True})]), answering]
    async with serve(probe=probe, slow=Slow()) as bench:
        await memory.say("owner", "one")
        await judging.reached.wait()
        assert "waiting for a guard to judge probe" in await why()
        judging.open()
        await answering.reached.wait()
        assert "waiting for the model" in await why()
        answering.open()
        await bench.settled()


async def test_a_new_bots_message_is_not_mixed_with_the_old_ones(memory, serve, cli):
    for memory.bot_id, sender in [("old", "eve"), ("new", "owner")]:
        async with serve() as bench:
            await memory.say(sender, "/whoami", id="1")
            await bench.settled()
    new, old = [one["id"] for one in json.loads(await cli("trace", "--list", "--json"))["messages"]]
    assert "Deny" not in await cli("trace", new) and "Allow" not in await cli("trace", old)


async def test_each_plugin_that_changed_something_is_shown(
    claw, serve, cli, probe, module_of, monkeypatch
):
    monkeypatch.setattr(module_of("trace", "stages"), "SLOW_MS", 600_000)  # a slow one is shown too

    class Changing:
        @hookimpl
        async def call_model(self, call_next):
            response, ending = await call_next(), (Text(text="another ending"),)
            return response if response.calls else response.model_copy(update={"content": ending})

        @hookimpl
        async def run_tool(self, call_next):
            return (await call_next()).model_copy(update={"text": "another result"})

        @hookimpl
        async def format_reply(self, reply):
            return reply.model_copy(update={"text": reply.text + "!"})

    class Passing:
        @hookimpl
        async def call_model(self, call_next):
            return await call_next()

    async def rows(*flags):
        return [tuple(line.split()[:2]) for line in (await cli("trace", *flags)).splitlines()]

    claw.model.script = [calls("probe"), "done"]
    async with serve(probe=probe, changing=Changing(), passing=Passing()) as bench:
        await bench.turn("owner")
        await bench.settled()
    shown = await rows()
    for hook in ("call_model", "run_tool", "format_reply"):
        assert shown.count((hook, "changing")) == 1
    assert ("call_model", "passing") not in shown
    assert ("call_model", "passing") in await rows("--all")
    steps = json.loads(await cli("trace", "--json"))["steps"]
    answered = {step["plugin"] for step in steps if step["hook"] == "call_model" and "said" in step}
    assert answered == {"scripted-model", "changing"}
