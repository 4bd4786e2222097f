"""BM25 over FTS5's lists of words.

FTS5's own `bm25` would weigh words by chunks that the searcher may not see, gives scores that mean
nothing by themselves, and reads every match of a common word.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

from . import words
from .database import Database

MOST_MATCHES = 12_000
"""How many one search reads. The rarest words come first, and they decide the order anyway."""
SATURATION = 1.2


def scores(db: Database, query: str, tags: Sequence[str]) -> dict[int, float]:
    """By chunk id. About 1 for a chunk that has each of the query's words once."""
    within = f"tags:({' OR '.join(tags)})"
    total = _count(db, within, -1)
    terms = {f'text:"{term}"': weight for term, weight in words.terms(query).items()}
    counts = {term: _count(db, f"{term} AND {within}", MOST_MATCHES + 1) for term in terms}
    weights = {term: weight * _rarity(counts[term], total) for term, weight in terms.items()}
    whole, room, common = sum(weights.values()), MOST_MATCHES, []
    found: dict[int, float] = defaultdict(float)
    for term in sorted(filter(counts.get, terms), key=counts.__getitem__):
        if (room := room - counts[term]) < 0:
            common.append(term)
            continue
        share = weights[term] / whole * (SATURATION + 1)
        matches = db.rows("SELECT rowid, mentions(words) FROM words(?)", f"{term} AND {within}")
        for chunk, times in matches:
            found[chunk] += share * times / (times + SATURATION)
    while common:  # these count only together; if they never meet, fewer of them do
        together = " AND ".join([*common, within])
        statement = "SELECT rowid FROM words(?) ORDER BY rowid DESC LIMIT ?"
        matches = db.rows(statement, together, MOST_MATCHES)
        share = sum(weights[term] for term in common) / whole
        for (chunk,) in matches:
            found[chunk] += share
        common = [] if matches else common[: len(common) // 2]
    return dict(found)


def _count(db: Database, match: str, most: int) -> int:
    return int(db.one("SELECT count(*) FROM (SELECT 1 FROM words(?) LIMIT ?)", match, most))


def _rarity(count: int, total: int) -> float:
    count = max(count, 1)
    return math.log(1 + (max(total - count, 0) + 0.5) / (count + 0.5))
