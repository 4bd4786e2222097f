"""Proves that a command is programs with literal arguments, joined by pipes and nothing else."""

import re
import shlex
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

LONGEST = 8000
# Kept from the parser, which takes some of them for spaces where bash does not.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
# A tilde is expanded at the start of a word, and after = or : in one that looks like a=b.
_BARE = r"[\w@%+=:,./^-]|(?<=\w)~"
_QUOTED = r"""'[^']*'|"(?:[^"$`\\]|\\[^"$`\\\n])*\""""
_LITERAL = re.compile(f"(?:{_BARE}|{_QUOTED})+")
_WORDS = ("word", "number", "string", "raw_string", "concatenation")
_KINDS = {
    "chains commands": ("list", "&", ";", "|&"),
    "redirects input or output": ("redirected_statement", "file_redirect", "herestring_redirect"),
    "sets a variable": ("variable_assignment", "variable_assignments", "declaration_command"),
    "has a comment": ("comment",),
}


class Unproven(Exception):
    """Why a command cannot run unasked."""


def pipeline(command: str) -> list[list[str]]:
    """Each program with its arguments, as bash will pass them. Else `Unproven`."""
    from tree_sitter import Parser

    if len(command) > LONGEST:
        raise Unproven(f"it is longer than {LONGEST} characters")
    if _CONTROL.search(command):
        raise Unproven("it has a control character")
    source = command.strip(" \t\n").encode()
    root = Parser(_bash()).parse(source).root_node
    if root.has_error or not root.children:
        raise Unproven("it cannot be parsed as a command")
    if len(root.children) > 1:
        raise _beyond(root.children[-1], otherwise="chains commands")
    stages = _stages(root.children[0])
    _require_nothing_skipped(source, stages)
    return [[_literal(word) for word in stage] for stage in stages]


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _stages(node: "Node") -> list[list[str]]:
    if node.type == "pipeline":
        return [stage for child in node.children if child.type != "|" for stage in _stages(child)]
    if node.type != "command":
        raise _beyond(node, otherwise="uses the shell's own syntax")
    words = [
        child.children[0] if child.type == "command_name" else child for child in node.children
    ]
    for word in words:
        if word.type not in _WORDS:
            raise _beyond(word, otherwise="has an expansion")
    return [[(word.text or b"").decode(errors="replace") for word in words]]


def _beyond(node: "Node", *, otherwise: str) -> Unproven:
    what = next((what for what, kinds in _KINDS.items() if node.type in kinds), otherwise)
    return Unproven(f"it {what}")


def _require_nothing_skipped(source: bytes, stages: list[list[str]]) -> None:
    """The parser drops what it takes for blank, such as an escaped line end inside a word."""
    rest = source.decode()
    for number, stage in enumerate(stages):
        for place, word in enumerate(stage):
            gap = re.match(r"[ \t]+" if place else r"[ \t]*\|[ \t]*" if number else "", rest)
            if not (gap and rest.startswith(word, gap.end())):
                raise Unproven("bash may split it into other words than the parser does")
            rest = rest[gap.end() + len(word) :]
    if rest:
        raise Unproven("bash may read more in it than the parser does")


def _literal(word: str) -> str:
    if not _LITERAL.fullmatch(word):
        raise Unproven(f"bash may expand {word[:60]}")
    return shlex.split(word)[0]
