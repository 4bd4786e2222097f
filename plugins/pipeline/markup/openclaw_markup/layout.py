"""Lays Markdown's tokens out as runs of text."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from markdown_it.token import Token

from . import tables
from .budget import Budget
from .document import Draft, Path, Run, Span
from .parser import parser

STYLES = {"strong": "bold", "em": "italic", "s": "strike"}
CHECK_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
LANGUAGE = re.compile(r"[\w+#.-]{1,32}", re.ASCII)
BLANK_LINE = "\n\n"


class Layout:
    def __init__(self, budget: Budget, table_style: str) -> None:
        self._budget, self._table_style = budget, table_style
        self._draft = Draft()
        self._containers: list[Span | None] = []
        """The open quotes and items; None for one that can no longer be shown."""
        self._numbers: list[tuple[str, int]] = []
        """For each open list, its last number as written and as shown."""
        self._used_labels: set[str] = set()

    def read(self, markdown: str) -> Draft:
        tokens = parser().parse(markdown)
        self._used_labels = {*self._labels(tokens)}
        numbered = enumerate(tokens)
        for at, token in numbered:
            if token.type == "table_open":
                inside = takewhile(lambda pair: pair[1].type != "table_close", numbered)
                self._table([token for _, token in inside])
            else:
                self._block(token, tokens[at + 1 : at + 3])
        return self._draft

    def _labels(self, tokens: Sequence[Token]) -> Iterator[str]:
        """Those of the references that become links. In a table left as written, none does."""
        for opener, token in pairwise(tokens):
            if self._table_style != "off" or opener.tag not in ("th", "td"):
                yield from (c.meta["label"] for c in token.children or () if "label" in c.meta)

    @property
    def _path(self) -> Path:
        return tuple(span for span in self._containers if span)

    def _block(self, token: Token, following: Sequence[Token]) -> None:
        draft = self._draft
        match token.type:
            case "paragraph_open":
                self._add(self._inline(following[0], self._path))
                draft.gap = "\n" if token.hidden else BLANK_LINE
            case "heading_open":
                path = self._within(self._path, Span("heading", token.tag[1:]))
                runs = self._inline(following[0], path)
                self._add([Run(run.text.replace("\n", " "), run.path) for run in runs])
                draft.gap = BLANK_LINE
            case "fence" | "code_block":
                self._code(token.content, token.info.strip())
            case "hr":
                self._set_apart("———", Span("marker"))
            case "definition":
                self._definition(token)
            case "blockquote_open":
                self._leave_lists()
                self._open(Span("quote"))
            case "blockquote_close":
                self._containers.pop()
                draft.gap = BLANK_LINE
            case "bullet_list_open" | "ordered_list_open":
                self._numbers.append(("", 0))
            case "bullet_list_close" | "ordered_list_close":
                self._numbers.pop()
                draft.gap = draft.gap if self._numbers else BLANK_LINE
            case "list_item_open":
                marker = self._number(token) if token.info else _bullet(following)
                self._open(Span("item", " " * len(marker)))
                draft.add(marker, (*self._path, Span("marker")))
            case "list_item_close":
                self._containers.pop()
                draft.gap = draft.gap or "\n"

    def _add(self, runs: Sequence[Run]) -> None:
        for run in runs:
            self._draft.add(*run)

    def _within(self, path: Path, span: Span) -> Path:
        return (*path, span) if self._budget.affords((*path, span)) else path

    def _open(self, span: Span) -> None:
        self._containers.append(span if self._budget.affords((*self._path, span)) else None)

    def _leave_lists(self) -> None:
        """Code, quotes and tables start at the margin, where every platform can show them."""
        self._containers = [s if s and s.kind == "quote" else None for s in self._containers]
        self._draft.gap = BLANK_LINE

    def _set_apart(self, text: str, span: Span) -> None:
        self._leave_lists()
        self._draft.add(text, self._within(self._path, span))
        self._draft.gap = BLANK_LINE

    def _number(self, item: Token) -> str:
        """As it was written, except that `1. 1. 1.` counts up."""
        written, shown = self._numbers[-1]
        shown = shown + 1 if item.info == written else int(item.info)
        self._numbers[-1] = item.info, shown
        return f"{shown}{item.markup} "

    def _code(self, code: str, info: str) -> None:
        if info and not (LANGUAGE.fullmatch(info) and code.strip()):
            self._draft.add(info, self._path)
            info = first if LANGUAGE.fullmatch(first := info.split()[0]) else ""
        if code.strip():
            self._set_apart(code.strip("\n"), Span("pre", info))
        self._draft.gap = BLANK_LINE

    def _definition(self, token: Token) -> None:
        """One that no link uses is shown, or its address would be lost."""
        meta = token.meta
        if meta["id"] in self._used_labels:
            self._used_labels.remove(meta["id"])
            return
        self._draft.add(f"[{meta['label']}]: {meta['url']} {meta['title']}".rstrip(), self._path)
        self._draft.gap = BLANK_LINE

    def _table(self, tokens: Sequence[Token]) -> None:
        self._leave_lists()
        rows: list[list[Token]] = []
        for token in tokens:
            if token.type == "tr_open":
                rows.append([])
            elif token.type == "inline":
                rows[-1].append(token)
        sides = [
            str(t.attrs.get("style", "")).partition(":")[2] for t in tokens if t.type == "th_open"
        ]
        if self._table_style == "off":
            header, body = tables.as_markdown([[c.content for c in row] for row in rows], sides)
            if self._budget.affords((*self._path, span := Span("table", header))):
                self._set_apart((header + body).rstrip(), span)
                return
        if self._table_style == "code":
            cells = [[self._inline(cell, ()) for cell in row] for row in rows]
            if aligned := tables.as_columns(cells, sides):
                self._set_apart(aligned, Span("pre"))
                return
        header_cells, *body_rows = [[self._inline(c, self._path) for c in row] for row in rows]
        for row in body_rows or [[]]:
            self._add([*tables.as_list(header_cells, row, self._path)])
            self._draft.gap = BLANK_LINE

    def _inline(self, inline: Token, path: Path) -> list[Run]:
        runs: list[Run] = []
        opened: list[tuple[Path, Token, int]] = []
        for token in _images_as_links(inline.children or ()):
            if token.nesting == 1:
                opened.append((path, token, len(runs)))
                span = Span(STYLES.get(token.tag, "link"), str(token.attrs.get("href", "")))
                if all(outer.kind != span.kind for outer in path):
                    path = self._within(path, span)
            elif token.nesting == -1:
                inner, (path, opener, first) = path, opened.pop()
                address, title = (str(opener.attrs.get(key, "")) for key in ("href", "title"))
                if address and not any(run.text.strip() for run in runs[first:]):
                    runs.append(Run(address, inner))
                elif address and inner == path and opener.markup != "autolink":
                    runs.append(Run(f" ({address})", path))
                if title:
                    runs.append(Run(f" ({title})", path))
            elif token.type == "code_inline":
                runs.append(Run(token.content, self._within(path, Span("code"))))
            else:
                runs.append(Run("\n" if token.tag == "br" else token.content, path))
        return [run for run in runs if run.text]


def _bullet(following: Sequence[Token]) -> str:
    """A task's box is taken out of its text, to be the marker."""
    if [token.type for token in following] == ["paragraph_open", "inline"]:
        box, children = following[1].content[:4], following[1].children
        if box in CHECK_BOXES and children and children[0].content.startswith(box):
            children[0].content = children[0].content[4:]
            return CHECK_BOXES[box]
    return "• "


def _images_as_links(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        if token.type == "image":
            yield Token("link_open", "a", 1, attrs=token.attrs | {"href": token.attrs["src"]})
            yield from _images_as_links(token.children or ())
            yield Token("link_close", "a", -1)
        else:
            yield token
