"""Adds up what speaks for each chunk, and picks results that do not repeat each other."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from .shelves import Filed

KEYWORDS, MEANING, RERANKER = 3, 2, 0.3
"""Evidence for a full match, for an identical vector, and for each unit of log odds."""
REPEAT = 0.8
"""What each further result from the same section keeps of its evidence."""


class Candidate(NamedTuple):
    evidence: float
    chunk: Filed

    @property
    def score(self) -> float:
        return -math.expm1(-self.evidence)


def strongest(scores: Mapping[int, float], most: int) -> list[int]:
    return [number for _, number in heapq.nlargest(most, zip(scores.values(), scores, strict=True))]


def fused(
    chunks: Mapping[int, Filed], matched: Mapping[int, float], close: Mapping[int, float]
) -> list[Candidate]:
    """Best first, and of those that overlap only the best."""
    candidates = (
        Candidate(KEYWORDS * matched.get(number, 0) + MEANING * close.get(number, 0), chunk)
        for number, chunk in chunks.items()
    )
    kept: dict[str, list[Candidate]] = {}
    for candidate in _best_first(candidates):
        new, others = candidate.chunk, kept.setdefault(candidate.chunk.path, [])
        if candidate.evidence > 0 and not any(_overlap(new, old) for _, old in others):
            others.append(candidate)
    return _best_first(candidate for others in kept.values() for candidate in others)


def varied(candidates: Iterable[Candidate]) -> list[Candidate]:
    """In the order to show. The evidence stays, so that no repeat falls below a threshold."""
    seen: Counter[tuple[str, str]] = Counter()
    weighed = []
    for candidate in _best_first(candidates):
        section = candidate.chunk.path, candidate.chunk.title
        weighed.append((candidate.evidence * REPEAT ** seen[section], candidate))
        seen[section] += 1
    return [candidate for _, candidate in sorted(weighed, key=lambda pair: -pair[0])]


def reranked(candidates: Sequence[Candidate], chances: Sequence[float]) -> list[Candidate]:
    """Counted from the least likely, so that a question which none answers loses no result."""
    odds = [math.log((chance + 1e-6) / (1 - chance + 1e-6)) for chance in chances]
    return [
        Candidate(evidence + RERANKER * (own - min(odds)), chunk)
        for (evidence, chunk), own in zip(candidates, odds, strict=True)
    ]


def _best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Age only breaks ties: the date that begins a title, or else the time of writing."""

    def order(candidate: Candidate) -> tuple[float, str, float]:
        title = candidate.chunk.title
        day = title[:10] if title[:4].isdigit() else "undated"
        return round(candidate.evidence, 6), day, candidate.chunk.at

    return sorted(candidates, key=order, reverse=True)


def _overlap(one: Filed, other: Filed) -> bool:
    """Pieces of one long line share its number and none of its words."""
    if one.first == one.last == other.first == other.last:
        return False
    return one.first <= other.last and other.first <= one.last
