"""Goes through a folder's files in order, past those that git would ignore."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import trio

from openclaw import OpenClawError
from openclaw.kit.reach import FolderEntry

from .disk import Disk
from .patterns import Pattern, wildcard

SEARCH_SECONDS = 30
IGNORE_FILES = (".git/info/exclude", ".gitignore", ".ignore")
NEVER_ENTERED = (".git", ".hg", ".svn")


class OutOfTime(Exception):
    pass


class _Rule(NamedTuple):
    folder: str
    pattern: Pattern
    ignores: bool
    folders_only: bool


class Walk:
    def __init__(self, disk: Disk, root: Path) -> None:
        self._disk, self._root = disk, root
        self._deadline = time.monotonic() + SEARCH_SECONDS
        self.unreadable = 0

    def checkpoint(self) -> None:
        trio.from_thread.check_cancelled()
        if time.monotonic() > self._deadline:
            raise OutOfTime

    def files(self, depth: float = math.inf) -> Iterator[tuple[Path, str]]:
        """Each with its path from the root. Links to folders are not followed."""
        rules = [rule for folder in self._above() for rule in self._rules(folder)]
        entries = list(self._disk.entries(self._root))
        waiting = self._wanted(self._root, entries, rules, 1)
        while waiting:
            path, entry, rules, level = waiting.pop()
            self.checkpoint()
            entries = []
            try:
                if entry.kind == "folder" and level < depth:
                    entries = list(self._disk.entries(path))
                elif self._disk.kind(path.parent, entry) == "file":
                    yield path, str(path)[len(str(self._root)) :].lstrip("/")
            except OpenClawError:
                self.unreadable += 1
            waiting += self._wanted(path, entries, rules, level + 1)

    def _wanted(
        self, folder: Path, entries: list[FolderEntry], rules: list[_Rule], level: int
    ) -> list[tuple[Path, FolderEntry, list[_Rule], int]]:
        """Last first."""
        names = {entry.name for entry in entries}
        if not names.isdisjoint(name.partition("/")[0] for name in IGNORE_FILES):
            rules = ([] if ".git" in names else rules) + self._rules(folder)
        found = ((folder / entry.name, entry) for entry in sorted(entries, reverse=True))
        return [
            (p, entry, rules, level) for p, entry in found if not self._ignored(p, entry, rules)
        ]

    def _ignored(self, path: Path, entry: FolderEntry, rules: list[_Rule]) -> bool:
        self.checkpoint()
        if entry.name in NEVER_ENTERED:
            return True
        for rule in reversed(rules):
            applies = not rule.folders_only or entry.kind == "folder"
            if applies and rule.pattern.matches(str(path)[len(rule.folder) :].lstrip("/")):
                return rule.ignores
        return False

    def _above(self) -> list[Path]:
        """The root's parents whose rules count: up to its repository's top, or the workspace."""
        for count, folder in enumerate([self._root, *self._root.parents]):
            with suppress(OpenClawError):
                if folder == self._disk.workspace or self._disk.status(folder / ".git"):
                    return list(reversed(self._root.parents[:count]))
        return []

    def _rules(self, folder: Path) -> list[_Rule]:
        lines = []
        for name in IGNORE_FILES:
            with suppress(OpenClawError):
                lines += (
                    self._disk.load(folder / name).data.decode("utf-8-sig", "replace").split("\n")
                )
        rules = []
        for line in (line.rstrip() for line in lines):
            self.checkpoint()
            if line and not line.startswith("#"):
                with suppress(OpenClawError):
                    pattern = wildcard(line.removeprefix("!").removesuffix("/"), braces=False)
                    rules.append(_Rule(str(folder), pattern, line[0] != "!", line[-1] == "/"))
        return rules
