"""Fallbacks, retries and streamed text."""

import pytest
import trio

from openclaw import Delta, Model, ModelError, ModelResponse, OpenClawError, Text, Thinking
from openclaw.testing import until


@pytest.fixture
def tried(claw):
    claw.model.models = [Model(provider="test", id=name) for name in "ab"]
    return lambda: "".join(request.model.id for request in claw.model.requests)


def failure(kind, **more):
    return ModelError(f"it is {kind}", kind=kind, **more)


async def answer(claw, clock, step=0.2):
    async with claw.run() as chat:
        await chat.say("hello")
        [part] = await clock.hurry(lambda: chat.delivered, step)
    return part.text


async def test_the_whole_chain_is_tried_before_any_retry(claw, tried, clock):
    claw.model.script = [failure("unavailable"), failure("auth"), failure("rate_limit"), "at last"]
    assert (await answer(claw, clock), tried()) == ("at last", "abaa")


@pytest.mark.parametrize(
    ("error", "attempts"),
    [
        (failure("unavailable"), "ababab"),
        (failure("billing"), "ab"),
        (failure("rate_limit", retry_after=3600), "ab"),
    ],
)
async def test_when_all_fail_each_cause_is_named(error, attempts, claw, tried, clock):
    claw.model.otherwise = error
    assert await answer(claw, clock) == f"test/a: {error}. test/b: {error}."
    assert tried() == attempts


async def test_retry_after_is_waited_for(claw, tried, clock):
    times = []

    def at(step):
        return lambda request: times.append(trio.current_time()) or step

    claw.model.script = [at(failure("rate_limit", retry_after=40)), failure("auth"), at("now")]
    assert (await answer(claw, clock, 1), tried()) == ("now", "aba")
    assert times[1] - times[0] >= 40


@pytest.mark.parametrize(
    ("response", "attempts", "cause"),
    [
        (ModelResponse(content=(Thinking(text="hm"), Text(text=" \n"))), "abab", "empty answer"),
        (ModelResponse(stop_reason="length"), "ab", "Raise maxTokens"),
        (ModelResponse(stop_reason="filtered"), "ab", "refused to answer"),
    ],
)
async def test_an_empty_answer_is_never_silence(response, attempts, cause, claw, tried, clock):
    claw.model.otherwise = response
    assert cause in await answer(claw, clock)
    assert tried() == attempts


async def test_any_other_error_ends_the_turn_with_its_message(claw, tried, clock):
    claw.model.script = [OpenClawError("The budget is spent.")]
    assert (await answer(claw, clock), tried()) == ("The budget is spent.", "a")


@pytest.fixture
def stream(claw, plugin, clock):
    """What a watcher is shown while the model says these pieces, and the reply."""

    async def watch(pieces, **plugins):
        async def call_model(emit):
            for piece in pieces:
                clock.jump(0.1)
                await emit(Delta(text=piece) if isinstance(piece, str) else piece)
            text = "".join(piece for piece in pieces if isinstance(piece, str))
            return ModelResponse(content=(Text(text=text),))

        heard = []
        async with claw.run({"streamer": plugin(call_model=call_model), **plugins}) as chat:
            with chat.host.watch(heard.append), chat.host.watch(lambda news: 1 / 0):
                outcome = await chat.ask("hello")
                await until(lambda: heard[-1].kind == "finished")
        assert heard[0].kind == "started"
        return [news.text for news in heard[1:-1]], outcome.reply.text

    return watch


def censor(reply):
    return reply.model_copy(update={"text": reply.text.replace("Bob", "B.")})


async def test_text_is_streamed_through_filters_that_take_partial(stream, plugin, clock):
    safe = plugin(format_reply=lambda reply, partial: censor(reply))
    assert await stream(["Hi Bob", "!"], safe=safe) == (["Hi B.", "Hi B.!"], "Hi B.!")


async def test_nothing_is_streamed_while_one_filter_does_not(stream, plugin, clock):
    filters = {
        "safe": plugin(format_reply=lambda partial: None),
        "old": plugin(format_reply=censor),
    }
    pieces = [Delta(kind="thinking", text="Bob"), "Hi Bob", "!"]
    assert await stream(pieces, **filters) == ([], "Hi B.!")


async def test_streaming_ends_when_a_filter_fails_on_unfinished_text(stream, plugin, clock):
    fragile = plugin(format_reply=lambda reply, partial: 1 / 0 if partial else censor(reply))
    assert await stream(["Hi Bob", "!"], fragile=fragile) == ([], "Hi B.!")


async def test_a_secret_is_not_streamed_piece_by_piece(claw, stream, clock):
    claw.env["SHOP_API_KEY"] = "hunter2-hunter2"
    shown, reply = await stream(["It is ", "hunter2-", "hunter", "2."])
    assert (shown, reply) == (["It is ", "It is [redacted]."], "It is [redacted].")


async def test_a_failed_attempts_text_is_taken_back(claw, tried, plugin):
    async def call_model(request, emit):
        if request.model.id == "a":
            await emit(Delta(text="Half a"))
            raise failure("unavailable")

    heard = []
    async with claw.run({"flaky": plugin(call_model=call_model)}) as chat:
        with chat.host.watch(heard.append):
            outcome = await chat.ask("hello")
        await until(lambda: chat.delivered)
        entries = await chat.host.store.entries(outcome.session_id)
    assert [(n.kind, n.text) for n in heard[1:3]] == [
        ("text", "Half a"),
        ("retry", "test/a: it is unavailable"),
    ]
    assert not any("Half" in news.text for news in heard[3:])
    assert ([entry.text for entry in entries], outcome.model) == (["hello", "ok"], "test/b")
