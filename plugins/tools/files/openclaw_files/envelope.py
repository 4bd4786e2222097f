"""Parses the `*** Begin Patch` envelope."""

import re
from dataclasses import dataclass, field

from openclaw import OpenClawError

from .text import plain

BEGIN, END = "*** Begin Patch", "*** End Patch"
_HEADER = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to):(.*)")
_LINE_NUMBERS = re.compile(r"^-\d+(,\d+)? \+\d+(,\d+)? @@.*")


@dataclass
class Hunk:
    anchors: list[str] = field(default_factory=list)
    """Lines that come before it, from its `@@` lines."""
    lines: list[str] = field(default_factory=list)
    """Each begins with a space, `-` or `+`."""
    at_end: bool = False

    @property
    def old(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "+"]


@dataclass
class Section:
    action: str
    path: str
    move_to: str | None = None
    hunks: list[Hunk] = field(default_factory=list)


def parse(patch: str) -> list[Section]:
    """Whatever surrounds the envelope, such as a code fence, is left aside."""
    lines = plain(patch).split("\n")
    begin = next((n for n, line in enumerate(lines) if line.strip() == BEGIN), None)
    ends = [n for n, line in enumerate(lines) if line.strip() == END]
    if begin is None or not ends:
        raise OpenClawError(
            f'The patch lacks its line "{BEGIN if begin is None else END}". Send all of it, as in:'
            f"\n{BEGIN}\n*** Update File: a.txt\n@@\n kept\n-old\n+new\n{END}"
        )
    sections: list[Section] = []
    blanks = 0
    for number, line in enumerate(lines[begin + 1 : ends[-1]], begin + 2):
        if not line:
            blanks += 1
        elif line.rstrip() not in (BEGIN, END):
            try:
                _take(sections, line, blanks)
            except ValueError as error:
                raise OpenClawError(
                    f"Line {number} of the patch, {line[:80]!r}: {error}."
                ) from None
            blanks = 0
    if not sections:
        raise OpenClawError('The patch is empty. Add a section, such as "*** Update File: a.txt".')
    return sections


def _take(sections: list[Section], line: str, blanks: int) -> None:
    """Empty lines count only inside a hunk, where they have lost their mark."""
    header = _HEADER.fullmatch(line)
    if header and header[1] != "Move to":
        sections.append(Section(header[1].removesuffix(" File"), header[2].strip()))
        return
    if not sections or sections[-1].action == "Delete":
        raise ValueError('expected "*** Add File:", "*** Update File:" or "*** Delete File:"')
    section = sections[-1]
    hunks = section.hunks = section.hunks or [Hunk()]
    if line == r"\ No newline at end of file":
        return
    if line.rstrip() == "*** End of File":
        hunks[-1].at_end = True
    elif section.action == "Add":
        if line[0] != "+":
            raise ValueError("each line of a new file must begin with +")
        hunks[-1].lines += ["+"] * blanks + [line]
    elif header:
        section.move_to = header[2].strip()
    elif line.startswith("@@"):
        hunks += [Hunk()] if hunks[-1].lines else []
        anchor = _LINE_NUMBERS.sub("", line[2:].strip()).removesuffix("@@").strip()
        hunks[-1].anchors += [anchor] if anchor else []
    elif line[0] in " -+":
        hunks[-1].lines += [" "] * (blanks if hunks[-1].lines else 0) + [line]
    else:
        raise ValueError("each line must begin with a space (kept), - (removed), + (added) or @@")
