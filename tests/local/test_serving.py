import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Literal

import psutil
import pytest

from openclaw import hookimpl, tool
from openclaw.kit.completions import build_body
from openclaw.testing import ScriptedModel, calls, until


def servers(parent=None):
    found = []
    for child in psutil.Process(parent).children(recursive=True):
        with suppress(psutil.NoSuchProcess):  # it may end at any moment; a zombie raises this too
            found += [child] if "llama_child.py" in " ".join(child.cmdline()) else []
    return found


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def test_a_pulled_model_answers_with_nothing_configured(hub, tiny_gguf, local, llama):
    for name in ("acme/first", "acme/another"):
        hub.repositories[name] = {"m-Q4_0.gguf": tiny_gguf.read_bytes()}
        local("pull", name)
    async with llama.serving() as running:
        assert not servers()
        outcome = await running.ask("hello")
        assert (outcome.status, outcome.model) == ("answered", "local/acme/first:Q4_0")
        assert outcome.reply.text and outcome.usage.output == 8 and outcome.usage.cost == 0
        assert (await running.ask("again", model="local/default")).status == "answered"
        [server] = servers()
        listening = [c.laddr.ip for c in server.net_connections() if c.status == "LISTEN"]
        assert listening == ["127.0.0.1"]
        key = llama.requests[-1].api_key.get_secret_value()
        assert key not in str([server.cmdline(), server.environ()])
        assert (await llama.post("/completion", key="wrong", prompt="hi")).status_code == 401
    assert not is_alive(server)


async def test_an_idle_server_stops_and_comes_back_with_a_new_key(claw, tiny_gguf, llama):
    claw.set("plugins.entries.local.config.idleMinutes", 0.001)
    async with llama.serving(tiny_gguf) as running:
        for _ in range(2):
            assert (await running.ask("hello")).status == "answered"
            await until(lambda: not servers())
    first, second = llama.requests
    assert first.api_key != second.api_key


async def test_a_server_that_crashes_is_explained_and_replaced(tiny_gguf, llama):
    class Crash:
        left = 1

        @hookimpl(tryfirst=True)
        async def call_model(self):
            if self.left:
                self.left -= 1
                servers()[0].kill()

    news = []
    async with llama.serving(tiny_gguf, crash=Crash()) as running:
        with running.host.watch(news.append):
            assert (await running.ask("hello")).status == "answered"
    [retry] = [progress.text for progress in news if progress.kind == "retry"]
    assert "llama.cpp stopped while it was answering" in retry


async def test_the_server_dies_with_a_parent_that_is_killed(claw, tiny_gguf, llama):
    claw.extension(
        "stall",
        """
        import trio
        from openclaw import hookimpl

        @hookimpl(tryfirst=True)
        async def call_model():
            print("serving", flush=True)
            await trio.sleep_forever()
        """,
    )
    command = [*claw.command, "agent", "--local", "--model", f"local/{tiny_gguf}", "-m", "hi"]
    with subprocess.Popen(command, env=claw.env, stderr=subprocess.PIPE) as parent:
        try:
            assert b"serving\n" in parent.stderr
            [server] = servers(parent.pid)
        finally:
            os.kill(parent.pid, signal.SIGKILL)
    await until(lambda: not is_alive(server))


async def test_a_tool_call_is_understood_and_the_next_step_is_words(claw, tiny_gguf, llama):
    class Lamp:
        @tool
        async def lamp(self, state: Literal["on"]):
            """Switch the lamp."""
            return f"The lamp is {state}."

    claw.set("plugins.entries.small-models.config", {"tools": ["lamp"], "maxTools": 1})
    # It begins a call wherever it may, and else ends; the template's grammar must do the rest.
    bias = [[256, 90], [258, 60], ["\n", -90]]
    claw.set("agents.defaults.params", {"maxTokens": 120, "logit_bias": bias})
    async with llama.serving(tiny_gguf, lamp=Lamp()) as running:
        outcome = await running.ask("Light, please")
        bodies = [build_body(request) for request in llama.requests]
        prompts = [(await llama.post("/apply-template", **b)).json()["prompt"] for b in bodies]
    assert outcome.status == "answered" and not outcome.reply.text.startswith("<")
    first, second = prompts
    assert "- lamp(state): Switch the lamp. Parameters: {" in first
    assert "example.txt" not in first  # no example uses a tool that is not offered
    assert first.endswith("user\nLight, please<|im_end|>\n<|im_start|>assistant\n")
    call = json.dumps([{"name": "lamp", "arguments": {"state": "on"}}])
    assert second.startswith(f"{first}<tool_call>{call}</tool_call><|im_end|>")
    assert bodies[0]["parallel_tool_calls"] is False
    assert "Tool result:\nThe lamp is on.\n\nNow answer" in second


async def test_a_tiny_model_may_create_a_file_but_not_replace_one(claw, tiny_gguf, llama):
    file = claw.write("list.txt", "eggs\n")
    tiny = ScriptedModel()
    tiny.models = None
    tiny.script = [calls("write", path=name, content="milk") for name in ("list.txt", "new.txt")]
    async with llama.serving(tiny_gguf, tiny=tiny) as running:
        refused = await running.ask("Add milk to list.txt")
        assert (await running.ask("Put milk in new.txt")).status == "answered"
    assert refused.status == "failed" and "replace all of list.txt" in refused.reply.text
    assert file.read_text() == "eggs\n"
    assert (claw.workspace / "new.txt").read_text() == "milk"


async def test_a_model_that_knows_tools_keeps_its_own_template(hub, checkpoint, local, llama):
    own = (
        "{% for m in messages %}[{{ m.role }}]{{ m.content or '' }}"
        "{% for c in m.tool_calls or [] %}[call]{{ c.function | tojson }}[/call]{% endfor %}[end]"
        "{% endfor %}{% if add_generation_prompt %}[assistant]{% endif %}"
    )
    template = {"tokenizer_config.json": json.dumps({"chat_template": own}).encode()}
    hub.repositories["acme/own"] = checkpoint.files() | template
    local("pull", "acme/own")
    async with llama.serving() as running:
        outcome = await running.ask("hello")
        assert outcome.status == "answered", outcome.reply.text
        [request] = llama.requests
        prompt = (await llama.post("/apply-template", **build_body(request))).json()["prompt"]
    assert prompt.startswith("[system]") and "Your tools" not in prompt
    assert [entry.text for entry in request.history] == ["hello"]


async def test_history_beyond_the_window_fails_clearly(claw, tiny_gguf, llama):
    claw.set("agents.defaults.compaction.enabled", False)
    async with llama.serving(tiny_gguf) as running:
        outcome = await running.ask("word " * 1000)  # a token a byte: only llama.cpp can tell
        assert len(llama.requests) == 1
        assert outcome.status == "failed" and "too long for the model" in outcome.reply.text
        assert (await running.ask("hello", session="new")).status == "answered"


async def test_a_model_that_cannot_run_says_why(claw, tiny_gguf, llama, monkeypatch):
    whole = tiny_gguf.read_bytes()
    complaints = {
        "acme/absent": "openclaw local pull acme/absent",
        "default": "openclaw local pull",
        "nonsense": "is not a Hugging Face name",
        claw.home / "absent.gguf": "There is no file",
        "~no-such-user/m.gguf": "There is no file",
        claw.write("page.gguf", "<html>"): "is not a GGUF file",
        claw.write("empty.gguf", ""): "is not a GGUF file",
        claw.write("start.gguf", whole[:200]): "is damaged",
        claw.write("half.gguf", whole[: len(whole) // 2]): "Check that the file is whole",
    }
    async with llama.serving() as running:
        for model, complaint in complaints.items():
            outcome = await running.ask("hello", model=f"local/{model}")
            assert outcome.status == "failed" and complaint in outcome.reply.text
        monkeypatch.setitem(sys.modules, "xllamacpp", None)
        assert ".[local]" in (await running.ask("hello", model=f"local/{tiny_gguf}")).reply.text
        assert not servers()


@pytest.mark.parametrize("listed", [[], [{"id": "llama3"}]])
async def test_a_configured_provider_called_local_is_left_alone(claw, model_server, listed):
    provider = {"baseUrl": f"{model_server.url}/v1", "api": "openai-completions", "models": listed}
    claw.set("models.providers.local", provider)
    async with claw.run(scripted=False) as running:
        assert (await running.ask("hello", model="local/llama3")).reply.text == "ok"
    assert model_server.requests[-1].json["model"] == "llama3"


async def test_a_fallback_answers_when_the_local_model_is_missing(claw, model_server):
    claw.set("agents.defaults.model", {"primary": "local/acme/absent", "fallbacks": ["test/spare"]})
    async with claw.run(scripted=False) as running:
        assert (await running.ask("hello")).model == "test/spare"
