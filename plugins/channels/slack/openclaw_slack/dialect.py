"""Slack's mrkdwn. Every ping is written between < and >, so escaping those defuses them all."""

import html
import re
from collections.abc import Mapping
from typing import ClassVar

from openclaw.services import Dialect, MarkupNode

STYLES = {"bold": "*", "heading": "*", "italic": "_", "strike": "~"}
SAFE_ADDRESS = re.compile(r"(https?://|mailto:)[^\s<>]+", re.I)
LONGEST_SECTION = 2950
"""Beside buttons the text is a section, of 3,000 at most. A note may be added to it."""


def escape(text: str) -> str:
    return html.escape(text, quote=False)


class Mrkdwn(Dialect):
    name = "mrkdwn"
    tables = "code"
    marks: ClassVar[Mapping[str, tuple[str, str]]] = {"code": ("`", "`")}

    def escape(self, text: str, within: tuple[str, ...]) -> str:
        return escape(text)

    def write(self, node: MarkupNode, within: tuple[str, ...] = ()) -> str:
        if node.kind == "pre":  # nothing can be escaped, so an invisible space parts a fence
            code = re.sub("`(?=``)|(?<=`)`(?=`)", "`\u200b", escape(node.text))
            return f"```\n{code}\n```"
        if node.kind == "code" and "`" in node.text:
            return escape(node.text)
        if node.kind == "link" and SAFE_ADDRESS.fullmatch(node.value):
            address = escape(node.value).replace("|", "%7C")
            label = escape(" ".join(node.text.split()))
            return f"<{address}>" if label == address else f"<{address}|{label}>"
        if mark := STYLES.get(node.kind):
            inner = "".join(self.write(child, (*within, node.kind)) for child in node.children)
            if mark in map(STYLES.get, within):
                return inner
            # A style ends with its line, and not beside a space.
            return re.sub(r"\S(.*\S)?", lambda words: mark + words[0] + mark, inner)
        return super().write(node, within)

    def allows(self, message: MarkupNode, written: str) -> bool:
        return len(written) <= LONGEST_SECTION
