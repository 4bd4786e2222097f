"""Paths into the configuration: `a.b[0]["with.dot"]` as text, or a tuple of keys."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from openclaw.errors import ConfigError

Keys = tuple[str, ...]
_STEP = re.compile(r"""\[(?:"([^"]*)"|'([^']*)'|([^\[\]]+))\]|(?:^|\.)([^.\[\]]+)""")


def split(path: str | Keys) -> Keys:
    return path if isinstance(path, tuple) else _parsed(path)


@lru_cache(1024)
def _parsed(path: str) -> Keys:
    steps = list(_STEP.finditer(path))
    if "".join(step[0] for step in steps) != path:
        raise ConfigError(f'"{path}" is not a path. Write it like this: a.b[0]["key.with.dots"]')
    return tuple(step[step.lastindex or 0] for step in steps)


def join(keys: Keys) -> str:
    return "".join(map(_step, keys)).removeprefix(".")


def _step(key: str) -> str:
    if key and not re.search(r"[.\[\]]", key):
        return f".{key}"
    return f"['{key}']" if '"' in key else f'["{key}"]'


def last_name(keys: Keys) -> str:
    """The last key that is not an index."""
    return next((key for key in reversed(keys) if not key.isdecimal()), "")


def lookup(node: Any, keys: Keys) -> Any:
    """None if it is not there."""
    for key in keys:
        if isinstance(node, dict):
            node = node.get(key)
        elif isinstance(node, list) and key.isdecimal() and int(key) < len(node):
            node = node[int(key)]
        else:
            return None
    return node


def children(node: Any) -> list[tuple[str, Any]]:
    if isinstance(node, list):
        return [(str(index), item) for index, item in enumerate(node)]
    return list(node.items()) if isinstance(node, dict) else []


def leaves(node: Any, at: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    if not children(node):
        yield at, node
    for key, child in children(node):
        yield from leaves(child, (*at, key))


def is_deeper(node: dict[str, Any] | list[Any], levels: int) -> bool:
    """Whether more lists and objects than that lie within each other. It does not recurse."""
    level: list[Any] = [node]
    for _ in range(levels):
        inside = (x for one in level for x in (one.values() if isinstance(one, dict) else one))
        if not (level := [x for x in inside if isinstance(x, dict | list)]):
            return False
    return True


def copied(node: Any) -> Any:
    """What `copy.deepcopy` gives for JSON, in a tenth of the time."""
    if isinstance(node, dict):
        return {key: copied(child) for key, child in node.items()}
    return [copied(item) for item in node] if isinstance(node, list) else node


def merge(weaker: Any, stronger: Any) -> Any:
    """Objects merge deeply; anything else is replaced."""
    if not (isinstance(weaker, dict) and isinstance(stronger, dict)):
        return weaker if stronger is None else stronger
    return {key: merge(weaker.get(key), stronger.get(key)) for key in weaker | stronger}
