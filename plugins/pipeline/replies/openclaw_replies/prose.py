"""Finds tokens outside code, in text that may be unfinished.

The Markdown parser cannot do this: what is removed here must not open or close a code block.
"""

import re

FENCE = re.compile(r"([ \t>]*)(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)?(`{3,}+(?!.*`)|~{3,})")
BACKTICKS = re.compile(r"`+")


class Prose:
    """Reads a text from left to right."""

    def __init__(self, text: str, token: re.Pattern[str]) -> None:
        self._text, self._token = text, token
        self._stops = re.compile(rf"{token.pattern}|(?P<stop>\n|\\[`\\]|`+)", token.flags)
        self._line_end = -1
        self._last_run: dict[int, int] = {}
        """Where the line's last run of backticks of each length starts."""

    def find(self, at: int, *, starts_line: bool) -> re.Match[str] | None:
        """The next token. `starts_line` says that nothing before `at` is shown on its line."""
        if not self._token.search(self._text, at):  # the usual case, asked for each streamed piece
            return None
        while True:
            if starts_line and (fence := FENCE.match(self._text, at)):
                at = self._fence_end(fence)
            if not (found := self._stops.search(self._text, at)) or not found["stop"]:
                return found
            starts_line = found[0] == "\n"
            at = self._code_end(found) if found[0].startswith("`") else found.end()

    def _fence_end(self, fence: re.Match[str]) -> int:
        marks = fence[2]
        quote_ends = r"|(?=\n[ \t]*[^ \t>])" if ">" in fence[1] else ""
        margin = r"[ \t>]*" if quote_ends else r"[ \t]*"
        closing = re.compile(rf"\n{margin}{marks[0]}{{{len(marks)},}}[ \t\r]*$" + quote_ends, re.M)
        return (
            found.end() if (found := closing.search(self._text, fence.end())) else len(self._text)
        )

    def _code_end(self, opener: re.Match[str]) -> int:
        """Past the code span that these backticks open on their line, or else past them."""
        text, length = self._text, len(opener[0])
        if opener.start() > self._line_end:
            self._line_end = end if (end := text.find("\n", opener.end())) >= 0 else len(text)
            runs = BACKTICKS.finditer(text, opener.end(), self._line_end)
            self._last_run = {len(run[0]): run.start() for run in runs}
        if self._last_run.get(length, -1) < opener.end():
            return opener.end()
        return next(
            run.end() for run in BACKTICKS.finditer(text, opener.end()) if len(run[0]) == length
        )


class Remainder:
    """What is left of a text when tags are taken out, with no stray spaces where they were."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._after_tag = False

    def add(self, piece: str) -> None:
        if self._after_tag and (self.starts_line or self._pieces[-1].endswith(" ")):
            piece = piece.lstrip(" \t")
        self._pieces += [piece] if piece else []
        self._after_tag = True

    @property
    def starts_line(self) -> bool:
        return not self._pieces or self._pieces[-1].endswith("\n")

    def __str__(self) -> str:
        return "".join(self._pieces)


def settled(text: str, token: re.Pattern[str], unfinished: re.Pattern[str]) -> str:
    """As much of a streamed text as will be read the same way, whatever follows."""
    line = text.rfind("\n") + 1
    backtick = text.find("`", line)
    in_doubt = token.search(text, backtick) if backtick >= 0 else None  # it may yet be code
    found = in_doubt or unfinished.search(text, line)
    return text[: found.start()] if found else text
