"""markdown-it, with rules for the places where it would lose or change what was written."""

import re
import unicodedata
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.rules_block.table import escapedSplit, getLine, table
from markdown_it.rules_inline import StateInline, emphasis

MAX_DEPTH = 24
ADDRESS_TAIL = re.compile(r"://[^\s<>\[\]`*\\]*[^\s<>\[\]`*\\_~.,;:!?)'\"]")


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


@cache
def parser() -> MarkdownIt:
    options = {"html": False, "inline_definitions": True, "store_labels": True}
    made = _Parser("commonmark", options | {"maxNesting": MAX_DEPTH + 4})
    made.enable(["table", "strikethrough"])
    made.block.ruler.at("table", _table_with_every_cell, {"alt": ["paragraph", "reference"]})
    made.block.ruler.before("table", "too_deep", _too_deep)
    made.inline.ruler.before("text", "bare_address", _bare_address)
    made.inline.ruler.before("emphasis", "asterisks", _asterisks)
    return made


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Past `maxNesting` the parser drops text, so lists and quotes become text before that."""
    nests = re.match(r"[>*+\d-]", state.src[state.bMarks[start] + state.tShift[start]])
    return state.level >= MAX_DEPTH and bool(nests) and paragraph(state, start, end, silent)


def _table_with_every_cell(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Cells beyond the header's, as from a `|` in code, join the last one."""
    first = len(state.tokens)
    if not table(state, start, end, silent):
        return False
    tokens, cells, column = state.tokens[first:], list[str](), 0
    for index, token in enumerate(tokens):
        if token.type == "tr_open" and token.map:
            row = getLine(state, token.map[0]).strip().removeprefix("|")
            cells, column = escapedSplit(row), 0
            cells = cells if cells[-1] else cells[:-1]
        elif token.type == "inline":
            column += 1
        elif token.type == "tr_close" and len(cells) > column:
            tokens[index - 2].content = "|".join(cells[column - 1 :]).strip()
    return True


def _bare_address(state: StateInline, silent: bool) -> bool:
    """The underscores in `https://host/__init__.py` are not emphasis."""
    after_scheme = state.src.endswith(("http", "https"), 0, state.pos)
    if not (after_scheme and (found := ADDRESS_TAIL.match(state.src, state.pos, state.posMax))):
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _asterisks(state: StateInline, silent: bool) -> bool:
    """`2*3*4` is a product. Chinese and Japanese have no space to put after `**Note:**`."""
    start, known = state.pos, len(state.delimiters)
    if state.src[start] != "*" or not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
    for mark in state.delimiters[known:]:
        if before.isdecimal() and after.isdecimal():
            mark.open = mark.close = False
        elif any(unicodedata.east_asian_width(side) in "WF" for side in (before, after)):
            mark.open, mark.close = not after.isspace(), not before.isspace()
    return True
