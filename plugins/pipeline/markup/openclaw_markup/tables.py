"""Three ways to show a table. The first row is the header; `sides` says how columns align."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import zip_longest

import regex

from .budget import PLAIN
from .document import Path, Run, Span, tree_of

Cell = Sequence[Run]
WIDEST = 100
RULES = {"": "---", "left": ":--", "right": "--:", "center": ":-:"}


def as_markdown(rows: Sequence[Sequence[str]], sides: Sequence[str]) -> tuple[str, str]:
    """The header with its rule, and the body."""
    ruled = [rows[0], [RULES[side] for side in sides], *rows[1:]]
    lines = ["| " + " | ".join(c.replace("|", "\\|") for c in row) + " |\n" for row in ruled]
    return "".join(lines[:2]), "".join(lines[2:])


def as_columns(rows: Sequence[Sequence[Cell]], sides: Sequence[str]) -> str | None:
    """Aligned for a monospace font. None if that is too wide to read."""
    texts = [[PLAIN.write(tree_of(cell)) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*texts, strict=True)]
    if sum(widths) + 3 * (len(widths) - 1) > WIDEST:
        return None
    lines = [" | ".join(map(_padded, row, widths, sides)).rstrip() for row in texts]
    lines.insert(1, "-+-".join("-" * width for width in widths))
    return "\n".join(lines)


def as_list(header: Sequence[Cell], row: Sequence[Cell], path: Path) -> Iterator[Run]:
    """One row, as a line `• heading: value` for each cell."""
    pairs = [pair for pair in zip_longest(header, row, fillvalue=()) if any(pair)]
    for index, (heading, value) in enumerate(pairs):
        if index:
            yield Run("\n", path)
        yield Run("• ", (*path, Span("marker")))
        yield from heading
        if heading and value:
            yield Run(": ", path)
        yield from value


def _padded(text: str, width: int, side: str) -> str:
    spare = width - _width(text)
    before = {"right": spare, "center": spare // 2}.get(side, 0)
    return " " * before + text + " " * (spare - before)


def _width(text: str) -> int:
    return sum(2 if _is_wide(grapheme) else 1 for grapheme in regex.findall(r"\X", text))


def _is_wide(grapheme: str) -> bool:
    is_emoji = regex.search(r"\p{Emoji_Presentation}|\uFE0F", grapheme)
    return bool(is_emoji) or unicodedata.east_asian_width(grapheme[0]) in "WF"
