"""Carries people's own words past a summary, so that a forgetful summariser cannot lose them.

They are the summary's notes, one for each message, and compete afresh at each compaction.
"""

import math
import re
from collections.abc import Sequence

from openclaw import Entry, Text
from openclaw.kit.tokens import estimate_tokens

from . import tokens
from .voices import OUTSIDER, OWNER, author, quoted

SAID = "Said earlier by "
NEWEST = 2
LONGEST_RULE, RULES_IN_A_MESSAGE = 300, 5
_RULE = re.compile(
    r"\b(?:always|never|don['’]?t|do not|must|only|unless|without|before|from now|remember|"
    r"every time|whenever|prefer|avoid|call me|rule|immer|nie|niemals|bevor|toujours|jamais|"
    r"avant de|siempre|nunca|antes de|sempre|всегда|никогда|прежде|перед|запомни)\b"
    r"|不要|不许|不准|别|必须|务必|总是|永远|一律|以后|今后|之前|前先|记住|記住|必須|以後|"
    r"必ず|常に|絶対|今後|ないで|前に|항상|절대|반드시|앞으로|하지 ?마|전에",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")


def carried(replaced: Sequence[Entry], summary: str, budget: int) -> tuple[str, ...]:
    """Within the budget: the newest, then what reads as a rule, the first, and then the rest."""
    notes = [n for e in replaced if e.role == "summary" for n in e.notes if n.startswith(SAID)]
    notes += [_note(entry, who, budget // 5) for entry in replaced if (who := author(entry))]
    notes = list(dict.fromkeys(reversed(notes)))[::-1]  # a repeat counts where it was last said
    sizes = [estimate_tokens(note) for note in notes]

    def cost(at: int) -> float:
        return sizes[at] * math.sqrt(len(notes) - at)

    places = range(len(notes))
    # The owner's rules come first: nobody else may crowd them out.
    rules = sorted(
        (at for at in places if _is_rule(notes[at], summary)),
        key=lambda at: (not notes[at].startswith(SAID + OWNER), sizes[at]),
    )
    rounds = [
        (places[: -NEWEST - 1 : -1], budget // 2),
        (rules, budget * 5 // 6),
        ([*places[:1], *sorted(places, key=cost)], budget),
    ]
    chosen, used = set[int](), 0
    for candidates, limit in rounds:
        for at in candidates:
            if at not in chosen and used + sizes[at] <= limit:
                chosen.add(at)
                used += sizes[at]
    return tuple(notes[at] for at in sorted(chosen))


def _note(entry: Entry, who: str, limit: int) -> str:
    """Later blocks are attachments, which are not the sender's words."""
    words = next(block.text for block in entry.content if isinstance(block, Text))
    if estimate_tokens(words) > limit:
        ends = tokens.clipped(words, limit // 2)
        sentences = dict.fromkeys(s for s in _SENTENCE_END.split(words) if len(s) <= LONGEST_RULE)
        rules = [s for s in sentences if s not in ends and _RULE.search(s)][:RULES_IN_A_MESSAGE]
        if middle := tokens.clipped(" ".join(rules), limit // 2):
            ends = ends.replace(tokens.GAP, f"{tokens.GAP}{middle}{tokens.GAP}", 1)
        words = ends
    return f"{SAID}{who}: {quoted(words)}"


def _is_rule(note: str, summary: str) -> bool:
    """The summariser is asked to quote rules, which finds them in any language."""
    if note.startswith(SAID + OUTSIDER):
        return False
    words = note.partition(': "')[2].removesuffix('"')
    return bool(_RULE.search(words)) or (len(words) > 10 and words in summary)
