"""Showing a call to the person who is to approve it, so that what they see is what would run."""

import json
import re
from collections.abc import Callable

from openclaw import Approval

__all__ = ["ATTENDS", "one_line", "quoted", "subject", "unambiguous"]

ATTENDS = "exec-approvals"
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
    arguments, detail = approval.call.arguments, approval.ask.detail.removesuffix("\n")
    lines = detail.split("\n") if detail else []
    rendered = {*lines, detail}
    for name, value in arguments.items():
        body = isinstance(value, list) or (isinstance(value, str) and "\n" in value)
        if not (detail and (body or (isinstance(value, str) and value in rendered))):
            lines.append(f"{name}: {json.dumps(value, ensure_ascii=False)}")
    return unambiguous(redact("\n".join(lines) or "(no arguments)"))


def quoted(text: str, width: int = 0) -> str:
    """Behind a bar, so that no line can pose as the question. `┆` goes on with the line above."""
    rows = []
    for line in text.split("\n"):
        step = width or len(line) or 1
        rows.append(f"│ {line[:step]}")
        rows += [f"┆ {line[at : at + step]}" for at in range(step, len(line), step)]
    return "\n".join(rows)
