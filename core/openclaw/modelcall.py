"""Calls models in fallback order, and shows their text as it comes."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import trio

from openclaw.dispatch import HookFailure
from openclaw.errors import ModelError, OpenClawError
from openclaw.tracing import TRACE
from openclaw.values import Delta, Model, ModelRequest, ModelResponse, Reply, Turn

if TYPE_CHECKING:
    from openclaw.host import Host
    from openclaw.turn import TurnRun

ATTEMPTS = {"rate_limit": 3, "unavailable": 3, "empty": 2}
LONGEST_WAIT = 120
PREVIEW_INTERVAL, PREVIEWED_CHARS = 0.05, 2000
"""Each preview reads the whole text, so a longer one is shown that much less often."""


class Preview:
    """Passes streamed text through `format_reply`, if every implementation is safe for that."""

    def __init__(self, run: "TurnRun") -> None:
        self._run, self._pieces, self._shown, self._due = run, list[str](), "", 0.0
        self._held = ""
        """The end of the thinking so far, which may be the start of a secret."""
        filters = run.host._hooks.implementations("format_reply")
        self._safe = all("partial" in impl.takes for impl in filters)

    async def emit(self, delta: Delta) -> None:
        if delta.kind == "restart":
            self._pieces, self._shown, self._held = [], "", ""
            self._run.report("retry", text=self._run.host.config.redact(delta.text))
        elif delta.kind == "thinking" and self._safe:
            self._think(delta.text)
        elif delta.kind == "text":
            self._pieces.append(delta.text)
            if trio.current_time() >= self._due:
                await self.show()

    def _think(self, piece: str) -> None:
        config = self._run.host.config
        text = config.redact(self._held + piece)
        settled = config._secrets.settled(text, 1)
        self._held = text[len(settled) :]
        if settled:
            self._run.report("thinking", text=settled)

    async def show(self) -> None:
        if not (self._safe and self._pieces and self._run.host._watchers):
            return
        so_far = "".join(self._pieces)
        self._due = trio.current_time() + PREVIEW_INTERVAL * max(1, len(so_far) / PREVIEWED_CHARS)
        token = TRACE.set(None)
        try:
            text = (await self._run.format(Reply(text=so_far), partial=True)).text
        except OpenClawError:
            self._safe = False  # the whole reply gets its own chance
            return
        finally:
            TRACE.reset(token)
        if text != self._shown:
            self._shown = text
            self._run.report("text", text=text)


async def _discard(delta: Delta) -> None:
    pass


async def call_with_fallback(
    host: "Host",
    turn: Turn,
    request: Callable[[], ModelRequest],
    models: Sequence[Model],
    preview: Preview | None = None,
) -> ModelResponse:
    """Try the whole chain; then wait, and try again those whose failure may pass."""
    emit = preview.emit if preview else _discard
    failures: dict[str, ModelError] = {}
    not_before = dict.fromkeys((model.ref for model in models), 0.0)
    attempt = 0
    while models:
        attempt, again = attempt + 1, []
        for model in models:
            await trio.sleep_until(not_before[model.ref])
            asked = request().model_copy(update={"model": model})
            try:
                response = await host._hooks.call("call_model", turn=turn, request=asked, emit=emit)
                return _usable(response, model)
            except (ModelError, HookFailure) as raised:
                error = (
                    raised
                    if isinstance(raised, ModelError)
                    else ModelError(str(raised), kind="invalid")
                )
            failures[model.ref] = error
            await emit(Delta(kind="restart", text=f"{model.ref}: {error}"))
            wait = 2.0 ** (attempt - 2) if error.retry_after is None else error.retry_after
            if attempt < ATTEMPTS.get(error.kind, 1) and wait <= LONGEST_WAIT:
                not_before[model.ref] = trio.current_time() + wait
                again.append(model)
        models = sorted(again, key=lambda model: not_before[model.ref])
    causes = " ".join(f"{ref}: {str(error).rstrip('.')}." for ref, error in failures.items())
    raise ModelError(causes, kind=next(iter(failures.values())).kind)


def _usable(response: ModelResponse | None, model: Model) -> ModelResponse:
    if response is None:
        remedy = "Enable a provider: openclaw plugins list"
        raise ModelError(f"no plugin serves this model. {remedy}", kind="invalid")
    if response.calls or response.text.strip():
        return response if response.model else response.model_copy(update={"model": model.ref})
    if response.stop_reason == "filtered":
        raise ModelError("the provider refused to answer. Put it another way", kind="invalid")
    if response.stop_reason == "length":
        raise ModelError("it ran out of tokens before it answered. Raise maxTokens", kind="invalid")
    raise ModelError("the model gave an empty answer. Ask again, or try another", kind="empty")
