"""Cuts a text into the passages that are indexed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from pathlib import PurePosixPath
from typing import NamedTuple

SIZE = 1000
"""In UTF-8 bytes, which track tokens in any script: about 250, as much as small models read."""
LONGEST_TITLE = 200
_HEADING = re.compile(r"(#{1,6})[ \t]+(\S.*)")
_LINE_END = re.compile(r"\r\n?|\n")


class Chunk(NamedTuple):
    title: str
    """The headings above it. They are searched with it."""
    text: str
    first: int
    last: int


class _Line(NamedTuple):
    number: int
    text: str


def lines_of(text: str) -> list[str]:
    """As an editor counts them: `splitlines` would also break at a form feed."""
    lines = _LINE_END.split(text)
    return lines if lines[-1] else lines[:-1]


def of_note(path: str, text: str) -> list[Chunk]:
    """Windows of whole lines that overlap by half, and never cross a heading."""
    return [
        Chunk(title, _joined(window), window[0].number, window[-1].number)
        for title, section in _sections(_name_of(path), lines_of(text))
        for window in _windows(section)
    ]


def pieces(line: str) -> Iterator[str]:
    """A line in parts that fit a chunk, broken after a space or a full stop where there is one."""
    start = 0
    while start < len(line):
        piece = line[start : start + SIZE].encode()[:SIZE].decode(errors="ignore")
        if start + len(piece) < len(line):
            cut = max(piece.rfind(mark, len(piece) // 2) for mark in " 。，、")
            piece = piece[: cut + 1] or piece
        yield piece
        start += len(piece)


def _name_of(path: str) -> str:
    name = PurePosixPath(path).stem
    with suppress(ValueError):
        return f"{name} {date.fromisoformat(name[:10]):%B}"
    return "" if name.lower() == "memory" else name


def _sections(name: str, lines: Sequence[str]) -> Iterator[tuple[str, list[_Line]]]:
    headings = {0: name}
    title, fenced, has_body = name, False, False
    section: list[_Line] = []
    for number, line in enumerate(lines, 1):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if not fenced and (heading := _HEADING.match(line)):
            if has_body:
                yield title, section
                section, has_body = [], False
            level = len(heading[1])
            headings = {n: text for n, text in headings.items() if n < level} | {level: heading[2]}
            title = " / ".join(filter(None, headings.values()))[-LONGEST_TITLE:]
        elif line.strip():
            has_body = True
        section += [_Line(number, piece) for piece in pieces(line.rstrip())]
    yield title, section


def _windows(lines: Sequence[_Line]) -> Iterator[Sequence[_Line]]:
    sizes = [len(line.text.encode()) for line in lines]
    start = end = 0
    while end < len(lines):
        reached, end, size = end, start + 1, sizes[start]
        while end < len(lines) and (size := size + sizes[end]) <= SIZE:
            end += 1
        if end > reached:
            yield lines[start:end]
        start = (start + end + 1) // 2


def _joined(window: Sequence[_Line]) -> str:
    """A run of blank lines becomes one."""
    before = [window[0].number, *(line.number for line in window)]
    gaps = ("\n" * min(line.number - n, 2) for line, n in zip(window, before, strict=False))
    return "".join(gap + line.text for gap, line in zip(gaps, window, strict=True))
