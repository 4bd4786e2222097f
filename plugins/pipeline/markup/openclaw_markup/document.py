"""A parsed reply as one string, any stretch of which can be had as a tree of its own."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from typing import NamedTuple

from openclaw.services import MarkupNode


@dataclass(eq=False)
class Span:
    """A `MarkupNode` yet to get its children, or a list `item` whose value is its indentation."""

    kind: str
    value: str = ""


Path = tuple[Span, ...]


class Run(NamedTuple):
    text: str
    path: Path


@dataclass
class Draft:
    """Collects runs, and notes which of them begin a block."""

    runs: list[Run] = field(default_factory=list)
    blocks: list[int] = field(default_factory=list)
    inner_blocks: list[int] = field(default_factory=list)
    gap: str = ""
    """What parts the next run from the last."""

    def add(self, text: str, path: Path = ()) -> None:
        if not text:
            return
        if self.gap and self.runs:
            last = self.runs[-1].path
            shared = tuple(span for span, other in zip(path, last, strict=False) if span is other)
            self.runs.append(Run(self.gap, shared))
            if not any(span.kind == "heading" for span in last):  # it stays with what follows
                inner = shared or self.gap == "\n"
                (self.inner_blocks if inner else self.blocks).append(len(self.runs))
        self.runs.append(Run(text, path))
        self.gap = ""


class Document:
    def __init__(self, draft: Draft) -> None:
        self._runs = draft.runs
        self._offsets = [0, *accumulate(len(run.text) for run in draft.runs)]
        self.text = "".join(run.text for run in draft.runs)
        self.blocks = [self._offsets[index] for index in draft.blocks]
        self.inner_blocks = [self._offsets[index] for index in draft.inner_blocks]
        self._starts: dict[Span, int] = {}
        for run, offset in zip(draft.runs, self._offsets, strict=False):
            for span in run.path:
                self._starts.setdefault(span, offset)

    def is_in(self, kind: str, offset: int) -> bool:
        return any(span.kind == kind for span in self._runs[self._index(offset)].path)

    def tree(self, start: int, end: int) -> MarkupNode:
        return tree_of([*self._stretch(start, end)])

    def _index(self, offset: int) -> int:
        return bisect_right(self._offsets, offset) - 1

    def _stretch(self, start: int, end: int) -> Iterator[Run]:
        for index in range(self._index(start), self._index(end - 1) + 1):
            (text, path), offset = self._runs[index], self._offsets[index]
            text = text[max(start - offset, 0) : end - offset]
            # An item whose marker is in an earlier message has nothing to line up with.
            indent = "".join(s.value for s in path if s.kind == "item" and self._starts[s] >= start)
            if path and (table := path[-1]).kind == "table":
                past_header = start >= self._starts[table] + len(table.value)
                text = table.value + text if past_header else text
            yield Run(text.replace("\n", "\n" + indent), tuple(s for s in path if s.kind != "item"))


def tree_of(runs: Sequence[Run]) -> MarkupNode:
    return MarkupNode("message", children=_nodes(runs, 0))


def _nodes(runs: Sequence[Run], depth: int) -> tuple[MarkupNode, ...]:
    nodes = []
    for spans, group in groupby(runs, key=lambda run: run.path[depth : depth + 1]):
        if spans and (span := spans[0]).kind != "marker":
            nodes.append(MarkupNode(span.kind, span.value, _nodes([*group], depth + 1)))
        else:
            nodes.append(
                MarkupNode("marker" if spans else "text", "".join(run.text for run in group))
            )
    return tuple(nodes)
