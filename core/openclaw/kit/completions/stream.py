"""Assembles a response from streamed chunks, or from one whole answer."""

from typing import Any, Literal

from openclaw.kit.completions.reasoning import Reasoning
from openclaw.kit.completions.text import ThinkTags, WholeCharacters
from openclaw.kit.completions.toolcalls import ToolCalls
from openclaw.values import Delta, Json, ModelResponse, Price, Text, Usage

_EARLY_STOPS: dict[str, Literal["length", "filtered"]] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "filtered",
    "refusal": "filtered",
}


class Assembler:
    def __init__(self) -> None:
        self._text: list[str] = []
        self._reasoning, self._calls, self._tags = Reasoning(), ToolCalls(), ThinkTags()
        self._said, self._thought = WholeCharacters(), WholeCharacters()
        self._usage = Usage()
        self._finish_reason = ""

    @property
    def finished(self) -> bool:
        return bool(self._finish_reason)

    def add(self, chunk: Json) -> list[Delta]:
        """Returns what is new to show."""
        choice = (chunk.get("choices") or [{}])[0]
        if counts := chunk.get("usage") or choice.get("usage"):
            self._usage = _usage(counts)
        self._finish_reason = choice.get("finish_reason") or self._finish_reason
        delta = choice.get("delta")
        if whole := delta is None:
            delta = choice.get("message") or {}
        for index, piece in enumerate(delta.get("tool_calls") or ()):
            self._calls.add(piece | {"index": index} if whole else piece)
        thought, said = _content(delta.get("content") or delta.get("refusal") or "")
        thought = self._thought.add(self._reasoning.read(delta) + thought)
        inline, said = self._tags.add(self._said.add(said))
        return self._keep(thought + inline, said)

    def flush(self) -> list[Delta]:
        """What was held back in case it began a tag."""
        return self._keep(*self._tags.flush())

    def _keep(self, thought: str, said: str) -> list[Delta]:
        deltas = []
        if thought:
            self._reasoning.text += thought
            deltas.append(Delta(kind="thinking", text=thought))
        if said:
            self._text.append(said)
            deltas.append(Delta(text=said))
        return deltas

    def response(self, price: Price | None) -> ModelResponse:
        early = _EARLY_STOPS.get(self._finish_reason)
        calls, text = self._calls.finish(cut=early is not None), "".join(self._text)
        return ModelResponse(
            content=(*self._reasoning.blocks(), *([Text(text=text)] if text else []), *calls),
            usage=_priced(self._usage, price),
            stop_reason=early or ("tool_calls" if calls else "stop"),
        )


def _content(content: Any) -> tuple[str, str]:
    """(reasoning, answer). Mistral sends a list of parts, with its reasoning among them."""
    if isinstance(content, str):
        return "", content
    thought = "".join(_content(part.get("thinking") or "")[1] for part in content)
    return thought, "".join(part.get("text") or "" for part in content)


def _usage(counts: Json) -> Usage:
    """`prompt_tokens` includes the cached ones, which each provider names in its own way."""
    flat = counts | (counts.get("prompt_tokens_details") or {})

    def count(*names: str) -> int:
        return next((int(flat[name]) for name in names if flat.get(name)), 0)

    read = count("cached_tokens", "cache_read_input_tokens", "prompt_cache_hit_tokens")
    written = count("cache_creation_input_tokens", "cache_write_tokens")
    prompt, billed = count("prompt_tokens"), counts.get("cost")
    return Usage(
        input=max(prompt - read - written, 0),
        # Some count reasoning only in the total.
        output=max(count("completion_tokens"), count("total_tokens") - prompt),
        cache_read=read,
        cache_write=written,
        cost=billed if isinstance(billed, int | float) else None,
    )


def _priced(usage: Usage, price: Price | None) -> Usage:
    """What the provider says that it billed beats any list of prices."""
    if usage.cost is not None or price is None or not usage.total:
        return usage
    cost = sum(getattr(usage, kind) * dollars for kind, dollars in price) / 1e6
    return usage.model_copy(update={"cost": cost})
