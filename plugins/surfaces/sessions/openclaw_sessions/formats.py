"""A session as data, as JSONL, as Markdown, and as text for a terminal."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from openclaw import Entry, Image, Session, Text, ToolCall
from openclaw.cli import printable_json
from openclaw.kit.times import milliseconds, stamp

EXPORT_VERSION = 1
SHORT_LINES, SHORT_CHARS = 6, 600


def summary(session: Session) -> dict[str, Any]:
    return {
        "key": session.key,
        "sessionId": session.id,
        "agentId": session.agent,
        "createdAt": milliseconds(session.created_at),
        "updatedAt": milliseconds(session.updated_at),
        "messages": session.entries,
        "inputTokens": session.usage.input,
        "outputTokens": session.usage.output,
        "totalTokens": session.usage.total,
        "cost": session.usage.cost,
        "settings": session.settings,
    }


def as_data(session: Session, entries: Sequence[Entry]) -> dict[str, Any]:
    return summary(session) | {"entries": [_record(entry) for entry in entries]}


def as_jsonl(session: Session, entries: Sequence[Entry]) -> str:
    header = {"type": "export", "version": EXPORT_VERSION} | summary(session)
    records = [header, *map(_record, entries)]
    return "".join(f"{printable_json(record)}\n" for record in records)


def as_markdown(session: Session, entries: Sequence[Entry]) -> str:
    parts = [f"# {session.key}", f"Session `{session.id}`, agent `{session.agent}`."]
    for entry in entries:
        parts.append(f"## {entry.number}. {_speaker(entry)} · {stamp(entry.at)}")
        for block in entry.content:
            if isinstance(block, Text):
                parts.append(_fenced(block.text) if entry.role == "tool" else _closed(block.text))
            elif isinstance(block, ToolCall):
                parts += [f"Calls `{block.name}`:", _fenced(_arguments(block, indent=2), "json")]
            elif isinstance(block, Image):
                parts.append(f"*An image ({block.media_type}).*")
    return "\n\n".join(parts) + "\n"


def as_text(session: Session, entries: Sequence[Entry], *, full: bool) -> str:
    parts = [f"{session.key} · {session.entries} messages · id {session.id}"]
    for entry in entries:
        body = "\n".join(_text_blocks(entry, str if full else _shortened)).replace("\n", "\n    ")
        parts.append(f"{entry.number}. {_speaker(entry)} · {stamp(entry.at)}\n    {body}")
    return "\n\n".join(parts)


def _record(entry: Entry) -> dict[str, Any]:
    fields = entry.model_dump(mode="json", exclude_none=True)
    return {"number": entry.number} | fields | {"at": milliseconds(entry.at)}


def _text_blocks(entry: Entry, shorten: Callable[[str], str]) -> Iterator[str]:
    for block in entry.content:
        if isinstance(block, Text):
            yield shorten(block.text) if entry.role == "tool" else block.text
        elif isinstance(block, ToolCall):
            yield f"→ {block.name} {shorten(_arguments(block))}"
        elif isinstance(block, Image):
            yield f"[{block.media_type}]"


def _speaker(entry: Entry) -> str:
    if entry.role == "tool":
        return f"{entry.tool} {'error' if entry.is_error else 'result'}"
    if entry.role == "summary":
        return f"summary of 1 to {entry.replaces}"
    detail = entry.model or (
        entry.sender and " ".join((entry.sender.name or entry.sender.id).split())
    )
    return f"{entry.role} ({detail})" if detail else entry.role


def _arguments(call: ToolCall, indent: int | None = None) -> str:
    return call.malformed or json.dumps(call.arguments, indent=indent, ensure_ascii=False)


def _shortened(text: str) -> str:
    kept = "\n".join(text.split("\n", SHORT_LINES)[:SHORT_LINES])[:SHORT_CHARS]
    left_out = len(text.rstrip()) - len(kept)
    return f"{kept}\n[{left_out} more characters; see --full]" if left_out > 0 else text.rstrip()


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max([2, *map(len, re.findall(r"`+", text))]) + "`"
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _closed(text: str) -> str:
    """An answer that was cut off inside a code block must not swallow the messages after it."""
    opened = ""
    for fence, rest in re.findall(r"^(`{3,}(?!.*`)|~{3,})(.*)$", text, re.M):
        if not opened:
            opened = fence
        elif fence.startswith(opened) and not rest.strip():
            opened = ""
    return f"{text}\n{opened}" if opened else text
