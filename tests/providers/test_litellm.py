"""A worker takes seconds to start, so one goes through all the wire formats."""

import json
import os
import subprocess
import sys

import pytest

from openclaw import Context, Section, hookimpl
from openclaw.testing import LoopbackServer, Response, until
from openclaw.testing.conformance.provider import KEY, ProviderSuite
from openclaw.testing.conformance.provider.trial import Trial

CLAUDE = "anthropic/claude-sonnet-4-5"
COUNTS = {"input_tokens": 10, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 20}
START = {"type": "message_start", "message": {"id": "m", "content": [], "usage": COUNTS}}


def block(index, start, *deltas):
    return [
        {"type": "content_block_start", "index": index, "content_block": start},
        *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": index},
    ]


def words(text):
    return block(0, {"type": "text", "text": ""}, {"type": "text_delta", "text": text})


def look(index, arguments, name="look"):
    start = {"type": "tool_use", "id": f"toolu_{index}", "name": name, "input": {}}
    return block(index, start, {"type": "input_json_delta", "partial_json": arguments})


def ending(reason="end_turn", tokens=7):
    delta = {"type": "message_delta", "delta": {"stop_reason": reason}}
    return [delta | {"usage": {"output_tokens": tokens}}, {"type": "message_stop"}]


def workers():
    listing = subprocess.check_output(["ps", "-Aww", "-o", "pid=,ppid=,args="], text=True)
    rows = [line.split(None, 2) for line in listing.splitlines() if "litellm/worker.py" in line]
    return [int(pid) for pid, parent, _ in rows if int(parent) == os.getpid()]


class Rules:
    @hookimpl
    async def build_context(self):
        return Context(sections=(Section(name="rules", text="Be kind."),))


class Provider(LoopbackServer):
    def __init__(self):
        self.script = []
        super().__init__(lambda request: self.script.pop(0))

    def will(self, *responses):
        self.script[:] = responses
        self.requests.clear()


@pytest.fixture
def provider(claw):
    """It is also the proxy, so that any other request would show among the model's."""
    with Provider() as server:
        claw.env |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "OLLAMA_API_BASE"), server.url)
        yield server


@pytest.fixture
def trial(claw):
    with (dormant := Dormant()).server:
        claw.env["NO_PROXY"] = dormant.server.url.removeprefix("http://")
        yield dormant


@pytest.mark.slow
async def test_wire_formats(claw, provider, trial, run, wire, witness):
    listed = [{"id": "m", "reasoning": True, "maxTokens": 4096, "contextWindow": 8192}]
    for api in ("anthropic-messages", "ollama", "openai-completions", "openai-responses"):
        section = {"baseUrl": f"{provider.url}/v1", "api": api, "models": listed}
        claw.set(f"models.providers.my-{api}", section)
    for name in ("anthropic", "google", "openrouter", "zai"):
        claw.set(f"models.providers.{name}.baseUrl", f"{provider.url}/v1")
    claw.set("plugins.entries.openai-compatible.enabled", False)
    claw.env |= {f"{name}_API_KEY": f"key-for-{name}" for name in ("ANTHROPIC", "GEMINI", "OPENAI")}
    witness.retries = False
    async with run(rules=Rules, trial=trial) as chat:
        assert workers() == []
        for check in (anthropic_turn, anthropic_failures, openai_turn, other_routes):
            witness.looked_at.clear()
            await check(chat, provider, wire, witness)
        await the_contract(claw, chat, trial, wire)
        assert len(workers()) == 1
    assert workers() == []
    assert "litellm" not in sys.modules


async def anthropic_turn(chat, provider, wire, witness):
    thought = block(
        0,
        {"type": "thinking", "thinking": ""},
        {"type": "thinking_delta", "thinking": "H"},
        {"type": "thinking_delta", "thinking": "m"},
        {"type": "signature_delta", "signature": "SIG"},
    )
    two_calls = [*look(1, '{"at": "a"}'), *look(2, '{"at": "b"}'), *ending("tool_use")]
    provider.will(
        wire.events(START, *thought, *two_calls), wire.events(START, *words("Cats"), *ending())
    )
    outcome = await chat.ask("Look", model=CLAUDE, thinking="high")
    assert (outcome.reply.text, witness.looked_at) == ("Cats", ["a", "b"])
    usage = outcome.usage
    assert (usage.input, usage.output, usage.cache_read, usage.cache_write) == (20, 14, 200, 40)
    assert usage.cost == pytest.approx((20 * 3 + 14 * 15 + 200 * 0.3 + 40 * 3.75) / 1e6)

    first, second = provider.requests
    marker = {"type": "ephemeral"}
    assert (first.path, first.headers["x-api-key"]) == ("/v1/messages", "key-for-ANTHROPIC")
    assert first.json["system"] == [{"type": "text", "text": "Be kind.", "cache_control": marker}]
    assert first.json["thinking"]["type"] == "enabled"
    question, asked, results = second.json["messages"]
    assert first.json["messages"][0]["content"] == [
        question["content"][0] | {"cache_control": marker}
    ]
    assert asked["content"][0] == {"type": "thinking", "thinking": "Hm", "signature": "SIG"}
    assert [result["tool_use_id"] for result in results["content"]] == ["toolu_1", "toolu_2"]
    assert results["content"][0]["content"][1]["source"]["data"] == "aGk="
    assert results["content"][1]["cache_control"] == marker

    rejection = wire.refusal(400, "Invalid `signature` in `thinking` block")
    provider.will(
        rejection,
        wire.events(START, *words("Clean"), *ending()),
        wire.events(START, *look(0, '{"at": "a"}'), *ending("tool_use")),
        wire.events(START, *words("New"), *ending()),
    )
    assert (await chat.ask("More", model=CLAUDE, thinking="high")).reply.text == "Clean"
    changed = await chat.ask("More", model="my-anthropic-messages/m", thinking="high")
    assert changed.reply.text == "New"
    assert [b"SIG" in request.body for request in provider.requests] == [True, False, False, False]
    assert b"key-for" not in json.dumps(provider.requests[2].headers).encode()
    assert provider.requests[2].json["thinking"]["budget_tokens"] < 4096
    assert "thinking" not in provider.requests[3].json  # the call before it came without any


async def anthropic_failures(chat, provider, wire, witness):
    half = look(0, '{"at": "hal')[:2]
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    failures = [
        wire.events(START, *half),
        wire.events(START, *half, then=wire.cut),
        wire.events(START, *words("Hal"), overloaded),
    ]
    for response in failures:
        provider.will(response)
        await chat.ask("Hi", model=CLAUDE)
        assert (witness.errors.pop().kind, len(provider.requests)) == ("unavailable", 1)
    assert witness.looked_at == []


async def openai_turn(chat, provider, wire, witness):
    model = "my-openai-completions/m"
    counts = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 105}
    counts["prompt_tokens_details"] = {"cached_tokens": 80}
    calls = wire.events(
        wire.chunk(reasoning_content="Hm"),
        wire.call("look", '{"at": "c"}', index=0, id="c"),
        wire.call("look", '{"at": "d"}', index=0, id="d"),
        wire.call("look", '{"at": "e"}'),
        wire.chunk("tool_calls"),
        wire.chunk() | {"choices": [], "usage": counts},
        "[DONE]",
    )
    repeating = wire.events(*[wire.chunk(content="ha ha")] * 150, wire.chunk("stop"), "[DONE]")
    provider.will(calls, repeating)
    outcome = await chat.ask("Look", model=model, session="openai", thinking="low")
    assert (outcome.reply.text, witness.looked_at) == ("ha ha" * 150, ["c", "d", "e"])
    assert (outcome.usage.input, outcome.usage.cache_read, outcome.usage.output) == (20, 80, 5)
    first, second = provider.requests
    assert (first.path, first.json["reasoning_effort"]) == ("/v1/chat/completions", "low")
    assert "key-for" not in first.headers["authorization"]
    assert second.json["messages"][:2] == first.json["messages"]
    assert second.json["messages"][2]["reasoning_content"] == "Hm"

    provider.will(wire.refusal(429, "Slow down", 3), wire.events({"error": {"message": "Broke"}}))
    await chat.ask("Hi", model=model, session="openai")
    await chat.ask("Hi", model=model, session="openai")
    kinds = [(error.kind, error.retry_after) for error in witness.errors]
    assert kinds == [("rate_limit", 3), ("unavailable", None)]

    choice = {"index": 0, "message": {"role": "assistant", "content": "Whole"}}
    provider.will(*[Response({"id": "c", "choices": [choice | {"finish_reason": "stop"}]})] * 3)
    for _ in range(2):
        assert (await chat.ask("Hi", model=model, session="openai")).reply.text == "Whole"
    assert [bool(request.json.get("stream")) for request in provider.requests] == [
        True,
        False,
        False,
    ]


async def other_routes(chat, provider, wire, witness):
    ollama = {"model": "m", "message": {"role": "assistant", "content": "Yes"}, "done": True}
    gemini = {"content": {"role": "model", "parts": [{"text": "Yes"}]}, "finishReason": "STOP"}
    done = {"id": "r", "created_at": 1, "model": "m", "status": "completed", "output": []}
    responses = wire.events(
        {"type": "response.output_text.delta", "delta": "Yes", "item_id": "i", "output_index": 0},
        {"type": "response.completed", "response": done},
    )
    routes = {
        "my-ollama/m": (Response(json.dumps(ollama).encode() + b"\n"), "/api/chat"),
        "my-openai-responses/m": (responses, "/v1/responses"),
        "google/g": (wire.events({"candidates": [gemini]}), "/v1/models/g:streamGenerateContent"),
        "zai/glm": (wire.events(wire.chunk("stop", content="Yes")), "/v1/chat/completions"),
        "openrouter/auto": (wire.events(wire.chunk("stop", content="Yes")), "/v1/chat/completions"),
    }
    sent = {}
    for model, (response, path) in routes.items():
        provider.will(response)
        assert (await chat.ask("Hi", model=model, session="other")).reply.text == "Yes", model
        [sent[model]] = provider.requests
        assert sent[model].path.partition("?")[0] == path
    assert sent["my-ollama/m"].json["options"]["num_ctx"] == 8192
    assert sent["google/g"].headers["x-goog-api-key"] == "key-for-GEMINI"
    assert sent["openrouter/auto"].json["model"] == "openrouter/auto"

    usage = {"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 10, "cost": 0.125}
    billed = wire.chunk() | {"choices": [], "usage": usage}
    provider.will(wire.events(wire.chunk("stop", content="Yes"), billed))
    assert (await chat.ask("Hi", model="openrouter/auto", session="other")).usage.cost == 0.125


class Dormant(Trial):
    """Lets calls pass until it is given its chat."""

    chat = None

    @hookimpl(tryfirst=True)
    async def call_model(self, request, call_next):
        return await super().call_model(request, call_next) if self.chat else None


async def the_contract(claw, chat, trial, wire):
    """The conformance suite, in Anthropic's format."""

    class Suite(ProviderSuite):
        test_anothers_model_is_left_alone = None  # it comes last, and says why nobody served it

        def answer(self, answer):
            start = START | {"message": START["message"] | {"usage": {"input_tokens": 10}}}
            pieces = ({"type": "text_delta", "text": piece} for piece in answer.pieces())
            events = block(0, {"type": "text", "text": ""}, *pieces)
            for index, (name, arguments) in enumerate(answer.calls, 1):
                events += look(index, json.dumps(arguments), name)
            reason = "tool_use" if answer.calls else "end_turn"
            return wire.events(start, *events, *ending(reason, 2))

    claw.set("models.providers.anthropic", {"baseUrl": trial.server.url, "apiKey": KEY})
    claw.set("agents.defaults.model", CLAUDE)
    chat.host.reload()
    await chat.host.store.reset_session("agent:main:main")
    trial.chat = chat
    # Last, since a busy worker may send its request after the call has been given up.
    for name in sorted(vars(ProviderSuite), key=lambda name: name == "test_silence_ends_a_call"):
        if name.startswith("test_") and (test := getattr(Suite(), name)):
            await test(trial)


async def test_a_model_that_cannot_be_routed_starts_no_worker(claw, run):
    claw.set("models.providers.mine", {"api": "anthropic-messages", "apiKey": "my-own-key"})
    hints = {"antropic/x": '"anthropic"', "openai-codex/x": "sign-in", "mine/x": "baseUrl"}
    claw.set("models.providers.typo", {"api": "openai-completion"})
    hints["typo/x"] = 'Did you mean "openai-completions"'
    async with run() as chat:
        for model, hint in hints.items():
            assert hint in (await chat.ask("Hi", model=model)).reply.text
        assert workers() == []


STAND_IN = """
import os
model_cost = {}
print("noise")

class Answer(dict):
    def model_dump(self, **options):
        return self

async def acompletion(messages, **options):
    if messages[-1]["content"][0]["text"].endswith("Crash"):
        os.kill(os.getpid(), 9)
    keys = [name for name in os.environ if name.endswith("API_KEY")]
    return Answer(choices=[{"message": {"content": f"{os.getpid()} {keys}"}}])
"""


@pytest.fixture
def stand_in(claw, tmp_path, monkeypatch):
    """A litellm that starts at once, and a trap in the current folder."""
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/litellm.py").write_text(STAND_IN)
    (tmp_path / "litellm.py").write_text("raise SystemExit('from the current folder')")
    monkeypatch.chdir(tmp_path)
    claw.env |= {"PYTHONPATH": f".::{tmp_path / 'lib'}", "ANTHROPIC_API_KEY": "key-for-ANTHROPIC"}
    claw.set("agents.defaults", {"model": CLAUDE, "params": {"streaming": False}})
    return tmp_path / "lib/litellm.py"


async def test_the_worker_is_replaced_after_a_crash_and_stops_when_idle(
    claw, run, stand_in, witness
):
    witness.retries = False
    async with run() as chat:
        said = (await chat.ask("Hi")).reply.text
        [first] = workers()
        assert said == f"{first} []"

        await chat.ask("Crash")
        assert [error.kind for error in witness.errors] == ["unavailable"]

        claw.set("plugins.entries.litellm.config.idleMinutes", 0.001)
        chat.host.reload()
        for _ in range(2):
            assert (await chat.ask("Hi")).status == "answered"
            await until(lambda: not workers())

        stand_in.write_text("raise ImportError('half installed')")
        assert "half installed" in (await chat.ask("Hi")).reply.text


def test_the_worker_ends_when_its_parent_is_gone(claw, stand_in):
    stand_in.write_text("import time; time.sleep(1000)")
    [found] = [found for found in claw.config().plugins if found.id == "litellm"]
    command = [sys.executable, "-P", found.location / "worker.py"]
    assert subprocess.run(command, input=b"", env={"PYTHONPATH": stand_in.parent}).returncode == 0
