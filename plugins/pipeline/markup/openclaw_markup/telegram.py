"""Telegram's `parse_mode: HTML`."""

import html
import re
from collections.abc import Mapping
from typing import ClassVar

from openclaw.services import Dialect, MarkupNode

MAX_ENTITIES = 100
STYLES = {"bold": ("<b>", "</b>"), "italic": ("<i>", "</i>"), "strike": ("<s>", "</s>")}
# Any other address is written out: `tg://user` would ping, and Telegram drops links it cannot read.
SAFE_ADDRESS = re.compile(r"https?://[\w-]+\.[\w-][^\s\x00-\x1f]*", re.I)
EMPTY_STYLE = re.compile(r"<([bis])></\1>")


class TelegramHtml(Dialect):
    name = "telegram-html"
    tables = "code"
    marks: ClassVar[Mapping[str, tuple[str, str]]] = STYLES | {
        "quote": ("<blockquote>", "</blockquote>"),
        "pre": ("<pre>", "</pre>"),
    }

    def escape(self, text: str, within: tuple[str, ...]) -> str:
        return html.escape(text, quote=False)

    def write(self, node: MarkupNode, within: tuple[str, ...] = ()) -> str:
        if node.kind == "link" and SAFE_ADDRESS.fullmatch(node.value):
            label = "".join(self.write(child, (*within, "link")) for child in node.children)
            return f'<a href="{self._attribute(node.value)}">{label}</a>'
        if node.kind == "pre" and node.value:
            language, code = self._attribute(node.value), self.escape(node.text, within)
            return f'<pre><code class="language-{language}">{code}</code></pre>'
        if node.kind == "code" and "link" not in within:
            # Code may not be inside a style, so the styles pause for it.
            styles = [STYLES[kind] for kind in dict.fromkeys(within) if kind in STYLES]
            pause = "".join(after for _, after in reversed(styles))
            resume = "".join(before for before, _ in styles)
            return f"{pause}<code>{self.escape(node.text, within)}</code>{resume}"
        written = super().write(node, within)
        while node.kind == "message" and EMPTY_STYLE.search(written):
            written = EMPTY_STYLE.sub("", written)
        return written

    def allows(self, message: MarkupNode, written: str) -> bool:
        return written.count("</") <= MAX_ENTITIES

    def _attribute(self, value: str) -> str:
        return self.escape(value, ()).replace('"', "&quot;")
