"""IRC's formatting codes."""

import re
from collections.abc import Mapping
from typing import ClassVar

from openclaw.services import Dialect, MarkupNode

CODES = re.compile(
    r"\x03(\d{1,2}(,\d{1,2})?)?|\x04([0-9a-f]{6}(,[0-9a-f]{6})?)?|[\x00-\x08\x0b-\x1f\x7f]",
    re.I | re.A,
)
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
STYLES = "\x02\x1d\x1e"


def without_codes(text: str) -> str:
    return CODES.sub("", text)


def without_controls(text: str, *, but: str = "") -> str:
    """Tabs and line feeds stay."""
    return CONTROLS.sub(lambda found: found[0] if found[0] in but else "", text)


class IrcCodes(Dialect):
    name = "irc"
    marks: ClassVar[Mapping[str, tuple[str, str]]] = {
        kind: (code, code) for kind, code in zip(("bold", "italic", "strike"), STYLES, strict=True)
    }

    def escape(self, text: str, within: tuple[str, ...]) -> str:
        return without_controls(text)

    def allows(self, message: MarkupNode, written: str) -> bool:
        return "\n" not in written
