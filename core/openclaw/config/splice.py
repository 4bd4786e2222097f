"""Changes values in a JSON5 text, and no other byte."""

import json
import re
from collections.abc import Iterable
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
            return _insert(text, node, {key: value}, newline)
        break
    if value is None:
        text = _remove(text, parent, node)
        return splice(text, keys, None) if text[parent.start] == "{" else text  # a duplicate key
    return _replace(text, node, value, newline)


def splice_all(text: str, changes: Iterable[tuple[Keys, Any]]) -> str:
    """As `splice` for each in turn, but for spacing. A `LookupError` if one depends on another."""
    if syntax.is_blank(text):
        raise LookupError
    newline = "\r\n" if "\r\n" in text else "\n"
    outline = _Outline(text)
    edits: dict[int, tuple[Node, Node, Any]] = {}
    added: dict[Keys, dict[str, Any]] = {}
    leading_to_added: set[Keys] = set()
    for keys, value in changes:
        parent = outline.container(keys[:-1])
        is_list = text[parent.start] == "["
        if (keys[:-1] if is_list and value is None else keys) in leading_to_added:
            raise LookupError
        if node := outline.member(parent, keys[-1]):
            edits[node.start] = parent, node, value
            outline.changed.add(node.start)
            if value is None:
                outline.drop(parent, keys[-1])
        elif value is not None:
            members = added.setdefault(keys[:-1], {})
            if is_list and keys[-1] != str(len(outline.items(parent)) + len(members)):
                raise LookupError
            members[keys[-1]] = value
            leading_to_added.update(keys[: end + 1] for end in range(len(keys)))
    untouched = len(text)
    for start in sorted(edits, reverse=True):  # from the end, so that the other spans hold
        parent, node, value = edits[start]
        if node.end > untouched:
            raise LookupError
        untouched = start
        if value is not None:
            text = _replace(text, node, value, newline)
            continue
        text = _remove(text, parent, node)
        if node.comma is None:  # it was the last, and the comma before it has gone too
            parent.members.pop()
            for last in parent.members[-1:]:
                last.comma = None
    outline = _Outline(text)
    parents = [(outline.container(at), members) for at, members in added.items()]
    for parent, members in sorted(parents, key=lambda pair: -pair[0].end):
        text = _insert(text, parent, members, newline)
    return text


class _Outline:
    """Finds a member without going through the others."""

    def __init__(self, text: str) -> None:
        self._text, self._root = text, syntax.outline(text)
        self._named: dict[int, dict[str, Node]] = {}
        self._items: dict[int, list[Node]] = {}
        self.changed: set[int] = set()

    def container(self, keys: Keys) -> Node:
        node = self.member(self.container(keys[:-1]), keys[-1]) if keys else self._root
        if not node or self._text[node.start] not in "{[":
            raise LookupError
        return node

    def member(self, parent: Node, key: str) -> Node | None:
        if self._text[parent.start] == "[":
            items = self.items(parent)
            node = items[int(key)] if key.isdecimal() and int(key) < len(items) else None
        else:
            if parent.start not in self._named:
                self._named[parent.start] = {node.key: node for node in parent.members}
            node = self._named[parent.start].get(key)
        if node and node.start in self.changed:
            raise LookupError
        return node

    def drop(self, parent: Node, key: str) -> None:
        if self._text[parent.start] == "[":
            del self.items(parent)[int(key)]
        elif len(self._named[parent.start]) < len(parent.members):  # a duplicate may show through
            raise LookupError

    def items(self, parent: Node) -> list[Node]:
        if parent.start not in self._items:
            self._items[parent.start] = list(parent.members)
        return self._items[parent.start]


def _replace(text: str, node: Node, value: Any, newline: str) -> str:
    written = _dump(value, _indent(text, node.key_start), newline)
    return text[: node.start] + written + text[node.end :]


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


def _insert(text: str, parent: Node, members: dict[str, Any], newline: str) -> str:
    last, is_list = parent.members[-1] if parent.members else None, text[parent.start] == "["
    has_bare_keys = last and text[last.key_start] not in "\"'"

    def label(key: str) -> str:
        bare = has_bare_keys and re.fullmatch(r"[A-Za-z_$][\w$]*", key, re.A)
        return "" if is_list else f"{key if bare else _dump(key, None, newline)}: "

    def written(indent: str | None) -> str:
        gap = ", " if indent is None else f",{newline}{indent}"
        return gap.join(label(key) + _dump(one, indent, newline) for key, one in members.items())

    closer = parent.end - 1
    end = len(text[:closer].rstrip(" \t"))
    comma = "," if last and last.comma is not None else ""
    if text[end - 1] == "\n":  # the bracket has its own line: add a line above it
        indent = _indent(text, last.key_start) if last else _indent(text, closer) + "  "
        added = indent + written(indent) + comma + newline
    elif last or is_list:
        end = end if not last else last.end if last.comma is None else last.comma + 1
        added = " " * bool(last) + written(None) + comma
    else:
        outer, end = _indent(text, closer), closer
        added = f"{newline}{outer}  {written(outer + '  ')}{newline}{outer}"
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
