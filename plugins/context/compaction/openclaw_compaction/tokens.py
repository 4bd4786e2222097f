"""Estimates sizes in tokens, and shortens text to fit."""

from collections.abc import Iterable

from openclaw import Entry, Image, ModelRequest, Text, Tool, ToolCall
from openclaw.kit.tokens import IMAGE_TOKENS, estimate_tokens

FRAMING = 4
GAP = "\n[…]\n"


def of_entry(entry: Entry) -> int:
    tokens = FRAMING + sum(map(estimate_tokens, entry.notes))
    for block in entry.content:
        if isinstance(block, Text):
            tokens += estimate_tokens(block.text)
        elif isinstance(block, ToolCall):
            tokens += estimate_tokens(f"{block.name}{block.arguments}")
        elif isinstance(block, Image):
            tokens += IMAGE_TOKENS
    return tokens


def of_history(history: Iterable[Entry]) -> int:
    return sum(map(of_entry, history))


class _ToolCounter:
    """Most requests offer the same tools as the last."""

    def __init__(self) -> None:
        self._last: tuple[tuple[Tool, ...], int] = (), 0

    def __call__(self, tools: tuple[Tool, ...]) -> int:
        if tools != self._last[0]:
            texts = (f"{tool.name}{tool.description}{tool.parameters}" for tool in tools)
            self._last = tools, sum(map(estimate_tokens, texts))
        return self._last[1]


_of_tools = _ToolCounter()


def of_preamble(request: ModelRequest) -> int:
    """The system prompt and the tools, which no summary makes smaller."""
    return estimate_tokens(request.system) + _of_tools(request.tools)


def of_request(request: ModelRequest) -> int:
    return of_preamble(request) + of_history(request.history)


def as_reported(request: ModelRequest) -> int:
    """What the provider counted for the last answer, and an estimate of all that came since."""
    history, estimate = request.history, of_request(request)
    for at in reversed(range(len(history))):
        if history[at].role == "assistant" and (usage := history[at].usage):
            # A program adds up many calls, and another model's count may be a program's.
            if request.model.api == "cli" or history[at].model not in (None, request.model.ref):
                break
            counted = usage.total + of_history(history[at + 1 :])
            # Some servers report nothing, or leave out what they had cached.
            return counted if counted >= estimate // 2 else estimate
    return estimate


def clipped(text: str, limit: int) -> str:
    """Keeps both ends: a question or an error often comes last."""
    if (tokens := estimate_tokens(text)) <= limit:
        return text
    half = len(text) * limit // tokens // 2
    while half and estimate_tokens(text[:half] + GAP + text[-half:]) > limit:
        half = half * 9 // 10
    return text[:half] + GAP + text[len(text) - half :]
