"""Chooses where one message ends and the next begins."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from openclaw.services import MarkupNode

from .budget import Budget
from .document import Document

LINE = regex.compile(r"\n")
SENTENCE = regex.compile(r"[.!?…؟।][\p{Pe}\p{Pf}\"']*\s|[。！？][\p{Pe}\p{Pf}]*")
WORD = regex.compile(r"[^\S\u00a0\u202f]|[，、；：\u200b]")
GRAPHEME = regex.compile(r"\X")
NOT_SPACE = regex.compile(r"[^ \t\n]|[ ]\p{M}")
LEAST_FILL = 1 / 3
"""A better kind of boundary is not worth a message shorter than this share of what would fit."""


class Splitter:
    def __init__(self, document: Document, budget: Budget) -> None:
        self._document, self._text, self._budget = document, document.text, budget
        self._reach = budget.capabilities.limit + len("\n\n")
        """No more of the text can go into one message, counting the gap that is not sent."""

    def messages(self, *, block_by_block: bool) -> Iterator[MarkupNode]:
        edges = [0, *(self._document.blocks if block_by_block else ()), len(self._text)]
        for start, stop in pairwise(edges):
            while (start := self._first_shown(start, stop)) < stop:
                end = self._cut(start, stop)
                if message := self._message(start, end):
                    yield message
                start = end

    def _first_shown(self, start: int, stop: int) -> int:
        """Past the white space, unless that is the indentation of code."""
        if not (found := NOT_SPACE.search(self._text, start, stop)):
            return stop
        if not self._document.is_in("pre", found.start()):
            return found.start()
        return max(start, self._text.rfind("\n", start, found.start()) + 1)

    def _message(self, start: int, end: int) -> MarkupNode | None:
        shown = self._text[start:end].rstrip(" \t\n")
        return self._document.tree(start, start + len(shown)) if shown.strip() else None

    def _fits(self, start: int, end: int) -> bool:
        if end - start > self._reach:
            return False
        message = self._message(start, end)
        return message is None or self._budget.fits(message)

    def _cut(self, start: int, stop: int) -> int:
        if self._fits(start, stop):
            return stop
        ends = range(start + 1, min(stop, start + self._reach + 1))
        furthest = start + bisect_right(ends, False, key=lambda end: not self._fits(start, end))
        candidates = self._candidates(start, furthest, stop)
        return next((end for end in candidates if self._fits(start, end)), start + 1)

    def _candidates(self, start: int, furthest: int, stop: int) -> Iterator[int]:
        """Best first."""
        document, window = self._document, self._text[start : furthest + 1]
        least = start + (furthest - start) * LEAST_FILL
        for blocks in (document.blocks, document.inner_blocks):
            at = bisect_right(blocks, furthest)
            if not at or (end := blocks[at - 1]) <= start:
                continue
            if end >= least or self._fits(end, self._block_end(end, blocks, stop)):
                yield end
        graphemes = {start + found.end() for found in GRAPHEME.finditer(window)} - {furthest + 1}
        for boundary in (LINE, SENTENCE, WORD):
            found_ends = (start + found.end() for found in boundary.finditer(window))
            ends = [e for e in found_ends if e in graphemes and not document.is_in("marker", e - 1)]
            yield from (end for end in reversed(ends) if end >= least)
            if ends and self._spares_what_follows(ends[-1], boundary, stop):
                yield ends[-1]
        yield from sorted(graphemes, reverse=True)
        yield from range(furthest, start, -1)

    def _spares_what_follows(self, cut: int, boundary: regex.Pattern[str], stop: int) -> bool:
        """A long address, or a line of code or of a table, is worth a short message before it."""
        rigid = self._document.is_in("pre", cut) or self._document.is_in("table", cut)
        if not (boundary is WORD or (boundary is LINE and rigid)):
            return False
        following = boundary.search(self._text, cut, min(stop, cut + self._reach + 1))
        return self._fits(cut, following.end() if following else stop)

    def _block_end(self, start: int, blocks: Sequence[int], stop: int) -> int:
        for ends in (blocks, self._document.blocks):
            if (at := bisect_right(ends, start)) < len(ends):
                stop = min(stop, ends[at])
        return stop
