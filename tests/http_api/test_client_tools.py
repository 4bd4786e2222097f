import json

import openai
import pytest

from openclaw import Model, ModelResponse, ToolCall, hookimpl
from openclaw.testing import Answer, calls

WEATHER = {
    "name": "weather",
    "description": "Today's weather.",
    "parameters": {"type": "object", "properties": {"city": {"type": "string"}}},
}
CHAT_TOOLS = [{"type": "function", "function": WEATHER}]
RESPONSES_TOOLS = [{"type": "function", **WEATHER}]
BOTH_CITIES = [("weather", {"city": "Oslo"}), ("weather", {"city": "Lima"})]


def result(call, text):
    return {"role": "tool", "tool_call_id": call.id, "content": text}


@pytest.mark.parametrize("session", [{}, {"user": "ada"}])
async def test_chat_hands_calls_over_and_takes_their_results(model_server, serve, session):
    model_server.script = [Answer("Looking.", BOTH_CITIES), "Take a coat."]
    async with serve(scripted=False) as api:
        first = await api.chat("Coat?", tools=CHAT_TOOLS, **session)
        message = first.choices[0].message
        oslo, lima = message.tool_calls
        results = result(lima, "warm"), result(oslo, "cold")
        second = await api.chat("Coat?", message, *results, tools=CHAT_TOOLS, **session)
    assert (first.choices[0].finish_reason, message.content) == ("tool_calls", "Looking.")
    assert json.loads(oslo.function.arguments) == {"city": "Oslo"}
    assert first.usage.total_tokens == 12
    assert second.choices[0].message.content == "Take a coat."
    sent = model_server.requests[-1].json
    assert [m["role"] for m in sent["messages"][1:]] == ["user", "assistant", "tool", "tool"]
    assert model_server.results == ["cold", "warm"]
    assert {"type": "function", "function": WEATHER} in sent["tools"]


async def test_chat_streams_calls(claw, serve):
    claw.model.script = [Answer("Looking it up.", BOTH_CITIES)]
    asked = {"model": "openclaw", "messages": [{"role": "user", "content": "Coat?"}]}
    tools = [{"type": "function", "function": WEATHER | {"strict": True}}]
    async with serve() as api, api.client.chat.completions.stream(**asked, tools=tools) as stream:
        [choice] = (await stream.get_final_completion()).choices
    assert (choice.finish_reason, choice.message.content) == ("tool_calls", "Looking it up.")
    made = [
        (call.function.name, call.function.parsed_arguments) for call in choice.message.tool_calls
    ]
    assert made == BOTH_CITIES


@pytest.mark.parametrize("stored", [True, False])
async def test_responses_hands_calls_over_and_takes_their_results(claw, serve, seen, stored):
    claw.model.script = [calls("weather", city="Oslo"), "Take a coat."]
    asked = {"model": "openclaw", "input": "Coat?", "tools": RESPONSES_TOOLS}
    async with serve() as api:
        async with api.client.responses.stream(**asked) as stream:
            first = await stream.get_final_response()
        [call] = first.output
        output = {"type": "function_call_output", "call_id": call.call_id, "output": "cold"}
        resent = [{"role": "user", "content": "Coat?"}, call.to_dict(), output]
        again = (
            {"input": [output], "previous_response_id": first.id} if stored else {"input": resent}
        )
        second = await api.respond(**asked | again)
        assert seen() == [("user", "Coat?"), ("assistant", ""), ("tool", "cold")]
        await api.respond("Thanks.", previous_response_id=second.id)
    assert (call.name, call.arguments) == ("weather", '{"city": "Oslo"}')
    assert second.output_text == "Take a coat."
    assert seen()[2:] == [("tool", "cold"), ("assistant", "Take a coat."), ("user", "Thanks.")]


async def test_the_agents_own_calls_run_before_the_clients_are_handed_over(
    claw, serve, chores, seen
):
    claw.model.script = [Answer(calls=[("weather", {"city": "Oslo"}), ("count", {})])]
    async with serve(chores) as api:
        [call] = (await api.chat("Go", tools=CHAT_TOOLS, user="ada")).choices[0].message.tool_calls
        assert (call.function.name, chores.runs, len(claw.model.requests)) == ("weather", 1, 1)
        await api.chat(result(call, "cold"), tools=CHAT_TOOLS, user="ada")
    assert [text for role, text in seen() if role == "tool"] == ["run 1", "cold"]


async def test_a_clients_tool_hides_the_agents_of_the_same_name(claw, serve, chores):
    claw.model.script = [calls("count")]
    async with serve(chores) as api:
        answer = await api.chat("Go", tools=[{"type": "function", "function": {"name": "count"}}])
    assert answer.choices[0].message.tool_calls[0].function.name == "count" and chores.runs == 0
    assert [tool.name for tool in claw.model.requests[0].tools].count("count") == 1


async def test_calls_get_ids_and_words_beside_them_are_filtered(claw, serve):
    class Hiding:
        @hookimpl
        async def format_reply(self, reply):
            return reply.model_copy(update={"text": reply.text.replace("hunter2", "***")})

    nameless = ToolCall(id="", name="weather", malformed='{"city": "Os')
    claw.model.script = [
        ModelResponse(content=(nameless, nameless)),
        Answer("hunter2", BOTH_CITIES),
    ]
    async with serve(Hiding()) as api:
        one, two = (await api.chat("Go", tools=CHAT_TOOLS)).choices[0].message.tool_calls
        [choice] = (await api.chat("Go", tools=CHAT_TOOLS, parallel_tool_calls=False)).choices
    assert one.id and two.id != one.id and one.function.arguments == '{"city": "Os'
    assert (choice.message.content, len(choice.message.tool_calls)) == ("***", 1)


async def test_tool_choice_narrows_what_is_offered(claw, serve):
    tools = [*CHAT_TOOLS, {"type": "function", "function": {"name": "tides"}}]
    named = {"type": "function", "function": {"name": "tides"}}
    async with serve() as api:
        for choice in ("auto", "none", named):
            await api.chat("Go", tools=tools, tool_choice=choice)
    offered = [{t.name for t in r.tools} & {"weather", "tides"} for r in claw.model.requests]
    assert offered == [{"weather", "tides"}, set(), {"tides"}]
    assert "a call to the tool tides" in claw.model.requests[-1].system


async def test_a_small_model_is_shown_all_of_the_clients_tools(claw, serve):
    claw.model.models = [Model(provider="scripted", id="small", context_window=8192)]
    names = {f"tool{number}" for number in range(20)}
    async with serve() as api:
        await api.respond("Go", tools=[{"type": "function", "name": name} for name in names])
    assert names <= {tool.name for tool in claw.model.requests[-1].tools}


async def test_a_session_goes_on_when_no_result_ever_comes(claw, serve, seen):
    claw.model.script = [calls("weather", city="Oslo")]
    async with serve() as api:
        [call] = (await api.chat("Go", tools=CHAT_TOOLS, user="ada")).choices[0].message.tool_calls
        await api.chat("Never mind.", user="ada")
        with pytest.raises(openai.BadRequestError, match="answers no call"):
            await api.chat(result(call, "too late"), user="ada")
    assert [role for role, _ in seen()] == ["user", "assistant", "tool", "user"]
