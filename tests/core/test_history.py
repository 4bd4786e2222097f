"""What a model is shown."""

import itertools

from openclaw import Entry, ModelRequest, ModelResponse, Text, ToolCall
from openclaw.history import NO_RESULT
from openclaw.testing import calls


def calling(*ids):
    return tuple(ToolCall(id=name, name="pay", arguments={"amount": 1}) for name in ids)


def result(call_id, text):
    return Entry(role="tool", call_id=call_id, tool="pay", content=(Text(text=text),))


async def test_a_broken_history_is_shown_paired_and_none_of_it_is_run(claw, bank):
    entries = [
        result("stray", "no call"),
        Entry(role="assistant", content=calling("a", "a", "")),
        result("a", "first"),
        Entry(role="user", content=(Text(text="between"),)),
        result("a", "second"),
        result("a", "one too many"),
        Entry(role="assistant", content=calling("a")),
    ]
    async with claw.run({"bank": bank}) as chat:
        await chat.host.store.create_session("chat", "main", entries)
        await chat.ask("hello")
    history = claw.model.requests[0].history
    texts = ["", "first", "second", NO_RESULT, "between", "", NO_RESULT, "hello"]
    assert ([entry.text for entry in history], bank.ran) == (texts, [])
    ids = [call.id for entry in history for call in entry.calls]
    assert ids == [entry.call_id for entry in history if entry.role == "tool"]
    assert len(set(ids) - {""}) == 4


async def test_calls_with_one_id_all_run_and_each_request_begins_with_the_last(claw, bank):
    steps = [ModelResponse(content=calling("0", "0")), ModelResponse(content=calling("0", ""))]
    claw.model.script = [*steps, "Paid.", steps[0]]
    async with claw.run({"bank": bank}) as chat:
        await chat.ask("pay")
        await chat.ask("again")
    assert claw.model.results == bank.ran == ["paid 1"] * 6
    for earlier, later in itertools.pairwise(request.history for request in claw.model.requests):
        assert later[: len(earlier)] == earlier


async def test_a_summary_replaces_what_it_covers_from_then_on(claw, bank, plugin):
    async def call_model(turn, request, call_next, host):
        if request.purpose == "turn" and request.history[-1].text == "third":
            asked = ModelRequest(model=request.model, history=request.history, purpose="summary")
            summary = await host.call_model(turn, asked)
            covered = request.history[-2].number
            await host.append(
                turn, [Entry(role="summary", content=summary.content, replaces=covered)]
            )
            request = request.model_copy(update={"history": await host.history(turn)})
        return await call_next(request=request)

    claw.model.script = ["1", "2", "So far: 1, 2", calls("balance"), "3", "4"]
    async with claw.run({"bank": bank, "compaction": plugin(call_model=call_model)}) as chat:
        for text in ("first", "second", "third", "fourth"):
            outcome = await chat.ask(text)
        stored = await chat.host.store.entries(outcome.session_id)
    whole = ["So far: 1, 2", "third", "", "looked", "3", "fourth"]
    shown = [[entry.text for entry in request.history] for request in claw.model.requests[3:]]
    assert shown == [whole[:2], whole[:4], whole]
    assert [entry.text for entry in stored[:4]] == ["first", "1", "second", "2"]
    assert [part.text for part in chat.delivered] == ["1", "2", "3", "4"]
