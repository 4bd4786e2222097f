"""A file's text as the model sees it, with LF and no BOM, and the way back to its own bytes."""

import io
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import BinaryIO, NamedTuple

from openclaw import OpenClawError
from openclaw.files import decode_text, guess_encoding

BOM = "\ufeff"
SAMPLE_BYTES = 2**20
_CONTROL = re.compile(r"[\x01-\x06\x0e-\x19]")


class Binary(OpenClawError):
    """A file is not text."""


class Span(NamedTuple):
    """What takes the place of `text[start:end]`."""

    start: int
    end: int
    new: str


def plain(text: str) -> str:
    return text.removeprefix(BOM).replace("\r\n", "\n")


def lines_of(text: str) -> list[str]:
    """With their ends. Unlike `splitlines`, it does not break at a form feed or U+2028."""
    return io.StringIO(text, newline="\n").readlines()


def _separator(text: str) -> str:
    """A lone CR ends a line only in a file that has no LF."""
    return "\r" if "\r" in text and "\n" not in text else "\n"


def _require_text(name: str, text: str) -> None:
    head = text[:8192]
    if "\0" in head or head.startswith("%PDF-") or len(_CONTROL.findall(head)) > 2 + len(head) / 20:
        raise Binary(f"{name} is a binary file. Use a command that knows its format.")


class Lines:
    """Reads a text file of any size, a bounded piece at a time."""

    def __init__(self, name: str, file: BinaryIO) -> None:
        sample = file.read(SAMPLE_BYTES) or b""  # None from a kernel file that would block
        # Most binaries are turned away before the costly guess. Only UTF-32 text has such a run.
        if b"\0" * 8 in sample[:8192]:
            _require_text(name, "\0")
        self.encoding = guess_encoding(sample, whole=len(sample) < SAMPLE_BYTES)
        head = sample.decode(self.encoding, "replace")
        _require_text(name, head)
        file.seek(len(BOM.encode(self.encoding)) if head.startswith(BOM) else 0)
        newline = None if _separator(head) == "\r" else "\n"
        self._text = io.TextIOWrapper(file, self.encoding, "replace", newline)

    def next(self, limit: int) -> str:
        """The next line, or about `limit` characters of it. Empty at the end."""
        line = self._text.readline(limit)
        if line.endswith("\r"):
            line += self._text.read(1)
        return line[:-2] + "\n" if line.endswith("\r\n") else line


class Document:
    """A whole text file that is to be changed."""

    def __init__(self, name: str, data: bytes) -> None:
        raw, self.encoding = decode_text(data)
        _require_text(name, raw)
        self.name, self._bom = name, BOM if raw.startswith(BOM) else ""
        self._raw = raw = raw.removeprefix(BOM)
        self._line_end = re.compile("\r" if _separator(raw) == "\r" else "\r?\n")
        self.text = self._line_end.sub("\n", raw)
        ends = Counter(self._line_end.findall(raw))
        self._usual_end = max(ends, key=ends.__getitem__, default="\n")
        self._mixed = len(ends) > 1

    def rewritten(self, content: str) -> bytes:
        if "\n" not in self.text:  # it has no line ends to keep
            return self._encoded(content.removeprefix(BOM) if self._bom else content)
        return self.changed([Span(0, len(self.text), plain(content))])

    def changed(self, spans: Iterable[Span]) -> bytes:
        """The file with the spans, which must not overlap, replaced. Other bytes stay."""
        crlfs = [found.start() - n for n, found in enumerate(re.finditer("\r\n", self._raw))]
        pieces, done = [], 0
        for span in sorted(spans, key=lambda span: span[:2]):
            start, end = (at + bisect_left(crlfs, at) for at in span[:2])
            pieces += [self._raw[done:start], self._with_ends(span.new, start, end)]
            done = end
        return self._encoded("".join([*pieces, self._raw[done:]]))

    def _with_ends(self, new: str, start: int, end: int) -> str:
        """Where ends are mixed, a line keeps its own, and a new line takes its neighbour's."""
        if not self._mixed:
            return new.replace("\n", self._usual_end)
        replaced = self._raw[start:end]
        following = self._line_end.search(self._raw, end)
        ends = self._line_end.findall(replaced)
        ends.append(following[0] if following else ends[-1] if ends else self._usual_end)
        old, lines = self._line_end.split(replaced), new.split("\n")
        ended = []
        for _, i, old_end, j, new_end in SequenceMatcher(None, old, lines).get_opcodes():
            for n, line in enumerate(lines[j:new_end]):
                ended.append(line + ends[max(0, min(i + n, old_end - 1))])
        return "".join(ended[:-1]) + lines[-1]

    def _encoded(self, text: str) -> bytes:
        try:
            return (self._bom + text).encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise OpenClawError(
                f"{self.name} is saved as {self.encoding}, which cannot hold {character!r} "
                f"(U+{ord(character):04X}). Leave it out, or first convert the file: "
                f"iconv -f {self.encoding.replace('_', '-')} -t utf-8"
            ) from error
