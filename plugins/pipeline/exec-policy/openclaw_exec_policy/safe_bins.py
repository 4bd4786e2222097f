"""Filters that may run unlisted, as long as their arguments keep them to standard input."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .parsing import Unproven


@dataclass(frozen=True)
class Usage:
    """All that a filter may be given."""

    switches: str
    with_value: str = ""
    operands: int = 0
    takes_count: bool = False
    """As in `head -5`."""


_ENDS = Usage("-q -v -z --quiet --verbose", "-n -c --lines --bytes", takes_count=True)
USAGES = {
    "cut": Usage(
        "-n -s -z --complement --only-delimited",
        "-b -c -d -f --bytes --characters --delimiter --fields --output-delimiter",
    ),
    "uniq": Usage(
        "-c -d -i -u -z --count --repeated --ignore-case --unique",
        "-f -s -w --skip-fields --skip-chars --check-chars",
    ),
    "head": _ENDS,
    "tail": _ENDS,
    "tr": Usage("-c -C -d -s -t --complement --delete --squeeze-repeats", operands=2),
    "wc": Usage("-c -l -m -w -L --bytes --chars --lines --words --max-line-length"),
    # With no operand allowed, the pattern must come after -e, and no file can be named.
    "grep": Usage(
        "-c -i -n -o -q -v -w -x -E -F --count --ignore-case --line-number --only-matching "
        "--invert-match --word-regexp --line-regexp --extended-regexp --fixed-strings",
        "-e -m -A -B --regexp --max-count",
    ),
    "sort": Usage(
        "-b -d -f -g -h -n -r -s -u -V --numeric-sort --reverse --unique --ignore-case",
        "-k -t --key --field-separator",
    ),
}


def require_stdin_only(name: str, arguments: Sequence[str]) -> None:
    usage, waiting, operands = USAGES[name], list(arguments), 0
    while waiting:
        word = waiting.pop(0)
        # BSD's programs take all that follows an operand for another one.
        if operands or not word.startswith("-") or word == "-":
            if (operands := operands + 1) > usage.operands:
                raise Unproven(f"{name} may take {word[:60]} for a file")
        elif usage.takes_count and re.fullmatch(r"-[0-9]+", word):
            continue
        elif _awaits_value(name, word):
            del waiting[:1]


def _awaits_value(name: str, word: str) -> bool:
    switches, with_value = USAGES[name].switches.split(), USAGES[name].with_value.split()
    if word.startswith("--"):
        option, equals, _ = word.partition("=")
        options = [(option, bool(equals))]
    else:
        options = [(f"-{letter}", at < len(word)) for at, letter in enumerate(word[1:], 2)]
    for option, more_follows in options:
        if option in with_value:
            return not more_follows
        if option not in switches:
            raise Unproven(f"{option[:60]} is not known to keep {name} to its input")
    return False
