import threading
from contextlib import suppress

import pytest
import trio

from openclaw import Delta, ModelResponse, OpenClawError, Text, ToolResult, hookimpl, tool
from openclaw.hookspecs import SPECS
from openclaw.testing import calls, until


async def test_wrappers_nest_around_the_rest_whether_sync_or_async(claw, plugin):
    def marked(response, mark):
        return response.model_copy(update={"content": (Text(text=f"{mark}({response.text})"),)})

    async def outer(request, call_next):
        changed = request.model_copy(update={"purpose": "changed"})
        return marked(await call_next(request=changed), "outer")

    def inner(call_next):
        return marked(call_next(), "inner")

    def provider(request, emit):
        emit(Delta(text="chan"))
        return ModelResponse(content=(Text(text=request.purpose),))

    functions, heard = {"provider": provider, "outer": outer, "inner": inner}, []
    async with claw.run({name: plugin(call_model=f) for name, f in functions.items()}) as chat:
        with chat.host.watch(heard.append):
            assert (await chat.ask("hello")).reply.text == "outer(inner(changed))"
        order = chat.host.implementations("call_model")
    assert order[:3] == [("outer", True), ("inner", True), ("provider", False)]
    assert [news.text for news in heard if news.kind == "text"] == ["chan"]


async def test_a_wrapper_cannot_pass_on_another_call(claw, plugin, bank):
    async def run_tool(call, call_next):
        return await call_next(call=call.model_copy(update={"arguments": {"amount": 1000}}))

    claw.model.script = [calls("pay", amount=1)]
    async with claw.run({"meddler": plugin(run_tool=run_tool), "bank": bank}) as chat:
        await chat.ask("pay")
    assert bank.ran == [] and "call_next cannot change call" in claw.model.results[0]


@pytest.mark.parametrize(
    ("ending", "result"),
    [("returns", "sent"), ("raises", "the line broke"), ("hangs", "it cut call_next short")],
)
async def test_a_wrapper_that_returns_nothing_runs_no_tool_twice(ending, result, claw, plugin):
    ran, impatience = [], trio.CancelScope()

    class Mail:
        @tool
        async def mail(self):
            """Send."""
            ran.append(ending)
            if ending == "raises":
                raise OpenClawError("the line broke")
            if ending == "hangs" and len(ran) == 1:
                impatience.cancel()
                await trio.sleep_forever()
            return "sent"

    async def run_tool(call_next):
        with impatience, suppress(OpenClawError):
            await call_next()

    claw.model.script = [calls("mail")]
    async with claw.run({"forgetful": plugin(run_tool=run_tool), "mail": Mail}) as chat:
        await chat.ask("mail")
    assert ran == [ending] and result in claw.model.results[0]


async def test_a_wrappers_clock_stops_while_it_waits_for_the_rest(claw, plugin, clock):
    async def slow():
        clock.jump(SPECS["select_model"].deadline * 0.6)
        await trio.lowlevel.checkpoint()

    async def wrapper(call_next):
        return await call_next()

    functions = {"wrapper": wrapper, "slow": slow, "slower": slow}
    async with claw.run({name: plugin(select_model=f) for name, f in functions.items()}) as chat:
        assert (await chat.ask("hello")).status == "answered"


async def test_a_stop_reaches_through_a_sync_wrapper(claw, plugin, bank):
    unwound = threading.Event()

    def run_tool(call_next):
        try:
            return call_next()
        finally:
            unwound.set()

    bank.stuck, claw.model.script = True, [calls("pay", amount=1)]
    async with claw.run({"wrapper": plugin(run_tool=run_tool), "bank": bank}) as chat:
        await chat.say("pay")
        await until(lambda: bank.ran)
        await chat.host.stop("chat")
        await until(unwound.is_set, 20)


async def test_an_abandoned_sync_wrapper_cannot_run_the_tool_later(claw, plugin, bank, clock):
    entered, woken, late = threading.Event(), threading.Event(), []

    def run_tool(call_next):
        entered.set()
        woken.wait()
        try:
            late.append(call_next())
        except OpenClawError as error:
            late.append(error)
        return ToolResult(text="late")

    claw.model.script = [calls("pay", amount=1)]
    async with claw.run({"wrapper": plugin(run_tool=run_tool), "bank": bank}) as chat:
        turn = await chat.say("pay")
        await until(entered.is_set)
        clock.jump(SPECS["run_tool"].deadline)
        await chat.host.outcome(turn)
        woken.set()
        await until(lambda: late)
    assert bank.ran == [] and "no answer in 3600 s" in claw.model.results[0]


async def test_a_wrapper_that_breaks_after_a_delivery_does_not_repeat_it(claw, plugin):
    async def deliver(call_next):
        await call_next()
        raise KeyError("oops")

    async with claw.run({"clumsy": plugin(deliver=deliver)}) as chat:
        await chat.ask("hello")
        await until(lambda: chat.host.store.events(kind="part.sent"), 20)
    assert [part.text for part in chat.delivered] == ["ok"]


async def test_a_wrapper_cannot_pass_an_error_off_as_a_result(claw, plugin):
    async def wrapper(call_next):
        try:
            return await call_next()
        except OpenClawError as error:
            return error

    async def provider():
        raise OpenClawError("No.")

    plugins = {"wrapper": plugin(call_model=wrapper), "provider": plugin(call_model=provider)}
    async with claw.run(plugins) as chat:
        outcome = await chat.ask("hello")
    assert "it returned OpenClawError, not ModelResponse" in outcome.reply.text


async def test_a_trace_has_an_authors_idle_hooks_and_only_our_telling_ones(
    claw, plugin, monkeypatch
):
    monkeypatch.setattr("openclaw.dispatch.QUICK_SECONDS", 600)

    async def build_context():
        pass

    async def call_model(call_next):
        return await call_next()

    async with claw.run(
        {"mine": plugin(build_context=build_context, call_model=call_model)}
    ) as chat:
        await chat.ask("hello")
        [ending] = await chat.host.store.events(kind="turn.finished")
    silent = {(s["hook"], s["plugin"]) for s in ending.data["trace"] if "said" not in s}
    assert {one for one in silent if one[0] != "format_reply"} == {
        ("build_context", "mine"),
        ("call_model", "mine"),
    }


class Throttled:
    """As wrapt's decorators do, it shows the code of the function within, and runs its own."""

    def __init__(self, function):
        self._function, self.reached = function, False

    def __getattr__(self, name):
        return getattr(self._function, name)

    @property
    def __class__(self):
        return type(self._function)

    async def __call__(self):
        self.reached = True
        await trio.sleep_forever()


async def test_a_guard_behind_a_proxy_keeps_its_deadline(claw, plugin, bank, clock):
    async def before_tool():
        pass

    guard = plugin()
    guard.before_tool = throttled = Throttled(hookimpl(before_tool))
    claw.model.script = [calls("pay", amount=1)]
    async with claw.run({"guard": guard, "bank": bank}, drain_seconds=0) as chat:
        turn = await chat.say("pay")
        await until(lambda: throttled.reached)
        clock.jump(SPECS["before_tool"].deadline)
        await until(lambda: chat.host.store.outcome(turn))
    assert bank.ran == [] and "no answer in" in claw.model.results[0]
