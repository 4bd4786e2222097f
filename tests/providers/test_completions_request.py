import json

import pytest

from openclaw import Entry, Image, Model, ModelRequest, Section, Text, Thinking, Tool, ToolCall
from openclaw.kit.completions import WireOptions, build_body

PICTURE = Image(media_type="image/png", data="aGk=")
PICTURE_PART = {"type": "image_url", "image_url": {"url": "data:image/png;base64,aGk="}}
TOOL = Tool(name="look", description="Look.", parameters={"type": "object"})


def user(*content, **fields):
    blocks = [Text(text=block) if isinstance(block, str) else block for block in content]
    return Entry(**{"role": "user", "content": blocks} | fields)


def assistant(*content, model="p/m"):
    return user(*content, role="assistant", model=model)


def result(call_id, *content):
    return user(*content, role="tool", call_id=call_id, tool="look")


def body(*history, options=None, **facts):
    request = ModelRequest(
        model=Model(**{"provider": "p", "id": "m"} | facts),
        sections=(Section(name="rules", text="Be kind."),),
        history=history,
        tools=(TOOL,),
    )
    return build_body(request, options)


TWO_CALLS = assistant(ToolCall(id="a", name="look"), ToolCall(id="b", name="look"))


def test_a_summary_is_marked_and_notes_come_before_the_words():
    sent = body(user("We met.", role="summary"), user("Hi", notes=("Time: noon",)))["messages"]
    assert sent == [
        {"role": "system", "content": "Be kind."},
        {"role": "user", "content": "[Summary of the conversation so far]\n\nWe met."},
        {"role": "user", "content": "Time: noon\n\nHi"},
    ]


def test_each_request_begins_with_the_one_before():
    steps = [
        [user("Hi", PICTURE, notes=("Time: noon",))],
        [TWO_CALLS, result("a", PICTURE), result("b", "text")],
        [assistant(Thinking(text="Hm", signature="reasoning_content"), "Done"), user("More")],
        [assistant("Yes"), user("Bye")],
    ]
    history, before = [], ""
    for step in steps:
        history += step
        sent = json.dumps(body(*history))
        assert sent.startswith(before)
        before = sent.removesuffix("]}")


def test_images_of_results_follow_all_the_results():
    sent = body(user("Hi"), TWO_CALLS, result("a", PICTURE), result("b"))["messages"][3:]
    assert [message["role"] for message in sent] == ["tool", "tool", "user"]
    assert sent[1]["content"] == "(empty)"
    assert sent[2]["content"][-1] == PICTURE_PART


def test_a_text_only_model_gets_a_placeholder():
    sent = body(user(PICTURE), TWO_CALLS, result("a", PICTURE), result("b"), images=False)
    assert "aGk=" not in json.dumps(sent)
    assert json.dumps(sent).count("An image was left out") == 2


def test_reasoning_goes_back_only_to_the_model_that_made_it():
    thoughts = Thinking(text="Hm", signature="SIG"), Thinking(signature="HID", redacted=True)
    history = user("Hi"), assistant(*thoughts, ToolCall(id="a", name="look", signature="CALL"))
    litellm = WireOptions(reader="litellm")
    same = body(*history, options=litellm)["messages"][2]
    assert same["thinking_blocks"] == [
        {"type": "thinking", "thinking": "Hm", "signature": "SIG"},
        {"type": "redacted_thinking", "data": "HID"},
    ]
    assert same["tool_calls"][0]["provider_specific_fields"] == {"thought_signature": "CALL"}
    direct = body(*history)["messages"][2]["tool_calls"][0]
    assert direct["extra_content"] == {"google": {"thought_signature": "CALL"}}
    other = json.dumps(body(*history, options=litellm, id="other"))
    assert not [word for word in ("Hm", "SIG", "HID", "CALL") if word in other]


@pytest.mark.parametrize(("model_id", "longest"), [("m", 40), ("mistral-large", 9)])
def test_calls_that_a_server_would_refuse_are_respelled_in_pairs(model_id, longest):
    odd = "call|" + "x" * 60
    call = ToolCall(id=odd, name="look here!", malformed='{"at": ')
    _, _, asked, answered = body(user("Hi"), assistant(call), result(odd), id=model_id)["messages"]
    [sent] = asked["tool_calls"]
    assert sent["id"] == answered["tool_call_id"]
    assert sent["id"].isalnum() and len(sent["id"]) <= longest
    assert sent["function"] == {"name": "look_here_", "arguments": "{}"}


def test_a_model_without_tools_is_told_of_earlier_calls_in_words():
    history = user("Hi"), assistant(ToolCall(id="a", name="look")), result("a", "a cat")
    sent = body(*history, compat={"supportsTools": False})
    assert "tools" not in sent
    assert sent["messages"][2:] == [
        {"role": "assistant", "content": "[Called look with {}]"},
        {"role": "user", "content": "[Result of look]\n\na cat"},
    ]


@pytest.mark.parametrize(
    ("level", "compat", "expected"),
    [
        (None, {}, {}),
        ("off", {}, {}),
        ("low", {}, {"reasoning_effort": "low"}),
        ("max", {}, {"reasoning_effort": "high"}),
        ("off", {"reasoningEffortMap": {"off": "none"}}, {"reasoning_effort": "none"}),
        ("low", {"supportsReasoningEffort": False}, {}),
        ("off", {"thinkingFormat": "zai"}, {"thinking": {"type": "disabled"}}),
        ("low", {"thinkingFormat": "qwen"}, {"enable_thinking": True}),
        ("low", {"thinkingFormat": "openrouter"}, {"reasoning": {"effort": "low"}}),
    ],
)
def test_thinking_levels(level, compat, expected):
    plain = body(user("Hi"), thinking=level, compat=compat)
    assert body(user("Hi"), thinking=level, compat=compat, reasoning=True) == plain | expected
    assert plain.keys() == {"model", "stream", "stream_options", "tools", "messages"}


@pytest.mark.parametrize(
    ("retention", "marker"),
    [
        ("short", {"type": "ephemeral"}),
        ("long", {"type": "ephemeral", "ttl": "1h"}),
        ("none", None),
    ],
)
def test_cache_markers_are_on_the_system_prompt_and_the_last_message(retention, marker):
    history = user("Hi"), assistant("Yes"), user("Bye")
    marked = WireOptions(cache_markers=True)
    sent = body(*history, options=marked, compat={"cacheRetention": retention})["messages"]
    contents = [message["content"] for message in sent]
    found = [None if isinstance(c, str) else c[-1]["cache_control"] for c in contents]
    assert found == [marker, None, None, marker]
