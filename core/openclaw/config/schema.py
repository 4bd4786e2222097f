"""Puts the plugins' JSON Schemas together, and checks the configuration against them."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from openclaw.config.keys import Keys, children
from openclaw.config.sources import Unset
from openclaw.errors import did_you_mean

Schema = dict[str, Any]
COMMENT_KEYS = ("_", "//")  # plain JSON has no comments, so people write them as keys
DEFINITIONS: Schema = {
    "strings": {"type": "array", "items": {"type": "string"}},
    "ids": {"type": "array", "items": {"type": ["string", "integer"]}},
    "secret": {
        "type": ["string", "object"],
        "writeOnly": True,
        "required": ["source", "id"],
        "properties": {
            "source": {"enum": ["env", "file", "exec", "store"]},
            "provider": {"type": "string"},
            "id": {"type": "string"},
        },
    },
}
_KEYWORDS: dict[str, type] = {
    "$ref": str, "pattern": str, "properties": dict, "patternProperties": dict, "anyOf": list,
    "oneOf": list, "allOf": list, "enum": list, "required": list,
}  # fmt: skip


@cache
def core_sections() -> dict[str, Schema]:
    return dict(json.loads(Path(__file__).with_name("schema.json").read_bytes()))


def compose(*owners: Mapping[str, Schema]) -> Schema:
    """One schema from sections keyed by path. `*` is any key, and `a | b` is two places."""
    root: Schema = {"type": "object", "$defs": DEFINITIONS}
    for sections in owners:
        for paths, section in sections.items():
            for path in paths.split("|"):
                nested = section
                for key in reversed(path.strip().split(".")):
                    holder = "patternProperties" if key == "*" else "properties"
                    nested = {"type": "object", holder: {"" if key == "*" else key: nested}}
                root = _unite(root, nested)
    return root


def _unite(first: Any, second: Any) -> Any:
    if not (isinstance(first, dict) and isinstance(second, dict)):
        return second
    return first | {k: _unite(first[k], v) if k in first else v for k, v in second.items()}


def describing(schema: Schema, keys: Keys) -> list[Schema]:
    """The schemas that speak of a path."""
    found = _alternatives(schema)
    for key in keys:
        found = _below(found, key)
    return found


def _alternatives(schema: Any) -> list[Schema]:
    if not isinstance(schema, dict):
        return [{}] if schema is True else []
    others = [*schema.get("anyOf", []), *schema.get("oneOf", []), *schema.get("allOf", [])]
    others.append(DEFINITIONS.get(schema.get("$ref", "").removeprefix("#/$defs/")))
    return [schema, *(found for other in others for found in _alternatives(other))]


def _below(schemas: list[Schema], key: str) -> list[Schema]:
    found = []
    for schema in schemas:
        found += _alternatives(
            schema.get("properties", {}).get(key, schema.get("additionalProperties"))
        )
        for pattern, below in schema.get("patternProperties", {}).items():
            found += _alternatives(below) if re.search(pattern, key) else []
        found += _alternatives(schema.get("items")) if key.isdecimal() else []
    return found


def unclaimed(node: Any, schemas: list[Schema], at: Keys = ()) -> Iterator[Keys]:
    """The topmost keys that no schema names. One that lists no properties claims them all."""
    closed = isinstance(node, dict) and any("properties" in schema for schema in schemas)
    for key, child in children(node):
        if below := _below(schemas, key):
            yield from unclaimed(child, below, (*at, key))
        elif closed and not key.startswith(COMMENT_KEYS):
            yield (*at, key)


@cache
def original_keys() -> dict[Keys, list[str]]:
    known: dict[Keys, list[str]] = {}
    for line in Path(__file__).with_name("original-keys.txt").read_text("utf-8").splitlines():
        parents, *names = line.split()
        for parent in parents.split("|") if parents != "#" else ():
            known.setdefault(tuple(filter(None, parent.split("."))), []).extend(names)
    return known


def known_beside(schema: Schema, keys: Keys) -> list[str]:
    """The keys that could stand where this one does, ours and the original's."""
    known = [key for found in describing(schema, keys[:-1]) for key in found.get("properties", {})]
    parent = list(keys[:-1])
    if parent[:1] == ["channels"] and parent[2:3] == ["accounts"] and len(parent) > 3:
        del parent[2:4]  # an account has its channel's keys
    if parent[:2] == ["agents", "entries"] and len(parent) > 2:
        # An agent has the keys of the defaults, and its own copies of some top sections.
        parent[:3] = (
            [] if parent[3:4] in (["tools"], ["memory"], ["tts"]) else ["agents", "defaults"]
        )
    for pattern, names in original_keys().items():
        if len(pattern) == len(parent) and all(
            p in (k, "*") for p, k in zip(pattern, parent, strict=True)
        ):
            known += names
    return known


def violations(data: Any, sections: Mapping[str, Schema]) -> Iterator[tuple[Keys, str]]:
    """What is wrong, with {} for the path. No value is quoted: one may be a secret."""
    paths = (path.strip().partition("*")[0] for paths in sections for path in paths.split("|"))
    if not any(_reaches(data, path.split(".")) for path in paths):
        return
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    try:
        errors = list(Draft202012Validator(compose(sections)).iter_errors(data))
    except Exception as fault:  # one plugin's schema must not take the others down
        yield (), f"A schema in plugin.json cannot be applied ({type(fault).__name__})."
        return
    for found in errors:
        error = best_match([found])
        keys, rule = tuple(map(str, error.absolute_path)), error.validator_value
        choices = rule if isinstance(rule, list) else [rule]
        hint = ""
        match error.validator:
            case _ if isinstance(error.instance, Unset):
                yield keys, error.instance.complaint
                continue
            case "type":
                wanted = f"must be of type {' or '.join(map(str, choices))}"
            case "enum":
                wanted = f"must be one of {', '.join(map(json.dumps, choices))}"
                words = [choice for choice in choices if isinstance(choice, str)]
                hint = did_you_mean(str(error.instance), words)
            case "minimum" | "maximum":
                wanted = f"must be at {'least' if error.validator == 'minimum' else 'most'} {rule}"
            case "required" | "additionalProperties":
                wanted = f"is not right: {error.message}"
            case "anyOf" | "oneOf":
                wanted = "has none of the shapes that `openclaw config schema` allows"
            case "not" if isinstance(rule, dict) and "description" in rule:
                wanted = rule["description"]
            case other:
                wanted = f"must satisfy {other} {rule}"
        yield keys, f"{{}} {wanted}.{hint}"


def _reaches(node: Any, keys: list[str]) -> bool:
    """Whether anything is written at the path, or in its way."""
    for key in filter(None, keys):
        if isinstance(node, dict):
            node = node.get(key)
    return node is not None


def check_shape(schema: Any) -> None:
    """Raise ValueError for what would break the functions here, without importing jsonschema."""
    if isinstance(schema, bool):
        return
    if not isinstance(schema, dict):
        raise ValueError(f"{schema!r} is not a JSON Schema")
    for keyword, kind in _KEYWORDS.items():
        if keyword in schema and not isinstance(schema[keyword], kind):
            raise ValueError(f'"{keyword}" has the wrong type in a schema')
    if "$ref" in schema and schema["$ref"].removeprefix("#/$defs/") not in DEFINITIONS:
        raise ValueError(f'"$ref" may name only #/$defs/{", ".join(DEFINITIONS)}')
    kinds = schema.get("type", [])
    for name in kinds if isinstance(kinds, list) else [kinds]:
        if name not in ("string", "number", "integer", "boolean", "object", "array", "null"):
            raise ValueError(f'a schema has no type "{name}"')
    for pattern in [schema.get("pattern", ""), *schema.get("patternProperties", ())]:
        re.compile(pattern)
    for keyword in ("properties", "patternProperties", "anyOf", "oneOf", "allOf"):
        for _, inner in children(schema.get(keyword)):
            check_shape(inner)
    for keyword in ("items", "additionalProperties"):
        check_shape(schema.get(keyword, True))
