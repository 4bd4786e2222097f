"""Takes directives such as `/think high` out of a message."""

import re

from .switches import NAMES, SWITCHES

CODE = r"```.*?(?:```|\Z)|`[^`\n]*`"
QUEUE_OPTIONS = r"(?:[ \t]+(?:debounce|cap|drop)[:=]\S+)*"
DIRECTIVE = re.compile(
    rf"{CODE}|(?<!\S)/(?P<name>[a-z]+)(?::[ \t]*|[ \t]+)(?P<value>\S+{QUEUE_OPTIONS})[ \t]*",
    re.IGNORECASE | re.DOTALL,
)
ANYWHERE = ("think", "verbose")
"""The others count only at the start: pasted text must not switch the model."""


def strip_directives(text: str) -> tuple[str, dict[str, str]]:
    """The rest of the text, and what follows each directive, by its command's name."""
    chosen: dict[str, str] = {}
    lead_ends = 0

    def take(found: re.Match[str]) -> str:
        nonlocal lead_ends
        name = NAMES.get((found["name"] or "").lower())
        leads = not text[lead_ends : found.start()].strip()
        if name is None or not (leads or name in ANYWHERE):
            return found[0]
        value = found["value"] if name == "model" else found["value"].lower()
        if SWITCHES[name].values and value.split()[0] not in SWITCHES[name].values:
            return found[0]
        chosen[name], lead_ends = value, found.end() if leads else lead_ends
        return ""

    return DIRECTIVE.sub(take, text).strip(), chosen
