"""The Markdown of a card, and the tags that Feishu would act on."""

import re

from openclaw.kit.markdown import Markdown
from openclaw.services import Dialect, MarkupNode

MOST_TABLES = 3
"""The docs allow four, but the vendor's own OpenClaw plugin has seen cards with four refused."""
MENTION = re.compile(r"<(?=\s*at\b)", re.I)
TEXT_TAG = re.compile(r"<(?=\s*at\b|/?[bius]>)", re.I)
BROKEN_TAG = "<\u200b"


class CardMarkdown(Markdown):
    name = "feishu-card"

    def write(self, node: MarkupNode, within: tuple[str, ...] = ()) -> str:
        if node.kind == "table":  # an image that was not uploaded fails the whole card
            return re.sub(r"(?<!!)!+\[", "[", node.text)
        if node.kind == "link" and not re.match("https?://", node.value, re.I):
            return Dialect.write(self, node, within)  # Feishu would hide the address
        return super().write(node, within)

    def allows(self, message: MarkupNode, written: str) -> bool:
        return sum(node.kind == "table" for node in message.walk()) <= MOST_TABLES


def for_card(markdown: str) -> str:
    return MENTION.sub(BROKEN_TAG, markdown)


def for_text(text: str) -> str:
    """A text message has tags too, and no way to escape them."""
    return TEXT_TAG.sub(BROKEN_TAG, text)
