"""The HTML half of a mail. Line ends stay as they are until the mail is put together."""

import html
import re
from collections.abc import Mapping
from typing import ClassVar

from openclaw.services import Dialect, MarkupNode

SAFE_ADDRESS = re.compile(r"(https?://|mailto:)\S+", re.I)


class EmailHtml(Dialect):
    name = "email-html"
    tables = "code"
    marks: ClassVar[Mapping[str, tuple[str, str]]] = {
        "bold": ("<b>", "</b>"),
        "italic": ("<i>", "</i>"),
        "strike": ("<s>", "</s>"),
        "code": ("<code>", "</code>"),
        "pre": ("<pre>", "</pre>"),
        "quote": ("<blockquote>", "</blockquote>"),
    }

    def escape(self, text: str, within: tuple[str, ...]) -> str:
        return html.escape(text, quote=False)

    def write(self, node: MarkupNode, within: tuple[str, ...] = ()) -> str:
        if node.kind == "link" and SAFE_ADDRESS.fullmatch(node.value):
            label = "".join(self.write(child, (*within, "link")) for child in node.children)
            return f'<a href="{html.escape(node.value)}">{label}</a>'
        return super().write(node, within)
