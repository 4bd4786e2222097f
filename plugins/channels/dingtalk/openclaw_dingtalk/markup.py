"""DingTalk's Markdown, and the links that would act for their reader."""

import json
import re
from dataclasses import replace

from openclaw.kit.markdown import Markdown
from openclaw.services import Dialect, MarkupNode

MOST_BYTES = 10_000
"""Refusals begin near 15,000 bytes of JSON, and a title and buttons need room too."""
LINE_BREAK = re.compile(r"(?<!\n)\n(?!\n)")
APP_SCHEME = re.compile(r"(dtmd|dingtalk)(?=\\?:\\?/)", re.I)


class DingTalkMarkdown(Markdown):
    name = "dingtalk-markdown"
    tables = "bullets"

    def write(self, node: MarkupNode, within: tuple[str, ...] = ()) -> str:
        if node.kind == "message":
            node = _with_hard_breaks(node)
        elif node.kind == "link" and not re.match("https?://", node.value, re.I):
            return Dialect.write(self, node, within)
        elif node.kind == "table":  # as written, so its links have not been looked at
            return re.sub(r"\](?=\((?!https?://))|<(?=[A-Za-z])", "\\g<0>\u200b", node.text)
        return super().write(node, within)

    def allows(self, message: MarkupNode, written: str) -> bool:
        return len(json.dumps(written, ensure_ascii=False).encode(errors="replace")) <= MOST_BYTES


def harmless(text: str) -> str:
    """A click on a `dtmd://` link says its words as the reader, who may be the owner."""
    return APP_SCHEME.sub("\\1\u200b", text)


def _with_hard_breaks(node: MarkupNode) -> MarkupNode:
    """DingTalk runs lines together unless they end in two spaces."""
    if node.kind == "text":
        return replace(node, value=LINE_BREAK.sub("  \n", node.value))
    if node.kind in ("pre", "table"):
        return node
    return replace(node, children=tuple(map(_with_hard_breaks, node.children)))
