"""Finds a wake phrase at the start of a transcript."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher

WORD = r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+"  # slow to compile
"""Chinese and Japanese have no spaces, so each of their characters counts as a word."""
WORDS_BEFORE = 2
"""Such as "hey" or "OK"."""
SAID, PERHAPS_SAID = 0.85, 0.5


def after_phrase(transcript: str, phrases: Iterable[str], least: float = SAID) -> str | None:
    """What was said after it; None if it was not said. Spaces and small slips do not matter."""
    words = list(re.finditer(WORD, transcript))
    found = []
    for phrase in filter(None, map(_letters, phrases)):
        for start in range(min(WORDS_BEFORE + 1, len(words))):
            for last in words[start : start + len(phrase)]:
                heard = _letters(transcript[words[start].start() : last.end()])
                found.append((SequenceMatcher(None, heard, phrase).ratio(), last.end()))
    likeness, end = max(found, default=(0, 0))
    if likeness < least:
        return None
    return re.sub(r"^[\s,.!?:;…，。！？：；、-]+", "", transcript[end:]).strip()


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))
