"""What to show a model whose text was not found in a file."""

from collections.abc import Callable
from difflib import get_close_matches

from .excerpts import MASK, clipped
from .text import lines_of

SHOWN_LINES = 12
COMPARED_LINES = 20_000
COMPARED_WIDTH = 200


def nearest(text: str, wanted: str, redact: Callable[[str], str]) -> str:
    if MASK in wanted and MASK not in text:
        return f"{MASK} only hides a secret from you: match the text before or after it."
    lines, sought = lines_of(text), lines_of(wanted)[:100]
    places: dict[str, list[int]] = {}
    for number, line in enumerate(lines):
        places.setdefault(_gist(line), []).append(number)

    # Each sought line that the file has votes for where the passage starts. Rare ones count more.
    votes: dict[int, float] = {}
    gists = [(n, gist) for n, line in enumerate(sought) if (gist := _gist(line))]
    for n, gist in gists:
        for number in places.get(gist, [])[:100]:
            votes[number - n] = votes.get(number - n, 0) + len(gist) / len(places[gist])
    if not votes and gists:
        n, gist = max(gists, key=lambda pair: len(pair[1]))
        known = list(places)[:COMPARED_LINES]
        close = [line for line in known if gist in line] or get_close_matches(gist, known, 1, 0.5)
        votes = {places[line][0] - n: 1 for line in close[:1]}
    if not votes:
        return "Nothing there is like it: read the file again."

    start = max(0, max(votes, key=votes.__getitem__))
    passage = lines[start : start + len(sought)]
    pairs = enumerate(zip(passage, sought, strict=False))
    skipped = max(0, next((n for n, (has, asked) in pairs if has != asked), 0) - SHOWN_LINES // 2)
    shown = lines_of(redact("".join(passage[skipped : skipped + SHOWN_LINES])))
    excerpt = "\n".join(clipped(line, redact) for line in shown)
    return f"The nearest text, from line {start + skipped + 1}:\n{excerpt}"


def _gist(line: str) -> str:
    return " ".join(line[:COMPARED_WIDTH].split())
