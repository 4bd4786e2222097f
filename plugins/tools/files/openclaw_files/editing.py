"""Writing a file, and replacing pieces of one."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise

from pydantic import BaseModel, ConfigDict

from openclaw import OpenClawError

from .changes import Changes
from .disk import Disk
from .excerpts import counted
from .nearest import nearest
from .text import Binary, Document, Span, plain


class Edit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    oldText: str
    newText: str
    replaceAll: bool | None = None


def write_file(changes: Changes, name: str, content: str) -> str:
    verb = "Replaced" if changes.exists(name) else "Created"
    size = put_text(changes, name, content)
    return f"{verb} {name} ({counted(size, 'byte')})."


def put_text(changes: Changes, name: str, content: str) -> int:
    """In the form of the file that it replaces, or else as UTF-8. Returns its size."""
    if name.endswith("/"):
        raise OpenClawError(f"{name} names a folder. Add the file's name.")
    try:
        document = changes.document(name) if changes.exists(name) else Document(name, b"")
    except Binary:
        document = Document(name, b"")
    changes.put(name, data := document.rewritten(content))
    return len(data)


def edit_file(changes: Changes, name: str, edits: Sequence[Edit]) -> str:
    document = changes.document(name)
    found = []
    for number, edit in enumerate(edits):
        label = f"edits[{number}].oldText" if len(edits) > 1 else "oldText"
        found += [(span, label) for span in _spans(changes.disk, document, edit, label)]
    for (first, one), (second, other) in pairwise(sorted(found)):
        if second.start < first.end:
            raise OpenClawError(
                f"{one} and {other} overlap in {name}, so nothing was changed. Make them one edit."
            )
    data = document.changed(span for span, _ in found)
    if data == changes.content(name).data:
        raise OpenClawError(
            f"That would leave {name} as it is. Give a newText that differs in more than line ends."
        )
    changes.put(name, data)
    return f"Edited {name}: {counted(len(found), 'replacement')}."


def _spans(disk: Disk, document: Document, edit: Edit, label: str) -> list[Span]:
    text, old, new = document.text, plain(edit.oldText), plain(edit.newText)
    if not old and text:
        raise OpenClawError(
            f"{label} is empty. To insert, give the text next to the place, "
            "and repeat it in newText."
        )
    pattern = re.compile(re.escape(old)) if old in text else _ignoring_trailing_space(old)
    if not (first := pattern.search(text)):
        hint = " Its newText is there: the edit may be done already." if _has(text, new) else ""
        raise OpenClawError(
            f"{label} is not in {document.name}, so nothing was changed.{hint} It must be copied "
            f"exactly from the file as it is before this call. {nearest(text, old, disk.redact)}"
        )
    if edit.replaceAll:
        return [Span(*match.span(), new) for match in pattern.finditer(text)]
    if text and (second := pattern.search(text, first.start() + 1)):  # it may overlap the first
        matches = [first, *islice(pattern.finditer(text, second.start()), 10)]
        numbers = dict.fromkeys(str(text.count("\n", 0, m.start()) + 1) for m in matches[:10])
        raise OpenClawError(
            f"{label} is in {document.name} more than once, at line {', '.join(numbers)}"
            f"{' and more' if len(matches) > 10 else ''}, so nothing was changed. "
            "Add neighbouring text until it is unique, or set replaceAll."
        )
    return [Span(*first.span(), new)]


def _ignoring_trailing_space(old: str) -> re.Pattern[str]:
    """Models drop and add spaces before a line's end, which they cannot see."""
    *lines, last = old.split("\n")
    ended = [re.escape(line.rstrip(" \t")) + r"(?<![ \t])[ \t]*+\n" for line in lines]
    return re.compile("".join(ended) + re.escape(last))


def _has(text: str, new: str) -> bool:
    return len(new.strip()) > 3 and new in text
