"""Discord's Markdown: no tables, three sizes of heading, and marks of its own."""

import re

from openclaw.kit.markdown import Markdown
from openclaw.services import Dialect, MarkupNode

INLINE_SYNTAX = re.compile(
    r"(?P<harmless>https?://[^\s<*`]+|<a?:\w+:\d+>|(?<=[^\W_])_(?=[^\W_]))|[\\*_`~|]|\](?=\()"
)
BLOCK_SYNTAX = re.compile(r"(\n[ \t]*)(?=>|(?:-#|#{1,3}|-)\s)")
WEB_ADDRESS = re.compile(r"https?://[^\s<>]+", re.I)
SMALLEST_HEADING = 3
PARTED_BACKTICK = "`\u200b"
"""Nothing can be escaped in code, so an invisible space keeps backticks from closing it."""


class DiscordMarkdown(Markdown):
    name = "discord"
    tables = "code"

    def escape(self, text: str, within: tuple[str, ...]) -> str:
        if "link" in within:  # a label takes no backslashes
            return text
        text = INLINE_SYNTAX.sub(lambda found: found["harmless"] or "\\" + found[0], text)
        return BLOCK_SYNTAX.sub(r"\1\\", text)

    def write(self, node: MarkupNode, within: tuple[str, ...] = ()) -> str:
        match node.kind:
            case "marker" if node.value != "• ":
                return node.value
            case "pre":
                code = re.sub("`(?=``)|(?<=`)`(?=`)", PARTED_BACKTICK, node.text)
                language = node.value if re.fullmatch(r"[\w+.-]+", node.value) else ""
                return f"```{language}\n{code}\n```"
            case "code" if "`" in node.text:
                return f"`` {re.sub('`(?=`)', PARTED_BACKTICK, node.text)} ``"
            case "link":
                return self._web_link(node, within)
            case "heading" if int(node.value) > SMALLEST_HEADING:
                return self.write(MarkupNode("bold", children=node.children), within)
            case "bold" if "bold" in within:
                return "".join(self.write(child, within) for child in node.children)
            case "quote":  # it cannot nest, and a bare > ends it
                inner = self.write(
                    MarkupNode("message", children=node.children), (*within, "quote")
                )
                return inner if "quote" in within else re.sub("(?m)^", "> ", inner)
        return super().write(node, within)

    def _web_link(self, node: MarkupNode, within: tuple[str, ...]) -> str:
        is_web = WEB_ADDRESS.fullmatch(node.value)
        if is_web and node.text == node.value:
            return f"<{node.value}>"
        # Discord shows the brackets of a link whose label looks like an address or has its own.
        if not is_web or re.search(r"[\[\]\n]|://", node.text):
            return self.escape(Dialect().write(node), within)
        label = "".join(self.write(child, (*within, "link")) for child in node.children)
        return f"[{label}]({node.value.replace('(', '%28').replace(')', '%29')})"
