"""Chooses a few tools and shortens their schemas. Calls are still checked against the full ones."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from openclaw import Tool, ToolFilter

_LONGEST_DESCRIPTION = 160
_SUBSCHEMAS = ("items", "additionalProperties", "anyOf", "oneOf", "allOf")
_CLOSED = ("additionalProperties", False)


def few_tools(tools: Sequence[Tool], wanted: Sequence[str], most: int) -> list[Tool]:
    """Those wanted, in that order; then those in no policy group, as a person's own tools are."""
    rules = [ToolFilter(reason="", allow=(pattern,)) for pattern in wanted]
    ranked = [tool for rule in rules for tool in tools if rule.permits(tool)]
    ranked += [tool for tool in tools if tool.group is None]
    if len(tools) <= most:
        ranked += tools
    return list({tool.name: tool for tool in ranked}.values())[:most]


def short_tool(tool: Tool, keep: Sequence[str] | None) -> Tool:
    schema = tool.parameters if keep is None else _narrowed(_flattened(tool, keep), keep)
    return tool.model_copy(
        update={"description": _first_sentence(tool.description), "parameters": _terse(schema)}
    )


def _flattened(tool: Tool, keep: Sequence[str]) -> dict[str, Any]:
    """Offers one item's fields in place of a list of objects, if the tool takes them that way."""
    properties = tool.parameters.get("properties", {})
    for name, schema in properties.items():
        item = schema.get("items") if isinstance(schema, dict) else None
        if not (tool.prepare and isinstance(item, dict)) or name in keep:
            continue
        fields = item.get("required", [])
        if fields and set(fields) <= set(keep) and _gathers(tool, fields, name):
            required = [other for other in tool.parameters.get("required", []) if other != name]
            return tool.parameters | {
                "properties": properties | item.get("properties", {}),
                "required": list(dict.fromkeys([*required, *fields])),
            }
    return tool.parameters


def _gathers(tool: Tool, fields: Sequence[str], into: str) -> bool:
    with suppress(Exception):  # then it plainly does not take them
        return bool(tool.prepare and tool.prepare({field: field for field in fields}).get(into))
    return False


def _narrowed(schema: dict[str, Any], keep: Sequence[str]) -> dict[str, Any]:
    properties = schema.get("properties", {})
    names = [*keep, *schema.get("required", [])]
    return schema | {"properties": {name: properties[name] for name in names if name in properties}}


def _terse(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_terse(option) for option in schema]
    if not isinstance(schema, dict):
        return schema
    terse: dict[str, Any] = {}
    for key, value in schema.items():
        if key == "properties":
            terse[key] = {name: _terse(one) for name, one in value.items()}
        elif key == "description":
            terse[key] = _first_sentence(value)
        elif key not in ("title", "examples", "$schema") and (key, value) != _CLOSED:
            terse[key] = _terse(value) if key in _SUBSCHEMAS else value
    return terse


def _first_sentence(text: str) -> str:
    sentence = re.split(r"(?<=[.!?])\s+(?=[A-Z`])|(?<=。)", " ".join(text.split()), maxsplit=1)[0]
    if len(sentence) <= _LONGEST_DESCRIPTION:
        return sentence
    return sentence[: _LONGEST_DESCRIPTION - 1] + "…"
