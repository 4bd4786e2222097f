"""Finding files by name, and lines by content."""

import math
import re
import stat
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from openclaw import OpenClawError

from .disk import Disk
from .excerpts import PAGE_BYTES, clipped, counted, size_of
from .patterns import Pattern, expression, wildcard
from .text import Binary, Lines
from .walking import SEARCH_SECONDS, OutOfTime, Walk

PIECE = 2**20
"""A longer line is searched in pieces."""
MOST_CONTEXT = 20


def find_files(disk: Disk, pattern: str, name: str, limit: int) -> str:
    # The folders that a pattern spells out are entered even if they are ignored, or elsewhere.
    spelt = re.match(r"([^*?\[{\\]*/)?(.*)", pattern, re.DOTALL)
    assert spelt
    folders, rest = spelt[1] or "", spelt[2] or "*"
    root = disk.locate(folders if folders.startswith(("/", "~/")) else f"{name}/{folders}")
    wanted = wildcard(f"/{rest}" if folders else rest)
    depth = math.inf if "**" in rest or "/" not in pattern else rest.count("/") + 1
    walk = Walk(disk, root)
    found = (disk.name(path) for path, below in walk.files(depth) if wanted.matches(below))
    return _report(walk, ((line, True) for line in found), limit)


def find_lines(
    disk: Disk,
    source: str,
    name: str,
    glob: str | None,
    literal: bool,
    ignore_case: bool,
    context: int,
    limit: int,
) -> str:
    pattern = expression(source, literal=literal, ignore_case=ignore_case)
    root, context = disk.locate(name), min(context, MOST_CONTEXT)
    walk = Walk(disk, root)
    if not stat.S_ISDIR(disk.status(root).st_mode):
        return _report(walk, _matches(disk, walk, root, pattern, context), limit)
    wanted = wildcard(re.sub(r"^\./", "/", glob or "*").removeprefix("!"))
    excluding = (glob or "").startswith("!")

    def everywhere() -> Iterator[tuple[str, bool]]:
        for path, below in walk.files():
            if (wanted.matches(below) or wanted.matches(disk.name(path))) != excluding:
                yield from _matches(disk, walk, path, pattern, context, skippable=True)

    return _report(walk, everywhere(), limit)


def _matches(
    disk: Disk, walk: Walk, path: Path, pattern: Pattern, context: int, *, skippable: bool = False
) -> Iterator[tuple[str, bool]]:
    """Lines to show, each with whether it is a match rather than the context of one."""
    name, before, owed = disk.name(path), deque[tuple[int, str]](maxlen=context), 0
    for count, (number, line) in enumerate(_numbered(disk, walk, path, skippable)):
        if count % 64 == 0 or len(line) > 1000:
            walk.checkpoint()
        if (at := pattern.find(line)) is not None:
            yield from ((f"{name}-{n}- {clipped(text, disk.redact)}", False) for n, text in before)
            yield f"{name}:{number}: {clipped(line, disk.redact, around=at)}", True
            before.clear()
            owed = context
        elif owed:
            yield f"{name}-{number}- {clipped(line, disk.redact)}", False
            owed -= 1
        else:
            before.append((number, line))


def _numbered(disk: Disk, walk: Walk, path: Path, skippable: bool) -> Iterator[tuple[int, str]]:
    try:
        with disk.open(path) as file:
            lines, number = Lines(disk.name(path), file), 1
            while piece := lines.next(PIECE):
                yield number, piece.removesuffix("\n")
                number += piece.endswith("\n")
    except OpenClawError as error:
        if not skippable:
            raise
        walk.unreadable += not isinstance(error, Binary)


def _report(walk: Walk, found: Iterator[tuple[str, bool]], limit: int) -> str:
    shown, notes, room, matches = [], [], PAGE_BYTES, 0
    try:
        for line, is_match in found:
            if (room := room - size_of(line) - 1) < 0 or (is_match and matches == limit):
                more = "Narrow the search" + ("" if room < 0 else ", or raise limit")
                notes.append(f"There are more than these {matches}. {more}.")
                break
            shown.append(line)
            matches += is_match
    except OutOfTime:
        notes.append(f"The search stopped unfinished after {SEARCH_SECONDS} s. Narrow path.")
    if not (shown or notes):
        notes.append("No matches. What git ignores is searched only when path names it.")
    if walk.unreadable:
        notes.append(f"Could not read {counted(walk.unreadable, 'path')}.")
    return "\n".join([*shown, *([f"\n[{' '.join(notes)}]"] if notes else [])]).lstrip("\n")
