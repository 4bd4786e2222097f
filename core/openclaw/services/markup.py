"""From Markdown to a platform's messages."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from openclaw.services.base import Service
from openclaw.values import Chat, Part, Reply


class Renderer(Service, ABC):
    """Puts a reply into a chat's markup and splits it, after every `format_reply`."""

    slot = "renderer"

    @abstractmethod
    async def render(self, reply: Reply, chat: Chat) -> Sequence[Part]: ...


@dataclass(frozen=True)
class MarkupNode:
    """One message, or a piece of it. Line breaks and the indentation of lists are in the text.

    The leaves are `text` and `marker` (a bullet, number, check box or rule), shown as their
    `value`. The rest have children: `message`, `bold`, `italic`, `strike`, `code`, `quote`, `table`
    (rows in Markdown), `link` (its value is the address), `pre` (the language) and `heading` (the
    level). More kinds may be added.
    """

    kind: str
    value: str = ""
    children: tuple["MarkupNode", ...] = ()

    def walk(self) -> Iterator["MarkupNode"]:
        """This node and all below it, in reading order."""
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def text(self) -> str:
        return "".join(node.value for node in self.walk() if not node.children)


class Dialect(Service):
    """A platform's markup, chosen by `Capabilities.markup`. As it stands it writes plain text.

    It is called in a thread, many times for one reply, so keep no state. What a reader sees of a
    message must be no longer than its plain text.
    """

    name: ClassVar[str] = "plain"
    marks: ClassVar[Mapping[str, tuple[str, str]]] = {}
    """What goes before and after a node, by kind. With none for a heading, it is bold."""
    tables: ClassVar[Literal["code", "bullets", "off"]] = "bullets"
    """The default of `markdown.tables`."""

    def escape(self, text: str, within: tuple[str, ...]) -> str:
        """Make text show as it is. `within` has the kinds around it, outermost first."""
        return text

    def write(self, node: MarkupNode, within: tuple[str, ...] = ()) -> str:
        """Override this for the kinds that need more than `marks`."""
        if not node.children:
            return self.escape(node.value, within)
        kind = "bold" if node.kind == "heading" and "heading" not in self.marks else node.kind
        inner = "".join(self.write(child, (*within, kind)) for child in node.children)
        if kind in self.marks:
            before, after = ("", "") if kind in within else self.marks[kind]
            return before + inner + after
        if kind == "link" and node.text != node.value.removeprefix("mailto:"):
            return inner + self.escape(f" ({node.value})", within)
        if kind == "quote":
            return "\n".join(f"> {line}" if line else ">" for line in inner.split("\n"))
        return inner

    def allows(self, message: MarkupNode, written: str) -> bool:
        """Limits other than length, such as on lines or tables. False has the message split."""
        return True
