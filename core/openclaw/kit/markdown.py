"""Markdown written anew from the tree, with no more backslashes than it needs."""

import re
from collections.abc import Mapping
from typing import ClassVar, Literal

from openclaw.services import Dialect, MarkupNode

__all__ = ["Markdown"]

MARKERS = {"• ": "- ", "☐ ": "- [ ] ", "☑ ": "- [x] ", "———": "---"}
INLINE_SYNTAX = re.compile(
    r"""(?P<harmless> https?://[\w./%?=+\#-]* | (?<=[^\W_])_+(?=[^\W_]) | (?<=[ ])[*_](?=[ ]\w) )
    | [*_`] | ~(?=~|\Z) | (?<![^~])~ | \\(?![^\W_]) | <(?=[A-Za-z/!?]) | &(?=\#?\w+;)
    | \](?=[(:])""",
    re.X,
)
BLOCK_SYNTAX = re.compile(
    r"(\n[ \t]*)(?:(\d{1,9})(?=[.)](?:\s|\Z))|(?=>|(?:\#{1,6}|[-+])(?:\s|\Z)|[-=|:][-=|: \t]*$))",
    re.M,
)


class Markdown(Dialect):
    """CommonMark with tables. Subclass it, under another `name`, for a platform's own kind."""

    name = "markdown"
    tables: ClassVar[Literal["code", "bullets", "off"]] = "off"
    marks: ClassVar[Mapping[str, tuple[str, str]]] = {
        "bold": ("**", "**"),
        "italic": ("*", "*"),
        "strike": ("~~", "~~"),
    }

    def escape(self, text: str, within: tuple[str, ...]) -> str:
        text = INLINE_SYNTAX.sub(lambda found: found["harmless"] or "\\" + found[0], text)
        if "link" in within:
            text = re.sub(r"(\\.)|[\[\]]", lambda found: found[1] or "\\" + found[0], text)
        return BLOCK_SYNTAX.sub(r"\g<0>\\", text)

    def write(self, node: MarkupNode, within: tuple[str, ...] = ()) -> str:
        match node.kind:
            case "marker":
                return MARKERS.get(node.value, node.value)
            case "table":
                return node.text
            case "pre":
                fence = _backticks(node.text, at_least=3)
                return f"{fence}{node.value}\n{node.text}\n{fence}"
            case "code":
                return _code(node.text)
            case "link":
                return self._link(node, within)
            case "heading":
                title = re.sub(r"(?<!\S)(?=#+$)", r"\\", self._inside(node, within))
                return f"{'#' * int(node.value)} {title}"
            case "quote":
                lines = self._inside(node, within).split("\n")
                return "\n".join(f"> {line}" if line else ">" for line in lines)
            case "message":
                return self._inside(node, within)
            case kind if kind in self.marks:
                return self._emphasis(node, within)
        return super().write(node, within)

    def _inside(self, node: MarkupNode, within: tuple[str, ...]) -> str:
        pieces, within = list[str](), (*within, node.kind)
        starts_line = node.kind in ("message", "quote")
        for child in node.children:
            if child.kind == "text" and starts_line:
                pieces.append(self.escape("\n" + child.value, within)[1:])
                starts_line = False
                continue
            if child.kind == "link" and pieces and pieces[-1].endswith("!"):
                pieces[-1] = pieces[-1][:-1] + "\\!"  # or it would be an image
            pieces.append(self.write(child, within))
            starts_line = child.kind == "marker"
        return "".join(pieces)

    def _emphasis(self, node: MarkupNode, within: tuple[str, ...]) -> str:
        """Marks beside a space would be shown, so the spaces stay outside."""
        inner = self._inside(node, within)
        before, after = self.marks[node.kind]
        return (
            inner.replace(words, before + words + after, 1) if (words := inner.strip()) else inner
        )

    def _link(self, node: MarkupNode, within: tuple[str, ...]) -> str:
        address = node.value
        if node.text == address and re.fullmatch(r"[A-Za-z][A-Za-z\d+.-]{1,31}:[^\s<>]*", address):
            return f"<{address}>"
        address = re.sub(r"[\\<>()]|&(?=#?\w+;)", r"\\\g<0>", address).replace("\n", "%0A")
        if re.search(r"[\x00- \x7f]", address):
            address = f"<{address}>"
        return f"[{self._inside(node, within)}]({address})"


def _backticks(code: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", code))])


def _code(code: str) -> str:
    ticks = _backticks(code, at_least=1)
    padded = "`" in (code[0], code[-1]) or (code[0] == code[-1] == " " and code.strip(" "))
    return f"{ticks} {code} {ticks}" if padded else f"{ticks}{code}{ticks}"
