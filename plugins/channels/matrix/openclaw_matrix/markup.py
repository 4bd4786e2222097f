"""The HTML of a message's `formatted_body`."""

import html
import json
import re
from collections.abc import Mapping
from typing import ClassVar

from openclaw.services import Dialect, MarkupNode

ADDRESS = re.compile(r"(https?://|mailto:)\S+", re.I)
SPACING = re.compile(r"(?<![^ \n]) (?= )|(?<= ) ")
BREAK_BESIDE_A_BLOCK = re.compile(
    r"(</(?:pre|blockquote)>)(?:<br>)+|(?<!<br>)(?:<br>)+(<(?:pre|blockquote)>)"
)
MOST_JSON_BYTES = 60_000
"""An event may have 65,536, with what the homeserver adds."""


class MatrixHtml(Dialect):
    name = "matrix-html"
    tables = "code"
    marks: ClassVar[Mapping[str, tuple[str, str]]] = {
        "bold": ("<strong>", "</strong>"),
        "italic": ("<em>", "</em>"),
        "strike": ("<del>", "</del>"),
        "code": ("<code>", "</code>"),
        "quote": ("<blockquote>", "</blockquote>"),
    }

    def escape(self, text: str, within: tuple[str, ...]) -> str:
        # HTML would fold the indentation of a list away.
        return SPACING.sub("\u00a0", html.escape(text, quote=False)).replace("\n", "<br>")

    def write(self, node: MarkupNode, within: tuple[str, ...] = ()) -> str:
        if node.kind == "link" and ADDRESS.fullmatch(node.value):
            label = "".join(self.write(child, (*within, "link")) for child in node.children)
            return f'<a href="{html.escape(node.value)}">{label}</a>'
        if node.kind == "pre":
            language = f' class="language-{html.escape(node.value)}"' if node.value else ""
            return f"<pre><code{language}>{html.escape(node.text, quote=False)}</code></pre>"
        written = super().write(node, within)
        return BREAK_BESIDE_A_BLOCK.sub(r"\1\2", written) if node.kind == "message" else written

    def allows(self, message: MarkupNode, written: str) -> bool:
        """An edit holds the plain text twice beside the HTML, and JSON escapes all three."""
        plain = Dialect().write(message)
        escaped = json.dumps([written, plain, plain], ensure_ascii=False)
        return len(escaped.encode(errors="replace")) <= MOST_JSON_BYTES
