"""Breaks a request down into what each part costs."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from openclaw import Config, Entry, Image, ModelRequest, Text, ToolCall
from openclaw.kit.completions import build_body
from openclaw.kit.tokens import IMAGE_TOKENS, estimate_tokens

from .rehearsal import Rehearsed

Json = dict[str, Any]
METHOD = (
    "Tokens are estimated: one for 4 English characters or 0.8 Chinese ones, "
    f"and {IMAGE_TOKENS:,} for an image."
)
KINDS = {"user": "messages", "assistant": "answers", "summary": "summary"}


def measure(config: Config, rehearsed: Rehearsed) -> Json:
    request = rehearsed.request
    body = json.loads(config.redact(_compact(build_body(request))))
    plugins = {tool.name: tool.plugin for tool in request.tools}
    parts = {
        "sections": [
            _row(s.name, s.plugin, estimate_tokens(s.text)) for s in request.sections if s.text
        ],
        "tools": [
            _row(
                name := tool["function"]["name"],
                plugins.get(name, ""),
                estimate_tokens(_compact(tool)),
            )
            for tool in body.get("tools", ())
        ],
        "history": _history(request, plugins),
    }
    totals = {name: sum(row["tokens"] for row in rows) for name, rows in parts.items()}
    by_plugin = Counter[str]()
    for row in (*parts["sections"], *parts["tools"]):
        by_plugin[row["plugin"]] += row["tokens"]
    answers = (e.usage for e in reversed(request.history) if e.role == "assistant" and e.usage)
    return {
        "sessionKey": rehearsed.session.key,
        "model": request.model.ref,
        "window": request.model.context_window,
        "tokens": totals | {"total": sum(totals.values())},
        "lastReportedTokens": next((usage.total for usage in answers), None),
        "bytes": len(_compact(body).encode(errors="replace")),
        "callsBefore": rehearsed.calls_before,
        "plugins": dict(by_plugin.most_common()),
        **parts,
        "method": METHOD,
        "request": body,
    }


def _compact(data: Json) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def _row(name: str, plugin: str, tokens: int) -> Json:
    return {"name": name, "plugin": plugin, "tokens": tokens}


def _history(request: ModelRequest, plugins: dict[str, str]) -> list[Json]:
    sizes = Counter[tuple[str, str]]()
    for entry in request.history:
        for name, tokens in _pieces(entry):
            sizes[name, plugins.get(entry.tool or "", "")] += tokens
    return [_row(*key, tokens) for key, tokens in sizes.most_common() if tokens]


def _pieces(entry: Entry) -> Iterator[tuple[str, int]]:
    kind = KINDS.get(entry.role, f"results of {entry.tool}")
    yield kind if entry.role == "summary" else "notes", sum(map(estimate_tokens, entry.notes))
    for block in entry.content:
        if isinstance(block, Text):
            yield kind, estimate_tokens(block.text)
        elif isinstance(block, ToolCall):
            yield "tool calls", estimate_tokens(block.name + _compact(block.arguments))
        elif isinstance(block, Image):
            yield "images", IMAGE_TOKENS
