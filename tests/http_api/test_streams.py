import sys

import openai
import pytest
import trio

from openclaw import Delta, ModelError, ModelResponse, Text, hookimpl
from openclaw.testing import Answer, calls


class Typist:
    """A model that emits its steps: text, a `Delta`, or an event to wait for."""

    def __init__(self, *steps):
        self.steps = steps

    @hookimpl
    async def call_model(self, emit, call_next):
        text = ""
        for step in self.steps:
            if isinstance(step, trio.Event):
                await step.wait()
                continue
            delta = Delta(text=step) if isinstance(step, str) else step
            text = "" if delta.kind == "restart" else text + delta.text
            await emit(delta)
        return ModelResponse(content=(Text(text=text),))


@pytest.fixture(autouse=True)
def every_piece_is_previewed(monkeypatch):
    monkeypatch.setattr("openclaw.modelcall.PREVIEW_INTERVAL", 0)


async def pieces(api, **fields):
    stream = await api.chat("hi", stream=True, **fields)
    return [text async for chunk in stream if (text := chunk.choices[0].delta.content)]


async def test_text_arrives_while_the_model_writes(serve):
    heard, said = trio.Event(), []
    async with serve(Typist("Hello wor", heard, "ld\u2028 你好", "。")) as api:
        stream = await api.chat("hi", stream=True, stream_options={"include_usage": True})
        chunks = []
        async for chunk in stream:
            chunks.append(chunk)
            if chunk.choices and (text := chunk.choices[0].delta.content):
                said.append(text)
                heard.set()
    assert said == ["Hello", " world\u2028 你好", "。"]
    assert chunks[0].choices[0].delta.role == "assistant"
    assert chunks[-2].choices[0].finish_reason == "stop"
    assert chunks[-1].usage is not None and len({chunk.id for chunk in chunks}) == 1


async def test_words_before_a_tool_get_their_own_paragraph(claw, serve, chores):
    claw.model.script = [Answer("Let me count.", [("count", {})]), "Let me say: one."]
    async with serve(chores) as api:
        assert "".join(await pieces(api)) == "Let me count.\n\nLet me say: one."


async def test_text_that_was_taken_back_is_followed_by_the_whole_reply(serve):
    restart = Delta(kind="restart")
    typist = Typist("It is ", restart, "It ", "is ", "noon")
    async with serve(typist) as api:
        assert "".join(await pieces(api)) == "It is noon"
        typist.steps = ("It was late", restart, "It ", "is ", "noon")
        assert "".join(await pieces(api)) == "It was\n\nIt is noon"


class WholeFilter:
    @hookimpl
    async def format_reply(self, reply):
        return reply.model_copy(update={"text": reply.text.replace("hunter2", "***") + " 🦞"})


class PartialFilter:
    @hookimpl
    async def format_reply(self, reply, partial):
        text = reply.text.replace("hunter2", "***")
        return reply.model_copy(update={"text": text if partial else f"{text} 🦞"})


@pytest.mark.parametrize("hiding", [WholeFilter, PartialFilter])
async def test_shows_what_a_filter_adds_and_nothing_that_it_removes(claw, serve, hiding):
    claw.set("env.vars.SOME_API_KEY", "sk-0123456789")
    typist = Typist("<think>hm</think>", "Use hun", "ter2 or sk-01", "23456789", " now")
    async with serve(typist, hiding()) as api:
        assert "".join(await pieces(api)) == "Use *** or [redacted] now 🦞"


async def test_a_failure_in_a_stream_raises_in_the_sdk(claw, serve):
    claw.model.otherwise = ModelError("the key was refused", kind="auth")
    async with serve() as api:
        with pytest.raises(openai.APIError, match="the key was refused"):
            await pieces(api)
        events = [event async for event in await api.respond("hi", stream=True)]
    assert events[-1].type == "response.failed"
    assert "the key was refused" in events[-1].response.error.message


async def test_keeps_alive_during_a_long_tool(claw, serve, chores, monkeypatch):
    claw.model.script = ["warm", calls("slow"), "done"]
    async with serve(chores) as api:
        await api.chat("This imports the module.")
        [module] = [m for name, m in sys.modules.items() if name.endswith("openai_api.answering")]
        monkeypatch.setattr(module, "KEEPALIVE_SECONDS", 0.01)
        async with api.connection("/v1/responses", {"input": "go", "stream": True}) as stream:
            heard = b""
            while b"data: [DONE]\n\n" not in heard:
                heard += await stream.receive_some()
                if heard.count(b": keep-alive\n\n") > 1:
                    chores.may_end.set()
    assert b"content-type: text/event-stream" in heard and b"event: response.completed" in heard
