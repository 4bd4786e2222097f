"""Finds tools by name or by words, in scripts with spaces or without."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from openclaw import Tool

NAME_WEIGHT, WEAKEST_SHARE = 3, 0.25
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)"  # slow to compile
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ies|ed|es|s|e|y)$")


def search(tools: Sequence[Tool], query: str, limit: int) -> list[Tool]:
    """Best first. A query that is only names gives just those."""
    by_name = {name.lower(): tool for tool in tools for name in (*tool.aliases, tool.name)}
    names = query.lower().replace(",", " ").split()
    if names and all(name in by_name for name in names):
        return list({by_name[name].name: by_name[name] for name in names}.values())
    wanted = _terms(query)
    found = {tool.name: _weights(tool, wanted) for tool in tools}
    spread = Counter(term for weights in found.values() for term in weights)
    scores = {
        name: sum(w * math.log(1 + len(tools) / spread[term]) for term, w in weights.items())
        for name, weights in found.items()
    }
    floor = max(scores.values(), default=0) * WEAKEST_SHARE
    return sorted((t for t in tools if scores[t.name] > floor), key=lambda t: -scores[t.name])[
        :limit
    ]


def _weights(tool: Tool, wanted: set[str]) -> dict[str, float]:
    parameters = tool.parameters.get("properties", {})
    hints = [
        f"{name} {schema.get('description', '')} {schema.get('enum', '')}"
        for name, schema in parameters.items()
        if isinstance(schema, dict)
    ]
    fields = [
        (" ".join([*hints, tool.plugin, tool.group or ""]), 0.5),
        (tool.description, 1),
        (" ".join([tool.name, *tool.aliases]), NAME_WEIGHT),
    ]
    return {term: weight for text, weight in fields for term in _terms(text) & wanted}


def _terms(text: str) -> set[str]:
    """Stems of words; where there are no spaces, single characters and pairs."""
    terms: set[str] = set()
    plain = _HUMP.sub(" ", unicodedata.normalize("NFKC", text)).casefold()
    for run, word in re.findall(_WORD, plain):
        terms |= {*run, *map("".join, pairwise(run))} if run else {_ENDING.sub("", word)}
    return terms
