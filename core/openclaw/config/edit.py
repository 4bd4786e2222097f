"""Decides in which file and spelling a change is written, and refuses one that does harm."""

import fcntl
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from openclaw.config import syntax
from openclaw.config.keys import Keys, children, is_deeper, join, leaves, lookup
from openclaw.config.sources import VARIABLE, read_text
from openclaw.config.splice import Inserted, splice
from openclaw.errors import ConfigError
from openclaw.files import write_atomically

if TYPE_CHECKING:
    from openclaw.config import Config


def apply(config: "Config", changes: Mapping[Keys, Any], write: bool) -> "Config":
    with locked(config.path.parent):
        draft = Draft(before := config.reread())
        for keys, value in changes.items():
            draft.change(keys, value)
        old_errors = {problem.message for problem in before.check()}
        for problem in draft.config.check():
            if problem.level == "error" and problem.message not in old_errors:
                raise ConfigError(f"{problem.message} Nothing was changed.")
        if write:
            store(draft.texts)
        return draft.config


def store(texts: Mapping[Path, tuple[str, str]]) -> None:
    """Write each file's text in its encoding, with escapes for what that lacks."""
    for file, (text, encoding) in texts.items():
        if not encoding.startswith("utf"):
            text = "".join(c if c.encode(encoding, "ignore") else json.dumps(c)[1:-1] for c in text)
        write_atomically(file, text.encode(encoding, "surrogateescape"), mode=0o600)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


class Draft:
    """The files with the changes so far, not yet written."""

    def __init__(self, config: "Config") -> None:
        self.config = config
        self.texts: dict[Path, tuple[str, str]] = {}
        self._parse, self._on_disk = lru_cache(16)(syntax.parse), cache(read_text)

    def change(self, keys: Keys, value: Any) -> None:
        if is_deeper([value], max(syntax.MAX_NESTING + 1 - len(keys), 0)):
            raise ConfigError(f"That is nested more than {syntax.MAX_NESTING} deep. Flatten it.")
        modern = self.config._modern
        current = modern.current(keys)
        if isinstance(value, Inserted):
            self._write((*self._place(current[:-1]), current[-1]), value)
            return
        spellings = list(modern.spellings(current))
        if value is None:
            for at in reversed(spellings or [keys]):  # from the end, so that indexes hold
                self._write(at, None)
            return
        value = self._unexpanded(value, current)
        if keys == current:
            keys = self._place(current)
            if keys[:-1] == ("agents", "list") != current[:-1] and isinstance(value, dict):
                value = {"id": current[-1]} | value
            for at in reversed([at for at in spellings if at != keys]):  # or it may show through
                self._write(at, None)
        self._write(keys, value)
        for at, leaf in leaves(value, keys):
            self._require_effect(at, leaf)

    def _place(self, current: Keys) -> Keys:
        """Where the file already keeps the key, or else the nearest object that would hold it."""
        modern = self.config._modern
        for end in range(len(current), 0, -1):
            at = modern.as_written(current[:end])
            written, read = lookup(modern.written, at), lookup(modern.data, current[:end])
            # An old key whose value was converted, such as `disabled`, cannot take today's.
            if isinstance(written, dict | list) or (written is not None and written == read):
                return (*at, *current[end:])
        return current

    def _unexpanded(self, value: Any, current: Keys) -> Any:
        """A value that was read, changed and handed back keeps its `${VAR}`s."""
        raw = leaves(lookup(self.config._modern.data, current), current)
        references = {
            lookup(self.config._data, at): text
            for at, text in raw
            if isinstance(text, str) and VARIABLE.search(text)
        }

        def restore(node: Any) -> Any:
            if not isinstance(node, dict | list):
                return references.get(node, node)
            restored = {key: restore(child) for key, child in children(node)}
            return restored if isinstance(node, dict) else list(restored.values())

        return restore(value)

    def _require_effect(self, keys: Keys, leaf: Any) -> None:
        modern = self.config._modern
        if leaf is None or "$include" in keys:
            return
        if repr(lookup(self.config.written, keys)) != repr(leaf):
            raise ConfigError(f"Another $include overrides {join(keys)}. Edit the files by hand.")
        current = modern.current(keys)
        for rival in modern.spellings(current) if current != keys and leaf != {} else ():
            if rival != keys:
                raise ConfigError(
                    f"{join(keys)} is an old spelling of {join(current)}, which {join(rival)} "
                    f"also gives. Nothing was changed; set {join(current)} instead."
                )

    def _write(self, keys: Keys, value: Any) -> None:
        for (at, file), new in self._edits(keys, value).items():
            text, encoding = self._read(file)
            if (changed := splice(text, keys[len(at) :], new, at)) != text:
                self.texts[file] = changed, encoding
        self.config = self.config.reread(self.texts)

    def _edits(self, keys: Keys, value: Any) -> dict[tuple[Keys, Path], Any]:
        """Set it in the file that has most of its path, or remove it from each that has it."""
        mounts = [(at, file) for at, file in self.config._mounts if keys[: len(at)] == at != keys]
        depths = {mount: self._depth(*mount, keys) for mount in mounts}
        holders = [mount for mount in mounts if depths[mount] == len(keys)]
        edits = dict.fromkeys(holders if value is None or isinstance(value, dict) else ())
        if value is not None:
            deepest = sorted(mounts, key=lambda mount: (-depths[mount], -len(mount[0])))
            edits[next(iter(holders + deepest), ((), self.config.path))] = value
        return edits

    def _depth(self, at: Keys, file: Path, keys: Keys) -> int:
        """How many of the keys lead to something, in the file that is mounted at `at`."""
        data, ends = self._parse(self._read(file)[0], file), range(len(at), len(keys) + 1)
        return max(
            end for end in ends if end == len(at) or lookup(data, keys[len(at) : end]) is not None
        )

    def _read(self, file: Path) -> tuple[str, str]:
        return self.texts.get(file) or (self._on_disk(file) if file.exists() else ("", "utf-8"))
