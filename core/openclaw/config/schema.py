"""Puts the plugins' JSON Schemas together, and checks the configuration against them."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from openclaw.config.keys import Keys, children, join, lookup

Schema = dict[str, Any]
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
        elif closed and not key.startswith(("_", "//")):  # people write comments as keys
            yield (*at, key)


@cache
def original_keys() -> dict[Keys, list[str]]:
    lines = Path(__file__).with_name("original-keys.txt").read_text("utf-8").splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return {tuple(filter(None, parent.split("."))): keys for parent, *keys in rows}


def known_beside(schema: Schema, keys: Keys) -> list[str]:
    """The keys that could stand where this one does, ours and the original's."""
    known = [key for found in describing(schema, keys[:-1]) for key in found.get("properties", {})]
    for parent, names in original_keys().items():
        if len(parent) == len(keys) - 1 and all(
            p in (k, "*") for p, k in zip(parent, keys, strict=False)
        ):
            known += names
    return known


def violations(data: Any, sections: Mapping[str, Schema]) -> Iterator[tuple[Keys, str]]:
    """What is wrong with the values, without quoting any: one may be a secret."""
    tops = {path.strip().split(".")[0] for paths in sections for path in paths.split("|")}
    if not any(lookup(data, (top,)) is not None for top in tops):
        return
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    for found in Draft202012Validator(compose(sections)).iter_errors(data):
        error = best_match([found])
        keys, rule = tuple(map(str, error.absolute_path)), error.validator_value
        choices = rule if isinstance(rule, list) else [rule]
        match error.validator:
            case "type":
                wanted = f"must be of type {' or '.join(map(str, choices))}"
            case "enum":
                wanted = f"must be one of {', '.join(map(json.dumps, choices))}"
            case "required" | "additionalProperties":
                wanted = f"is not right: {error.message}"
            case "anyOf" | "oneOf":
                wanted = "has none of the shapes that `openclaw config schema` allows"
            case other:
                wanted = f"must satisfy {other} {rule}"
        yield keys, f"{join(keys)} {wanted}."
