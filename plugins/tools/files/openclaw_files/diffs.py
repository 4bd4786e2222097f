"""A unified diff, of no more than can be compared quickly."""

from collections.abc import Iterable
from difflib import SequenceMatcher

from .text import lines_of

COMPARED_LINES = 2000  # difflib takes quadratic time
CONTEXT = 2
CUT = "[The diff is cut here.]"


def diff_lines(name: str, before: str, after: str) -> list[str]:
    old, new = lines_of(before), lines_of(after)
    start = max(0, _in_common(old, new) - CONTEXT)
    old, new = old[start:], new[start:]
    if (end := _in_common(reversed(old[CONTEXT:]), reversed(new[CONTEXT:])) - CONTEXT) > 0:
        old, new = old[:-end], new[:-end]
    groups = list(
        SequenceMatcher(None, old[:COMPARED_LINES], new[:COMPARED_LINES]).get_grouped_opcodes(
            CONTEXT
        )
    )
    cut = max(len(old), len(new)) > COMPARED_LINES
    if cut and len(groups) > 1:
        groups.pop()  # it may show only where the comparison stopped
    lines = [f"--- {name}", f"+++ {name}"]
    for group in groups:
        (_, i, _, j, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        lines.append(f"@@ -{_range(start + i, old_end - i)} +{_range(start + j, new_end - j)} @@")
        for kind, i, old_end, j, new_end in group:
            lines += [(" " if kind == "equal" else "-") + line for line in old[i:old_end]]
            lines += ["+" + line for line in new[j:new_end] if kind != "equal"]
    return [*lines, CUT] if cut else lines


def whole_diff(name: str, before: str, after: str) -> list[str]:
    """Never cut: what is too long to compare is shown as replaced."""
    if (lines := diff_lines(name, before, after))[-1] == CUT:
        old, new = lines_of(before), lines_of(after)
        lines[2:] = [f"@@ -{_range(0, len(old))} +{_range(0, len(new))} @@"]
        lines += [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    return [line.removesuffix("\n") for line in lines]


def _in_common(old: Iterable[str], new: Iterable[str]) -> int:
    count = 0
    for one, other in zip(old, new, strict=False):
        if one != other:
            break
        count += 1
    return count


def _range(start: int, length: int) -> str:
    return f"{start + bool(length)},{length}"
