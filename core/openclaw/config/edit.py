"""Changes one value in a JSON5 text, and no other byte."""

import fcntl
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from openclaw.config import syntax
from openclaw.config.keys import Keys, join, lookup
from openclaw.config.sources import read_text
from openclaw.config.syntax import Node
from openclaw.errors import ConfigError
from openclaw.files import write_atomically

if TYPE_CHECKING:
    from openclaw.config import Config


def apply(config: "Config", changes: Mapping[Keys, Any]) -> "Config":
    with _locked(config.path.parent):
        before, texts, encodings = config.reread(), dict[Path, str](), dict[Path, str]()
        for keys, value in changes.items():
            for at, file in _homes(before, keys, removing=value is None):
                if file not in texts:
                    texts[file], encodings[file] = (
                        read_text(file) if file.exists() else ("", "utf-8")
                    )
                texts[file] = splice(texts[file], keys[len(at) :], value)
        after = before.reread(texts)
        old_errors = {problem.message for problem in before.check()}
        for problem in after.check():
            if problem.level == "error" and problem.message not in old_errors:
                raise ConfigError(f"{problem.message} Nothing was changed.")
        for file, text in texts.items():
            if encodings[file] not in ("utf-8", "utf-16-le", "utf-16-be"):
                text = "".join(
                    c if c.encode(encodings[file], "ignore") else json.dumps(c)[1:-1] for c in text
                )
            write_atomically(file, text.encode(encodings[file], "surrogateescape"), mode=0o600)
        return after


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _homes(config: "Config", keys: Keys, *, removing: bool) -> list[tuple[Keys, Path]]:
    """To remove: each file that has the key. To set: the file that has most of its path."""

    def depth(mount: tuple[Keys, Path]) -> int:
        at, file = mount
        data = syntax.parse(read_text(file)[0], file)
        ends = range(len(at), len(keys) + 1)
        return max(
            end for end in ends if end == len(at) or lookup(data, keys[len(at) : end]) is not None
        )

    mounts = [(at, file) for at, file in config.mounts if keys[: len(at)] == at != keys]
    if removing:
        return [mount for mount in mounts if depth(mount) == len(keys)]
    return [
        max(
            mounts,
            key=lambda mount: (depth(mount), depth(mount) < len(keys) and len(mount[0])),
            default=((), config.path),
        )
    ]


def splice(text: str, keys: Keys, value: Any) -> str:
    """The text with `value` at `keys`; None removes what is there."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if syntax.is_blank(text):
        text += (newline if text.strip("\ufeff") else "") + "{}" + newline
    node = syntax.outline(text)
    for depth, key in enumerate(keys):
        opener, parent = text[node.start], node
        if found := node.member(key):
            node = found
            continue
        if value is None:
            return text
        if opener == "[" and key != str(len(node.members)):
            raise ConfigError(
                f"{join(keys[:depth])} is a list: its next index is {len(node.members)}."
            )
        if opener not in "{[" and text[node.start : node.end] != "null":
            raise ConfigError(f"{join(keys[:depth])} is not an object. Set it as a whole instead.")
        for inner in reversed(keys[depth + (opener in "{[") :]):
            value = {inner: value}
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
