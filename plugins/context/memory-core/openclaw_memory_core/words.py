"""Words to index and to look for, also in scripts that put no spaces between them.

A run of such characters becomes each single one and each adjacent pair, so no dictionary is needed.
"""

import re
import unicodedata
from collections.abc import Iterator

TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
MOST_TERMS = 48
PART_OF_A_WORD = 0.3
"""The weight of one character out of a longer run."""
_HAN = "\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_KANA, _HANGUL = "\u3041-\u3096\u30a1-\u30fa\u30fc", "\uac00-\ud7a3"
_THAI_LAO_BURMESE_KHMER = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3"
_UNSPACED = re.compile(f"([{_HAN}{_KANA}{_HANGUL}{_THAI_LAO_BURMESE_KHMER}]+)")
# A Korean word of one syllable is followed by its particle.
_MAY_STAND_ALONE = re.compile(f"[{_HAN}]|^[{_HANGUL}]")
_VARIATION_SELECTORS = re.compile("[\ufe00-\ufe0f]")  # they would glue an emoji's end to a word
_EMPTY_WORDS = frozenset(
    re.findall(
        r"[a-z]+|\S",
        """a about after all also am an and any are as at be been before being both but by can could
        did do does doing for from had has have having he her hers him his how i if in into is it
        its me might my no nor not of on or our s she should so some such t than that the their them
        then there these they this those to too us was we were what when where which while who whom
        whose why will with would you your 的了是在和我你他她它们吗呢吧啊什么怎哪这那个有""",
    )
)


def indexed(text: str) -> str:
    """The text as the tokenizer should see it."""
    return _UNSPACED.sub(lambda run: f" {' '.join([*run[0], *_pairs(run[0])])} ", _folded(text))


def terms(query: str) -> dict[str, float]:
    """What to look for, and the weight of each. No term holds a character of FTS5's syntax."""
    found = dict(_weighted(_folded(query)))
    telling = {
        term: weight
        for term, weight in found.items()
        if term not in _EMPTY_WORDS
        and not (_UNSPACED.match(term) and _EMPTY_WORDS.issuperset(term))
    }
    heaviest = sorted((telling or found).items(), key=lambda term: -term[1])
    return dict(heaviest[:MOST_TERMS])


def says_something(query: str) -> bool:
    return not _EMPTY_WORDS.issuperset(terms(query))


def _weighted(text: str) -> Iterator[tuple[str, float]]:
    for number, piece in enumerate(_UNSPACED.split(text)):
        if number % 2 == 0:
            kept = (c if unicodedata.category(c)[0] in "LNM" else " " for c in piece)
            yield from ((word, 1) for word in "".join(kept).split())
        elif len(piece) == 1:
            yield piece, 1
        else:
            yield from ((single, PART_OF_A_WORD) for single in _MAY_STAND_ALONE.findall(piece))
            for pair in _pairs(piece):
                yield pair, 1 if _EMPTY_WORDS.isdisjoint(pair) else PART_OF_A_WORD


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def _folded(text: str) -> str:
    return _VARIATION_SELECTORS.sub("", unicodedata.normalize("NFKC", text).casefold())
