"""Turns history into messages. No message depends on what was said after it."""

import hashlib
import json
import re
from collections.abc import Sequence
from itertools import groupby

from openclaw.kit.completions.reasoning import replay
from openclaw.values import Entry, Image, Json, Model, ModelRequest, Text, ToolCall

SUMMARY_HEADING = "[Summary of the conversation so far]"
NO_IMAGE = "[An image was left out, since this model cannot read it.]"
NOTHING = "(empty)"


def render_history(
    request: ModelRequest, *, images_in_results: bool, reasoning_for: str | None
) -> list[Json]:
    """With `reasoning_for` None, no reasoning is handed back."""
    model, messages = request.model, list[Json]()
    for role, run in groupby(request.history, key=lambda entry: entry.role):
        entries = list(run)
        if role == "assistant":
            spoken = (entry for entry in entries if entry.text.strip() or entry.calls)
            messages += [_assistant(entry, model, reasoning_for) for entry in spoken]
        elif role != "tool":
            messages += [_user(entry, model) for entry in entries]
        elif model.compat.get("supportsTools", True):
            messages += _results(entries, model, images_in_results)
        else:
            messages += [_user(entry, model) for entry in entries]
    return messages


def mark_for_cache(messages: Sequence[Json], reader: str, *, long: bool) -> None:
    marker = {"type": "ephemeral", "ttl": "1h"} if long else {"type": "ephemeral"}
    for message in messages:
        if message["role"] == "tool" and reader == "litellm":
            message["cache_control"] = marker  # Anthropic wants it on the result, not inside
        elif isinstance(message["content"], str):
            message["content"] = [_text(message["content"]) | {"cache_control": marker}]
        elif message["content"]:
            message["content"][-1]["cache_control"] = marker


def _user(entry: Entry, model: Model) -> Json:
    headings = {"summary": [SUMMARY_HEADING], "tool": [f"[Result of {entry.tool}]"]}
    before = [*headings.get(entry.role, ()), *entry.notes]
    parts = [_text(note) for note in before if note.strip()] + _parts(entry, model)
    return {"role": "user", "content": _content(parts)}


def _assistant(entry: Entry, model: Model, reasoning_for: str | None) -> Json:
    if not model.compat.get("supportsTools", True):
        told = [f"[Called {call.name} with {_arguments(call)}]" for call in entry.calls]
        return {"role": "assistant", "content": "\n\n".join(filter(None, [entry.text, *told]))}
    message: Json = {"role": "assistant", "content": entry.text if entry.text.strip() else None}
    if entry.calls:
        message["tool_calls"] = [
            {
                "id": _call_id(call.id, model),
                "type": "function",
                "function": {"name": _tool_name(call.name), "arguments": _arguments(call)},
            }
            for call in entry.calls
        ]
    if model.compat.get("requiresReasoningContentOnAssistantMessages"):
        message["reasoning_content"] = ""
    if reasoning_for and entry.model == model.ref:
        replay(entry, message, reasoning_for)
    return message


def _results(entries: Sequence[Entry], model: Model, images_in_results: bool) -> list[Json]:
    messages, shown_after = list[Json](), list[Json]()
    for entry in entries:
        parts, call_id = _parts(entry, model), _call_id(entry.call_id or "", model)
        images = [part for part in parts if part["type"] != "text"]
        if images and not images_in_results:
            parts = [part for part in parts if part["type"] == "text"]
            parts.append(_text("[Its images follow in the next message.]"))
            shown_after += [_text(f"[Images from {entry.tool}, call {call_id}]"), *images]
        messages.append({"role": "tool", "tool_call_id": call_id, "content": _content(parts)})
    return messages + ([{"role": "user", "content": shown_after}] if shown_after else [])


def _parts(entry: Entry, model: Model) -> list[Json]:
    parts = []
    for block in entry.content:
        if isinstance(block, Text) and block.text.strip():
            parts.append(_text(block.text))
        elif isinstance(block, Image) and model.images:
            url = f"data:{block.media_type};base64,{block.data}"
            parts.append({"type": "image_url", "image_url": {"url": url}})
        elif isinstance(block, Image):
            parts.append(_text(NO_IMAGE))
    return parts


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _content(parts: list[Json]) -> str | list[Json]:
    """A plain string where that will do, since every server reads one. Some refuse an empty one."""
    if all(part["type"] == "text" for part in parts):
        return "\n\n".join(part["text"] for part in parts) or NOTHING
    return parts


def _arguments(call: ToolCall) -> str:
    """Never the malformed text: servers parse this, and would refuse the session from then on."""
    return json.dumps(call.arguments, ensure_ascii=False)


def _tool_name(name: str) -> str:
    """A name that a model made up must not get later requests refused either."""
    return re.sub(r"[^a-zA-Z0-9_.-]", "_", name)[:64] or "unnamed"


def _call_id(call_id: str, model: Model) -> str:
    """One provider's ids can be too long or too odd for the next. Mistral takes nine characters."""
    accepted = r"[a-zA-Z0-9]{9}" if "stral" in model.ref.lower() else r"[\w.:-]{1,40}"
    if re.fullmatch(accepted, call_id, re.ASCII):
        return call_id
    return hashlib.sha256(call_id.encode()).hexdigest()[:9]
