"""Showing a call to the person who is to approve it, so that what they see is what would run."""

import json
import re
from collections.abc import Callable

from openclaw import Approval

__all__ = ["ASKS_ITS_USER", "one_line", "quoted", "subject", "unambiguous"]

ASKS_ITS_USER = "exec-approvals"
"""The capability of a gateway client that itself asks its user about its own runs."""
# Python calls these printable, yet they show as nothing.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)


def unambiguous(text: str) -> str:
    """With control, invisible and direction-changing characters spelt out, as `\\u202e`."""
    text = "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)
    return _BLANK.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return unambiguous(text).replace("\n", "\\n")


def subject(approval: Approval, redact: Callable[[str], str]) -> str:
    """The whole command or diff, then the arguments that it may leave out, such as a folder."""
    detail = approval.ask.detail.removesuffix("\n")
    lines = [detail] if detail else []
    for name, value in approval.call.arguments.items():
        if not _stands_for(detail, value):
            lines.append(f"{name}: {json.dumps(value, ensure_ascii=False)}")
    return unambiguous(redact("\n".join(lines) or "(no arguments)"))


def _stands_for(detail: str, value: object) -> bool:
    """A diff stands for a file's text or a list of edits, though it has only some of its lines."""
    if isinstance(value, list):
        return any(_is_quoted(detail, text) for text in _texts(value))
    if not isinstance(value, str):
        return False
    return _is_quoted(detail, value) if "\n" in value else f"\n{value}\n" in f"\n{detail}\n"


def _is_quoted(detail: str, text: str) -> bool:
    shown = {form for line in detail.split("\n") for form in (line, line[1:])}
    return any(line.strip() and line in shown for line in text.split("\n"))


def _texts(value: object) -> list[str]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _texts(item)]
    return [value] if isinstance(value, str) else []


def quoted(text: str, *, width: int = 0) -> str:
    """Behind a bar, so that no line can pose as the question. `┆` goes on with the line above."""
    rows = []
    for line in text.split("\n"):
        step = width or len(line) or 1
        rows.append(f"│ {line[:step]}")
        rows += [f"┆ {line[at : at + step]}" for at in range(step, len(line), step)]
    return "\n".join(rows)
