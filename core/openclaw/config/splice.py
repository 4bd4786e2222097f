"""Changes one value in a JSON5 text, and no other byte."""

import json
import re
from typing import Any, NamedTuple

from openclaw.config import syntax
from openclaw.config.keys import Keys, join
from openclaw.config.syntax import Node
from openclaw.errors import ConfigError

_REST_OF_LINE = re.compile(r"[ \t]*(?://[^\r\n\u2028\u2029]*)?\r?\n")


class Inserted(NamedTuple):
    """A new item for a list. The one that has its index moves on, with its comments."""

    item: Any


def splice(text: str, keys: Keys, value: Any, mount: Keys = ()) -> str:
    """The text with `value` at `keys`; None removes what is there. Errors name `mount` first."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if syntax.is_blank(text):
        text += (newline if text.strip("\ufeff") else "") + "{}" + newline
    node = syntax.outline(text)
    if isinstance(value, Inserted):
        for key in keys[:-1]:
            node = node.member(key) or node
        return _insert_before(text, node, int(keys[-1]), value.item, newline)
    for depth, key in enumerate(keys):
        opener, parent = text[node.start], node
        if found := node.member(key):
            node = found
            continue
        if value is None:
            return text
        if opener == "[" and key != str(len(node.members)):
            raise ConfigError(
                f"{join(mount + keys[:depth])} is a list: its next index is {len(node.members)}."
            )
        if opener not in "{[" and text[node.start : node.end] != "null":
            raise ConfigError(
                f"{join(mount + keys[:depth])} is not an object. Set it as a whole instead."
            )
        for inner in reversed(keys[depth + (opener in "{[") :]):
            value = [value] if inner == "0" else {inner: value}
        if opener in "{[":
            return _insert(text, node, key if opener == "{" else None, value, newline)
        break
    if value is None:
        text = _remove(text, parent, node)
        return splice(text, keys, None) if text[parent.start] == "{" else text  # a duplicate key
    return (
        text[: node.start] + _dump(value, _indent(text, node.key_start), newline) + text[node.end :]
    )


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _dump(value: Any, indent: str | None, newline: str) -> str:
    flat = indent is None or (
        isinstance(value, list) and not any(isinstance(v, dict) for v in value)
    )
    text = json.dumps(
        value, ensure_ascii=False, indent=None if flat else "\t" if "\t" in (indent or "") else 2
    )
    text = re.sub("[\u2028\u2029\ud800-\udfff]", lambda m: f"\\u{ord(m[0]):04x}", text)
    return text.replace("\n", newline + (indent or ""))


def _insert(text: str, parent: Node, key: str | None, value: Any, newline: str) -> str:
    last = parent.members[-1] if parent.members else None
    bare = (
        last
        and text[last.key_start] not in "\"'"
        and re.fullmatch(r"[A-Za-z_$][\w$]*", key or "", re.A)
    )
    label = "" if key is None else f"{key if bare else _dump(key, None, newline)}: "
    closer = parent.end - 1
    end = len(text[:closer].rstrip(" \t"))
    comma = "," if last and last.comma is not None else ""
    if text[end - 1] == "\n":  # the bracket has its own line: add a line above it
        indent = _indent(text, last.key_start) if last else _indent(text, closer) + "  "
        added = indent + label + _dump(value, indent, newline) + comma + newline
    elif last or key is None:
        end = end if not last else last.end if last.comma is None else last.comma + 1
        added = " " * bool(last) + label + _dump(value, None, newline) + comma
    else:
        outer, end = _indent(text, closer), closer
        added = f"{newline}{outer}  {label}{_dump(value, outer + '  ', newline)}{newline}{outer}"
    text = text[:end] + added + text[end:]
    return text[: last.end] + "," + text[last.end :] if last and not comma else text


def _insert_before(text: str, parent: Node, index: int, value: Any, newline: str) -> str:
    start = parent.members[index].start
    opening = (parent.members[index - 1].comma or 0) if index else parent.start
    if line_end := _REST_OF_LINE.match(text, opening + 1):
        indent, start = _indent(text, start), line_end.end()
        return f"{text[:start]}{indent}{_dump(value, indent, newline)},{newline}{text[start:]}"
    return f"{text[:start]}{_dump(value, None, newline)}, {text[start:]}"


def _remove(text: str, parent: Node, node: Node) -> str:
    start, end = node.key_start, node.end
    if node.comma is not None:
        text = text[: node.comma] + text[node.comma + 1 :]
    before, after = len(text[:start].rstrip(" \t")), re.compile(r"[ \t]*\r?\n").match(text, end)
    if after and text[before - 1] == "\n":
        start, end = before, after.end()
    elif text[before - 1] == ",":
        start = before
    text = text[:start] + text[end:]
    if node.comma is None and len(parent.members) > 1:  # plain JSON must stay plain JSON
        comma = parent.members[-2].comma or 0
        text = text[:comma] + text[comma + 1 :]
    return text
