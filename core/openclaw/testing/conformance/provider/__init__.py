"""What a plugin that serves `call_model` over HTTP must do."""

import threading
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from openclaw import ModelResponse, Progress
from openclaw.errors import ModelFailure
from openclaw.testing.conformance._alone import leave_only
from openclaw.testing.conformance.provider.trial import PICTURE, Trial
from openclaw.testing.installation import Installation, until
from openclaw.testing.model import Answer, calls, streamed
from openclaw.testing.server import Response

__all__ = ["ProviderSuite"]

KEY = "key-of-the-suite-0123456789"
LONG = Answer("On and on. " * 20)
REFUSALS: dict[ModelFailure, tuple[int, str]] = {
    "auth": (401, f"Incorrect API key provided: {KEY}"),
    "billing": (402, "Insufficient balance"),
    "rate_limit": (429, "Too many requests"),
    "unavailable": (503, "The service is overloaded"),
    "overflow": (400, "The prompt is too long for the context window"),
    "invalid": (400, "The temperature must be at most 1"),
}


@pytest.mark.trio
class ProviderSuite:
    """Inherit from it, name your `plugin` and write `configure`.

    The stand-in speaks Chat Completions. For another format, override `answer` and `refusal`.
    """

    plugin: str
    streams = True
    """False if the plugin emits nothing before the whole answer is there."""

    def configure(self, claw: Installation, url: str, key: str) -> str:
        """Point the plugin at the stand-in, with this key. Give a model, as `provider/id`."""
        raise NotImplementedError(f"Write {type(self).__name__}.configure(claw, url, key).")

    def answer(self, answer: Answer) -> Response:
        """How the service sends this, for 10 tokens in and 2 out. Stream `answer.pieces()`."""
        return streamed(answer, "model")

    def refusal(self, kind: ModelFailure) -> Response:
        """How the service refuses. Any `rate_limit` asks for a pause of 7 seconds."""
        status, message = REFUSALS[kind]
        pause = {"Retry-After": "7"} if kind == "rate_limit" else {}
        return Response({"error": {"message": message}}, status, pause)

    @asynccontextmanager
    async def open(self, claw: Installation) -> AsyncIterator[Trial]:
        leave_only(claw, self.plugin, "access", "credentials", "models", "routing", "sqlite")
        trial = Trial()
        with trial.server:
            claw.set("agents.defaults.model.primary", self.configure(claw, trial.server.url, KEY))
            async with claw.run({"trial": trial}, scripted=False, drain_seconds=0) as trial.chat:
                assert not trial.chat.host.plugin_errors
                yield trial

    @pytest.fixture
    async def trial(self, claw: Installation) -> AsyncIterator[Trial]:
        async with self.open(claw) as opened:
            yield opened

    async def test_an_answer_arrives_whole_however_its_bytes_are_cut(self, trial: Trial) -> None:
        response = self.answer(Answer(text := "Köln\u2028東京 🦞\n\ndata: [DONE]"))
        trial.will(replace(response, body=(bytes([b]) for b in b"".join(_pieces(response)))))
        outcome = await trial.chat.ask("Hello")
        assert outcome.reply.text == text
        assert (outcome.usage.input, outcome.usage.output) == (10, 2)

    async def test_text_is_emitted_before_the_answer_ends(self, trial: Trial) -> None:
        heard: list[Progress] = []
        go_on = threading.Event()
        start, rest = _halves(response := self.answer(LONG))

        def body() -> Iterator[bytes]:
            yield from start
            while self.streams and not (go_on.wait(0.02) or trial.server.closing.is_set()):
                pass
            yield from rest

        trial.will(replace(response, body=body()))
        with trial.chat.host.watch(heard.append):
            turn = await trial.chat.say("Hello")
            await until(lambda: not self.streams or any(news.kind == "text" for news in heard))
            go_on.set()
            assert (await trial.chat.host.outcome(turn)).reply.text.strip() == LONG.text.strip()
        assert all(LONG.text.startswith(news.text) for news in heard if news.kind == "text")

    async def test_a_request_has_the_key_the_prompt_and_the_history(self, trial: Trial) -> None:
        trial.will(self.answer(Answer("A walrus")), self.answer(Answer("A seal")))
        for question in ("Name an animal", "And another"):
            await trial.chat.ask(question, instructions="Answer briefly")
        [_, request] = trial.server.requests
        assert KEY in f"{request.path} {request.headers}"
        for words in (b"Answer briefly", b"Put a thing on the scales", b"And another"):
            assert words in request.body
        asked, answered, asked_again = map(request.body.find, (b"Name an", b"walrus", b"And an"))
        assert 0 <= asked < answered < asked_again

    async def test_tools_are_called_and_their_results_go_back(self, trial: Trial) -> None:
        things = ['a "feather"', "鉛 🦞"]
        both = Answer("One moment.", [("weigh", {"thing": thing}) for thing in things])
        trial.will(self.answer(both), self.answer(Answer("The same.")))
        assert (await trial.chat.ask("Which is heavier?")).reply.text == "The same."
        assert trial.weighed == things
        asked, results = trial.endings[0], trial.server.requests[1].body
        assert isinstance(asked, ModelResponse) and asked.stop_reason == "tool_calls"
        assert len({call.id for call in asked.calls}) == 2
        for words in (b"feather", b"weighing number 1", b"weighing number 2"):
            assert words in results
        assert (PICTURE.data.encode() in results) == trial.model.images

    async def test_a_refusal_has_its_kind_and_never_the_key(self, trial: Trial) -> None:
        for kind in REFUSALS:
            trial.will(self.refusal(kind))
            error = await trial.failure()
            assert (error.kind, error.retry_after) == (kind, 7 if kind == "rate_limit" else None)
            assert KEY not in str(error)

    async def test_half_an_answer_is_no_answer(self, trial: Trial) -> None:
        def cut(pieces: list[bytes]) -> Iterator[bytes]:
            yield from pieces
            raise ConnectionError

        for answer in (LONG, calls("weigh", thing="lead " * 1000)):
            start, _ = _halves(response := self.answer(answer))
            for body in (start, cut(start)):
                trial.will(replace(response, body=body))
                assert ((await trial.failure()).kind, trial.weighed) == ("unavailable", [])

    async def test_a_service_that_hangs_up_is_unavailable(self, trial: Trial) -> None:
        trial.will()
        assert (await trial.failure()).kind == "unavailable"

    async def test_a_redirect_is_not_followed(self, trial: Trial) -> None:
        """It would take the key along."""
        elsewhere = Response(b"", 307, {"Location": f"{trial.server.url}/elsewhere"})
        trial.will(elsewhere, self.answer(LONG))
        assert (await trial.failure()).kind in ("invalid", "unavailable")

    async def test_silence_ends_a_call(self, trial: Trial) -> None:
        start, _ = _halves(response := self.answer(LONG))

        def body() -> Iterator[bytes]:
            yield from start
            trial.server.closing.wait()

        trial.will(replace(response, body=body()), idle_timeout=0.3)
        await trial.chat.say("Hello")
        [ending] = await until(lambda: trial.endings)
        assert getattr(ending, "kind", ending) == "timeout"

    async def test_a_slow_call_holds_up_no_other_and_a_stop_hangs_up(self, trial: Trial) -> None:
        """Or the service would go on writing, and charge for it."""
        begun, hung_up, host = threading.Event(), threading.Event(), trial.chat.host
        start, _ = _halves(response := self.answer(LONG))

        def endless() -> Iterator[bytes]:
            try:
                begun.set()
                yield from start
                while not trial.server.closing.wait(0.02):
                    yield b"\n"
            finally:
                hung_up.set()

        # Only the server holds the generator, so it is closed when a write fails.
        trial.will(replace(response, body=endless()), self.answer(Answer("Past")))
        slow = await trial.chat.say("Hello", session="agent:main:slow")
        await until(begun.is_set)
        quick = await trial.chat.say("Hello", session="agent:main:quick")
        assert (await until(lambda: host.store.outcome(quick))).reply.text == "Past"
        assert not hung_up.is_set()
        await host.stop("agent:main:slow")
        assert (await host.outcome(slow)).status == "aborted"
        await until(hung_up.is_set)

    async def test_anothers_model_is_left_alone(self, trial: Trial) -> None:
        trial.will(self.answer(LONG), provider="another", api="another")
        await trial.chat.ask("Hello")
        assert (trial.endings, trial.server.requests) == ([None], [])


def _pieces(response: Response) -> list[bytes]:
    assert not isinstance(response.body, dict), "Give the answer's body as bytes."
    body: Iterable[bytes] = [response.body] if isinstance(response.body, bytes) else response.body
    return list(body)


def _halves(response: Response) -> tuple[list[bytes], list[bytes]]:
    """Cut between pieces if there are many, since a clean end is the harder one to notice."""
    pieces = _pieces(response)
    if len(pieces) > 20:
        return pieces[: len(pieces) // 2], pieces[len(pieces) // 2 :]
    whole = b"".join(pieces)
    return [whole[: len(whole) // 2]], [whole[len(whole) // 2 :]]
