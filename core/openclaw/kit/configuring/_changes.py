"""What differs between two configurations, and what a running host makes of that."""

from collections.abc import Iterator
from typing import Any

from openclaw import Config, Host
from openclaw.cli.plugins.switching import notes_on_removing
from openclaw.config import schema
from openclaw.config.keys import Keys, join, leaves, lookup
from openclaw.config.splice import Inserted
from openclaw.host import _lineup

_ADDRESS = {("gateway", "port"), ("gateway", "bind"), ("gateway", "customBindHost")}


def to_write(config: Config, patch: dict[str, Any]) -> Iterator[tuple[Keys, Any]]:
    """A list that only follows from older keys has no items to change, so it is written whole."""
    modern = config._modern
    for keys, value in _steps(modern.data, patch, patch=True):
        above = (keys[:end] for end in range(len(keys)))
        outer = next((at for at in above if isinstance(lookup(modern.data, at), list)), None)
        is_derived = outer and not any(modern.spellings(outer))
        yield (outer, lookup(patch, outer)) if outer and is_derived else (keys, value)


def _steps(old: Any, new: Any, at: Keys = (), *, patch: bool) -> Iterator[tuple[Keys, Any]]:
    """The fewest values to write, so that comments between the others stay. None removes one.

    As in a JSON merge `patch`, a key that is left out then stays, except within a list.
    """
    if isinstance(old, dict) and isinstance(new, dict):
        for key in new if patch else new | old:
            yield from _steps(old.get(key), new.get(key), (*at, key), patch=patch)
    elif isinstance(old, list) and isinstance(new, list):
        kept = list(old)
        for index in range(len(old)):
            while len(kept) > max(len(new), index) and kept[index : index + 1] != new[index:][:1]:
                del kept[index]
                yield (*at, str(index)), None
        for index, item in enumerate(new):
            before = kept[index] if index < len(kept) else None
            if index < len(kept) < len(new) and before != item and before in new[index + 1 :]:
                kept.insert(index, item)
                yield (*at, str(index)), Inserted(_without_nulls(item))
                continue
            yield from _steps(before, item, (*at, str(index)), patch=False)
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield at, _without_nulls(new)


def _without_nulls(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    return {key: _without_nulls(child) for key, child in node.items() if child is not None}


def effects(host: Host, before: Config, after: Config) -> dict[str, Any]:
    old, new = (dict(leaves(config._modern.data)) for config in (before, after))
    differing = [at for at in old | new if at and repr(old.get(at)) != repr(new.get(at))]
    # An object that has only gained or lost its keys is not a change of its own.
    parents = {at[:end] for at in differing for end in range(len(at))}
    changed = [at for at in differing if at not in parents]
    follows = host.config.get("gateway.reload.mode") != "off"
    other_plugins = _lineup(after) != _lineup(host._opened_with)
    reopens = follows and (other_plugins or not _ADDRESS.isdisjoint(changed))
    waiting = [at for at in changed if not follows or (not reopens and _is_read_once(host, at))]
    still_on = {found.id for found in after.plugins if found.enabled}
    return {
        "changed": list(map(join, changed)),
        "needsRestart": list(map(join, waiting)),
        "reopens": reopens,
        "switchedOff": [
            {"id": found.id, "guard": found.guard, "notes": notes_on_removing(after, found)}
            for found in before.plugins
            if found.enabled and found.id not in still_on
        ],
    }


def _is_read_once(host: Host, at: Keys) -> bool:
    """Its schema says so, or it is a setting of a plugin that failed to start."""
    config = host.config
    about = (one for end in range(len(at)) for one in config._about(at[: end + 1]))
    failed = [found.sections for found in config.plugins if found.id in host.plugin_errors]
    of_failed = schema.describing(schema.compose(*failed), at)
    return bool(of_failed) or any(one.get("needsRestart") for one in about)
