"""Removes the reasoning that some models write between tags in their answer."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .prose import Prose, Remainder, settled

NAMES = r"think(?:ing)?|thoughts?|antthinking|reasoning|scratchpad|inner_monologue"
TAG = re.compile(
    rf"<[ ]?(?P<closes>/)?[ ]?(?:\w{{1,12}}:)?(?:(?P<final>final)|{NAMES})"
    r"(?:[ ][^<>`\n]{0,60}?)?(?P<empty>/)?>",
    re.I,
)
UNFINISHED_TAG = re.compile(r"<[ ]?/?[ ]?(?:[a-z][^<>`\n]{0,90})?\Z", re.I)


class Answer(NamedTuple):
    text: str
    lacked_opener: bool


def without_reasoning(text: str, *, partial: bool, opener_optional: bool) -> Answer:
    """With `opener_optional`, the text counts as reasoning until a tag closes it or it is whole."""
    text = settled(text, TAG, UNFINISHED_TAG) if partial else text
    prose, answer, at, lacked_opener = Prose(text, TAG), Remainder(), 0, False
    if opener_optional:
        first = next((tag for tag in _tags(text, 0) if _depth(tag)), None)
        if first and first["closes"]:
            at, lacked_opener = first.end(), True
        elif partial and not first:
            return Answer("", False)
    while tag := prose.find(at, starts_line=answer.starts_line):
        if _depth(tag) < 0:  # all since the last tag was reasoning
            lacked_opener = lacked_opener or at == 0
        else:
            answer.add(text[at : tag.start()])
        at = _reasoning_end(text, tag.end(), partial) if _depth(tag) > 0 else tag.end()
    answer.add(text[at:])
    return Answer(str(answer), lacked_opener)


def _depth(tag: re.Match[str]) -> int:
    return 0 if tag["final"] or tag["empty"] else -1 if tag["closes"] else 1


def _tags(text: str, start: int) -> Iterator[re.Match[str]]:
    """Reasoning need not be sound Markdown, so here only backticks right around a tag quote it."""
    for tag in TAG.finditer(text, start):
        if text[tag.start() - 1 : tag.start()] + text[tag.end() : tag.end() + 1] != "``":
            yield tag


def _reasoning_end(text: str, start: int, partial: bool) -> int:
    """If its tags never balance: after the last one that closes, or the last `<final>`."""
    depth, best_guess = 1, len(text)
    for tag in _tags(text, start):
        if (depth := depth + _depth(tag)) == 0:
            return tag.end()
        if not partial and (_depth(tag) < 0 or (tag["final"] and not tag["closes"])):
            best_guess = tag.end()
    return best_guess
