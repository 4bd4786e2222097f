"""WhatsApp's markup. It has no escape and no labelled links."""

import re

from openclaw.services import Dialect, MarkupNode

STYLES = {"bold": "*", "heading": "*", "italic": "_", "strike": "~"}
FENCE = "```"
WORDS_OF_A_LINE = re.compile(r"\S(?:.*\S)?")


class WhatsApp(Dialect):
    """A mark counts only around words on one line. Where it would be shown, it is left out."""

    name = "whatsapp"
    tables = "code"

    def write(self, node: MarkupNode, within: tuple[str, ...] = ()) -> str:
        if node.kind == "pre":
            return node.text if FENCE in node.text else f"{FENCE}\n{node.text}\n{FENCE}"
        if node.kind in ("message", "code", *STYLES):
            return self._inside(node, within)
        if node.kind == "link" and node.text != node.value.removeprefix("mailto:"):
            return f"{self._inside(node, within)} ({node.value})"
        if node.kind == "quote":
            return "\n".join(
                f"> {line}".rstrip() for line in self._inside(node, within).split("\n")
            )
        return super().write(node, within)

    def _inside(self, node: MarkupNode, within: tuple[str, ...]) -> str:
        within = (*within, node.kind)
        pieces = [self.write(child, within) for child in node.children]
        taken = {STYLES.get(kind) for kind in within}
        for at, child in enumerate(node.children):
            mark = "`" if child.kind == "code" else STYLES.get(child.kind)
            before = pieces[at - 1][-1:] if at else ""
            after = "".join(pieces[at + 1 : at + 2])[:1]
            if mark and mark not in taken and not (before.isalnum() or after.isalnum()):
                pieces[at] = _marked(pieces[at], mark)
        return "".join(pieces)


def _marked(text: str, mark: str) -> str:
    if mark == "`" and mark in text:
        return text
    return WORDS_OF_A_LINE.sub(rf"{mark}\g<0>{mark}", text)
