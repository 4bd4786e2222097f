"""Markdown that is still arriving.

A terminal cannot redraw what has scrolled away. So each finished block is printed once, for good,
and only the last, unfinished block is redrawn, cropped to fit the screen.
"""

from markdown_it import MarkdownIt
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Markdown, TableElement
from rich.segment import Segment
from rich.syntax import Syntax
from rich.table import Table


def _parser() -> MarkdownIt:
    # rich drops HTML, such as the <T> of List<T>; a link's definition may be in another block.
    return (
        MarkdownIt("commonmark", {"html": False})
        .enable(["table", "strikethrough"])
        .disable("reference")
    )


class _Code(CodeBlock):
    """Without a margin, so that it can be copied as it is."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Syntax(str(self.text).rstrip(), self.lexer_name, theme=self.theme, word_wrap=True)


class _Table(TableElement):
    """A word that is too long for its column is folded, not cut."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    elements = Markdown.elements | {"fence": _Code, "code_block": _Code, "table_open": _Table}


class Prose:
    """Rendered Markdown, without the blank space that rich puts round it."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        markdown = _Markdown("", code_theme="ansi_dark", hyperlinks=False)
        markdown.parsed = _parser().parse(self._text)
        for token in (child for block in markdown.parsed for child in block.children or ()):
            if token.type == "softbreak":  # in a chat, a new line is meant as one
                token.type = "hardbreak"
        lines = console.render_lines(markdown, options, pad=False)
        filled = [at for at, line in enumerate(lines) if any(s.text.strip() for s in line)]
        for line in lines[filled[0] : filled[-1] + 1] if filled else ():
            # Padding would be copied with the text, and would wrap when the window narrows.
            width = cell_len("".join(segment.text for segment in line).rstrip())
            yield from (*Segment.adjust_line_length(line, width), Segment.line())


class Tail:
    """The last lines of some Markdown, so that it never scrolls the screen."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        room, source = max(console.height - 4, 1), self._text.split("\n")
        if source[0].startswith(("```", "~~~")):  # colouring a long listing over and over is slow
            source = source[:1] + source[1:][-room - 1 :]
        for line in console.render_lines(Prose("\n".join(source)), options, pad=False)[-room:]:
            yield from (*line, Segment.line())


class Blocks:
    """Splits one growing text into finished blocks and the rest."""

    def __init__(self) -> None:
        self.printed, self.pending = "", ""
        self._parser = _parser().disable("inline")

    def continues(self, text: str) -> bool:
        return text.startswith(self.printed.rstrip())

    def advance(self, text: str) -> str:
        """Take the text so far, and give the blocks that it has newly finished."""
        rest = text[len(self.printed) :]
        lines = rest.split("\n")[:-1]  # what half a line begins cannot be told yet
        tokens = self._parser.parse("\n".join(lines))
        starts = [token.map[0] for token in tokens if token.level == 0 and token.map]
        finished = "".join(f"{line}\n" for line in lines[: starts[-1]]) if starts else ""
        self.printed, self.pending = self.printed + finished, rest[len(finished) :]
        return finished
