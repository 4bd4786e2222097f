"""Ranks skills by the words that their names and descriptions share with a text."""

import math
import re
import unicodedata
from collections import defaultdict

from openclaw.services import Skill

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_ENDING = re.compile(r"(?<=\w{3})(ions?|ings?|ie[sd]|ers?|ed|es|e|y|(?<!s)s)$")
_COMMON = (
    "a about all also am an and any are as at be but by can could did do does for from get good "
    "had has have hello help hey hi how i if in into is it its just let like me my need no not now "
    "of ok okay on or our out please should so some than thank thanks that the their them then "
    "there these they this to up us use used user using want was we were what when where which who "
    "why will with would yes you your skill skills "
    "你好 您好 谢谢 一下 一个 帮我 请帮 可以 使用 用于 用户 我的 我们 这个 什么 怎么 需要 进行 技能"
)
COMMON = frozenset(_COMMON.split())
READ_CHARS, NAME_WEIGHT, NEAR_BEST, MOST_SUITING = 1000, 2, 0.5, 4


def terms(text: str) -> set[str]:
    """Stems of words, and for scripts without spaces each pair of characters."""
    found: set[str] = set()
    for run, word in _WORD.findall(unicodedata.normalize("NFKC", text).casefold()):
        if run:
            found |= {run[at : at + 2] for at in range(max(len(run) - 1, 1))} - COMMON
        elif len(word) > 1 and word not in COMMON:
            found.add(_ENDING.sub("", word))
    return found


class Index:
    def __init__(self, skills: list[Skill]) -> None:
        self._skills = skills
        self._weights: dict[str, dict[int, float]] = defaultdict(dict)
        for number, skill in enumerate(skills):
            described = terms(skill.description)
            brevity = 1 / (0.75 + len(described) / 60)  # or a wordy skill would match everything
            for term in described:
                self._weights[term][number] = brevity
            for term in terms(skill.name):
                self._weights[term][number] = NAME_WEIGHT

    def search(self, query: str) -> list[Skill]:
        scores = self._scores(query, len(self._skills))
        return [self._skills[number] for number, _ in scores]

    def suiting(self, message: str) -> list[Skill]:
        """The best few. A word that many skills have says nothing, and is not counted."""
        scores = self._scores(message, max(8, len(self._skills) // 8))[:MOST_SUITING]
        return [self._skills[n] for n, score in scores if score >= NEAR_BEST * scores[0][1]]

    def _scores(self, text: str, commonest: int) -> list[tuple[int, float]]:
        scores: dict[int, float] = defaultdict(float)
        ends = text if len(text) <= 2 * READ_CHARS else f"{text[:READ_CHARS]} {text[-READ_CHARS:]}"
        for term in sorted(terms(ends) & self._weights.keys()):
            if len(holders := self._weights[term]) <= commonest:
                rarity = math.log(1 + len(self._skills) / len(holders))
                for number, weight in holders.items():
                    scores[number] += rarity * weight
        return sorted(scores.items(), key=lambda scored: (-scored[1], scored[0]))
