"""`@tool`, and the checks that every call passes."""

from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from openclaw import (
    Context,
    Deny,
    Image,
    ModelResponse,
    OpenClawError,
    ToolCall,
    ToolFilter,
    ToolResult,
    tool,
)
from openclaw.testing import Answer, calls, until
from openclaw.toolcall import MAX_RESULT_CHARS


class Stop(BaseModel):
    title: str
    nights: int = 1


class Travel:
    @tool(aliases=("reserve",), group="travel")
    def book(
        self,
        turn,
        stops: list[Stop],
        seats: Annotated[int, "How many", Field(ge=1)] = 1,
        json: Literal["a", "b"] | None = None,
        emit: bool = False,
    ):
        """Book
        a trip."""
        return {"for": turn.sender.id, "last": stops[-1].title, "seats": seats, "emit": emit}


def at_once(name, *arguments):
    return Answer(calls=[(name, one) for one in arguments])


async def test_a_function_is_offered_with_a_plain_schema_and_gets_typed_arguments(claw):
    claw.model.script = [calls("reserve", stops=[{"title": "Köln"}], seats=None)]
    async with claw.run({"travel": Travel}) as chat:
        await chat.ask("book")
    [offered] = claw.model.requests[0].tools
    assert (offered.name, offered.description, offered.plugin) == ("book", "Book a trip.", "travel")
    stop = {"title": {"type": "string"}, "nights": {"type": "integer", "default": 1}}
    stop = {"type": "object", "properties": stop, "required": ["title"]}
    assert offered.parameters == {
        "type": "object",
        "additionalProperties": False,
        "required": ["stops"],
        "properties": {
            "stops": {"type": "array", "items": stop},
            "seats": {"type": "integer", "description": "How many", "minimum": 1, "default": 1},
            "json": {"type": "string", "enum": ["a", "b"]},
            "emit": {"type": "boolean", "default": False},
        },
    }
    assert claw.model.results == ['{"for": "owner", "last": "Köln", "seats": 1, "emit": false}']


async def test_postponed_annotations(claw):
    source = '''
        from __future__ import annotations
        from typing import TYPE_CHECKING, Annotated
        from pydantic import BaseModel
        from openclaw import tool

        if TYPE_CHECKING:
            from openclaw import Turn

        class Point(BaseModel):
            x: int

        @tool
        async def shift(turn: Turn, point: Point, by: Annotated[int | None, "Steps"] = None) -> int:
            """Move a point."""
            return point.x + by
    '''
    claw.extension("geometry", source)
    claw.model.script = [calls("shift", point={"x": 2}, by=3)]
    async with claw.run() as chat:
        await chat.ask("shift")
    properties = claw.model.requests[0].tools[0].parameters["properties"]
    assert properties["by"] == {"type": "integer", "description": "Steps"}
    assert claw.model.results == ["5"]


async def test_a_function_that_cannot_be_a_tool_is_explained(claw):
    faults = {
        "def f(a: int): pass": "tool f needs a docstring",
        "def f(a): 'Do.'": "parameter a of tool f needs a type",
        "def f(**a: int): 'Do.'": "tool f must take each argument by its name",
        "def f(a: int, /): 'Do.'": "tool f must take each argument by its name",
    }
    for number, source in enumerate(faults):
        claw.extension(f"p{number}", f"from openclaw import tool\n@tool\n{source}")
    async with claw.run() as chat:
        assert chat.host.plugin_errors == {f"p{n}": why for n, why in enumerate(faults.values())}


async def test_bad_arguments_name_the_field_and_reach_no_guard(claw, plugin):
    judged = []
    faults = {
        "'stops' is a required property": {},
        "seats: 'two' is not of type 'integer'": {"stops": [], "seats": "two"},
        "seats: 0 is less than the minimum of 1": {"stops": [], "seats": 0},
        "stops[1].nights: 'x' is not": {"stops": [{"title": ""}, {"title": "", "nights": "x"}]},
        "'pets' was unexpected": {"stops": [], "pets": 1},
    }
    claw.model.script = [at_once("book", *faults.values())]
    guard = plugin(before_tool=lambda call: judged.append(call))
    async with claw.run({"travel": Travel, "guard": guard}) as chat:
        await chat.ask("book")
    for fault, result in zip(faults, claw.model.results, strict=True):
        assert fault in result and result.endswith("Its parameters: stops, seats, json, emit.")
    assert judged == []


async def test_an_unknown_tool_and_a_cut_off_call_are_not_run(claw, bank):
    cut = ToolCall(id="1", name="pay", malformed='{"amount": 1')
    claw.model.script = [ModelResponse(content=(cut,)), calls("payy", amount=1)]
    async with claw.run({"bank": bank}) as chat:
        await chat.ask("pay")
    assert bank.ran == [] and "not a whole JSON object" in claw.model.results[0]
    assert claw.model.results[1] == 'There is no tool "payy". Did you mean "pay"?'


async def test_a_guard_judges_the_real_name_and_the_prepared_arguments(claw, plugin):
    class Shell:
        @tool(aliases=("sh",), prepare=lambda given: {"command": given["cmd"]})
        def shell(self, command: str):
            """Run."""

    guard = plugin(before_tool=lambda call: Deny(reason=f"{call.name} {call.arguments}"))
    claw.model.script = [at_once("sh", {"cmd": "ls"}, {})]
    async with claw.run({"shell": Shell, "guard": guard}) as chat:
        await chat.ask("run")
    assert claw.model.results == [
        "Denied: shell {'command': 'ls'}",
        "The arguments for shell could not be checked: KeyError: 'cmd'",
    ]


async def test_a_withheld_tool_is_neither_offered_nor_run_by_any_name(claw, plugin, bank):
    rules = Context(filters=(ToolFilter(reason="stay home", deny=("GROUP:travel",)),))
    claw.model.script = [calls("book", stops=[]), calls("reserve", stops=[])]
    plugins = {"travel": Travel, "bank": bank, "rules": plugin(build_context=lambda: rules)}
    async with claw.run(plugins) as chat:
        await chat.ask("book")
    assert [offered.name for offered in claw.model.requests[0].tools] == ["balance", "pay"]
    assert claw.model.results == ["Denied: stay home"] * 2


async def test_results_are_made_fit_for_the_model(claw):
    claw.env["SHOP_API_KEY"] = "hunter2-hunter2"
    picture = Image(media_type="image/png", data="AAAA")
    results = [None, "key hunter2-hunter2 \ud83d", ToolResult(images=(picture,)), "x" * 10**6]

    class Odd:
        @tool
        async def give(self, number: int):
            """Give."""
            if number == len(results):
                raise OpenClawError("There is no more.")
            return results[number]

    claw.model.script = [at_once("give", *({"number": n} for n in range(5)))]
    async with claw.run({"odd": Odd}) as chat:
        await chat.ask("give")
    done, secret, shown, long, error = claw.model.requests[-1].history[2:]
    assert (done.text, secret.text, shown.content[-1]) == ("Done.", "key [redacted] ?", picture)
    assert long.text[MAX_RESULT_CHARS:] == "\n[cut: the result had 1000000 characters]"
    assert (error.text, error.is_error) == ("There is no more.", True)


@pytest.mark.parametrize("timeout", [100, 100_000])
async def test_a_tools_own_timeout_replaces_the_hooks(timeout, claw, bank, clock):
    class Slow:
        @tool(timeout=timeout)
        async def wait(self):
            """Wait."""
            return await bank.balance()

    bank.stuck, claw.model.script = True, [calls("wait")]
    async with claw.run({"slow": Slow}) as chat:
        turn = await chat.say("wait")
        await until(lambda: bank.ran)
        clock.jump(timeout)
        assert (await chat.host.outcome(turn)).status == "answered"
    assert f"no answer in {timeout} s" in claw.model.results[0]


async def test_a_call_before_the_tools_are_known_is_refused(claw, plugin, bank, caplog):
    async def build_context(turn, host):
        await host.call_tool(turn, ToolCall(id="1", name="balance"))

    async with claw.run({"eager": plugin(build_context=build_context), "bank": bank}) as chat:
        assert (await chat.ask("hello")).status == "answered"
    assert bank.ran == [] and "eager: build_context cannot call a tool" in caplog.text
