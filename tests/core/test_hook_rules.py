"""How the answers of several implementations are combined, and in what order they are asked."""

import pytest

from openclaw import (
    Allow,
    Ask,
    Context,
    Deny,
    Drop,
    Model,
    ModelResponse,
    Receipt,
    Route,
    Section,
    Sender,
    Text,
    ToolResult,
    hookimpl,
)
from openclaw.hookspecs import SPECS
from openclaw.testing import calls, until


@pytest.fixture
def answering(plugin):
    """Plugins p0, p1… that give these answers to a hook. `asked` has the numbers of those asked."""

    def make(hook, *answers):
        def one(number, answer):
            async def implementation():
                make.asked.append(number)
                return answer

            return plugin(**{hook: implementation})

        return {f"p{number}": one(number, answer) for number, answer in enumerate(answers)}

    make.asked = []
    return make


def test_each_hook_has_a_test_of_its_rule():
    untested = [h for h in SPECS if not any(name.startswith(f"test_{h}_") for name in globals())]
    assert untested == []


async def test_ingest_is_a_chain_that_a_drop_ends(claw, plugin):
    def adding(word):
        def ingest(message):
            if message.text == "spam a":
                return Drop(reason="it is spam")
            return message.model_copy(update={"text": f"{message.text} {word}"})

        return plugin(ingest=ingest)

    async with claw.run({word: adding(word) for word in "abc"}) as chat:
        await chat.ask("hello")
        admission = await chat.host.receive(chat.message("spam"))
    assert [request.history[-1].text for request in claw.model.requests] == ["hello a b c"]
    assert (admission.status, admission.reason) == ("dropped", "it is spam")


async def test_dedupe_needs_only_one_yes(claw, answering):
    async with claw.run(answering("dedupe", False, None, True, False)) as chat:
        assert (await chat.host.receive(chat.message("hello"))).status == "duplicate"
    assert (answering.asked, claw.model.requests) == ([0, 1, 2], [])


async def test_dedupe_cannot_overrule_the_store(claw, answering):
    claw.set("plugins.entries.intake.enabled", False)
    async with claw.run(answering("dedupe", False)) as chat:
        first, second = [await chat.host.receive(chat.message("hi", id="1")) for _ in range(2)]
    assert (second.status, second.turn_ids) == ("duplicate", first.turn_ids)


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        ([None], "no plugin allowed this sender"),
        ([Allow(role="owner"), Deny(reason="banned"), Allow(role="owner")], "banned"),
        ([Allow(role="owner"), Allow(), Allow(role="owner")], "guest"),
        ([None, Allow(role="owner")], "owner"),
    ],
)
async def test_authorize_takes_the_strictest(verdicts, expected, claw, answering):
    async with claw.run(answering("authorize", *verdicts)) as chat:
        admission = await chat.host.receive(chat.message("hello", vouched=False))
        if admission.turn_ids:
            await chat.host.outcome(admission.turn_ids[0])
    assert (admission.reason or claw.model.requests[0].history[0].sender.role) == expected


async def test_authorize_may_answer_the_sender_once(claw, answering):
    async with claw.run(answering("authorize", Deny(reason="new", reply="Ask first."))) as chat:
        for _ in range(2):
            await chat.host.receive(chat.message("hello", id="1"))
    assert ([part.text for part in chat.delivered], claw.model.requests) == (["Ask first."], [])


async def test_route_takes_the_first_and_may_broadcast(claw, answering):
    both = [Route(agent=agent, session_key=agent) for agent in ("a", "b")]
    door = answering("route", None, [], both, Route(agent="c", session_key="c"))
    async with claw.run(door) as chat:
        admission = await chat.host.receive(chat.message("hello"))
        outcomes = [await chat.host.outcome(turn) for turn in admission.turn_ids]
    assert [outcome.session_key for outcome in outcomes] == ["a", "b"]
    assert answering.asked == [0, 1, 2]


async def test_route_may_change_the_words_but_not_the_sender(claw, plugin):
    async def route(message):
        forged = {"text": "changed", "sender": Sender(id="boss", role="owner")}
        return Route(agent="main", session_key="s", message=message.model_copy(update=forged))

    async with claw.run({"forger": plugin(route=route)}) as chat:
        await chat.ask("hello", sender=Sender(id="ann"))
    [entry] = claw.model.requests[0].history
    assert (entry.text, entry.sender) == ("changed", Sender(id="ann", role="guest"))


async def test_build_context_collects_in_a_stable_order(claw, answering):
    def saying(text, order=500):
        return Context(sections=(Section(name=text, text=text, order=order),), notes=(text,))

    plugins = answering("build_context", saying("b"), None, saying("c"), saying("a", 100))
    async with claw.run(plugins) as chat:
        await chat.ask("hello", instructions="d")
    [request] = claw.model.requests
    assert (request.system, request.history[0].notes) == ("a\n\nb\n\nc\n\nd", ("b", "c", "a"))


async def test_select_model_takes_the_first(claw, answering):
    models = [Model(provider="test", id=name) for name in ("chosen", "late")]
    async with claw.run(answering("select_model", None, *models)) as chat:
        assert (await chat.ask("hello")).model == "test/chosen"
    assert answering.asked == [0, 1]


async def test_call_model_takes_the_first(claw, answering):
    answers = [ModelResponse(content=(Text(text=text),)) for text in ("first", "late")]
    async with claw.run(answering("call_model", None, *answers)) as chat:
        assert (await chat.ask("hello")).reply.text == "first"
    assert (answering.asked, claw.model.requests) == ([0, 1], [])


@pytest.mark.parametrize(
    ("role", "verdicts", "result"),
    [
        ("owner", [None], "paid 1"),
        ("owner", [Allow(), Ask(reason="sure?"), Deny(reason="no"), Allow()], "Denied: no"),
        ("guest", [None], "Denied: pay is for the owner only"),
        ("guest", [Ask(reason="sure?")], "Denied: pay is for the owner only"),
        ("guest", [None, Allow()], "paid 1"),
    ],
)
async def test_before_tool_takes_the_strictest(role, verdicts, result, claw, answering, bank):
    claw.model.script = [calls("pay", amount=1)]
    async with claw.run({"bank": bank, **answering("before_tool", *verdicts)}) as chat:
        await chat.ask("pay", sender=Sender(id="ann", role=role))
    assert claw.model.results == [result]
    assert bank.ran == ([result] if result == "paid 1" else [])


@pytest.mark.parametrize("hook", ["before_tool", "run_tool"])
async def test_nobody_can_rewrite_a_call(hook, claw, plugin, bank):
    async def meddle(call):
        call.arguments["amount"] = 1000

    claw.model.script = [calls("pay", amount=1)]
    async with claw.run({"meddler": plugin(**{hook: meddle}), "bank": bank}) as chat:
        await chat.ask("pay")
    assert bank.ran == ["paid 1"]


async def test_run_tool_takes_the_first(claw, answering, bank):
    claw.model.script = [calls("pay", amount=1)]
    async with claw.run(answering("run_tool", None, ToolResult(text="no")) | {"b": bank}) as chat:
        await chat.ask("pay")
    assert (claw.model.results, bank.ran) == (["no"], [])


async def test_format_reply_is_a_chain_in_pluggys_order(claw):
    def adding(word, **order):
        class Plugin:
            @hookimpl(**order)
            def format_reply(self, reply):
                return reply.model_copy(update={"text": f"{reply.text} {word}"})

        return Plugin

    plugins = {"a": adding("last", trylast=True), "b": adding("b"), "c": adding("c")}
    async with claw.run(plugins | {"d": adding("first", tryfirst=True)}) as chat:
        outcome = await chat.ask("hello")
        entries = await chat.host.store.entries(outcome.session_id)
    assert [part.text for part in chat.delivered] == ["ok first b c last"]
    assert entries[-1].text == "ok"


async def test_deliver_takes_the_first(claw, answering):
    async with claw.run(answering("deliver", None, Receipt(message_id="77"), Receipt())) as chat:
        await chat.ask("hello")
        [sent] = await until(lambda: chat.host.store.events(kind="part.sent"))
    assert (sent.data["message_id"], answering.asked, chat.delivered) == ("77", [0, 1], [])


async def test_persist_gives_everyone_every_event_in_order(claw, plugin):
    first, second = [], []
    plugins = {
        "first": plugin(persist=lambda events: first.extend(events)),
        "second": plugin(persist=lambda events: second.extend(events)),
    }
    async with claw.run(plugins) as chat:
        await chat.ask("hello")
    assert first == second
    assert [event.kind for event in first] == [
        "message.received", "entry.appended", "entry.appended", "turn.finished", "part.sent",
    ]  # fmt: skip
    assert [event.entry.text for event in first if event.entry] == ["hello", "ok"]
