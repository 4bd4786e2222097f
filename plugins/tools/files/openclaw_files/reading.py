"""A page of a file, or of a folder."""

import base64
import heapq
import mimetypes
import os
import stat
from typing import BinaryIO

import trio

from openclaw import Image, OpenClawError, ToolResult
from openclaw.kit.media import LARGEST_IMAGE, image_type

from .disk import Disk
from .excerpts import LONGEST_SECRET, PAGE_BYTES, counted, cut_point, size_of
from .text import Binary, Lines

PAGE_LINES = 2000


def read_file(disk: Disk, name: str, offset: int, limit: int | None, cursor: int) -> ToolResult:
    path = disk.locate(name)
    with disk.open(path) as file:
        head, size = file.read(12), os.fstat(file.fileno()).st_size
        if not head:
            return ToolResult(text=f"[{name} is empty.]")
        file.seek(0)
        if media_type := image_type(head):
            return _image(name, file, media_type, size)
        try:
            lines = Lines(name, file)
        except Binary:
            kind = mimetypes.guess_type(path.name)[0] or "unknown type"
            return ToolResult(
                text=f"{name} is a binary file ({kind}, {size} bytes). "
                "Use a command that knows its format."
            )
        first = _skip_to(lines, name, offset, cursor)
        text, following = _page(disk, lines, first, offset, cursor, limit or PAGE_LINES)
    if following:
        arguments = " ".join(f"{key}={value}" for key, value in following.items())
        text = text.removesuffix("\n") + f"\n\n[More follows: read on with {arguments}.]"
    return ToolResult(text=text, details={"encoding": lines.encoding, "next": following})


def _image(name: str, file: BinaryIO, media_type: str, size: int) -> ToolResult:
    if size > LARGEST_IMAGE:
        raise OpenClawError(
            f"{name} is an image of {size} bytes, and a model takes at most {LARGEST_IMAGE}. "
            "Make a smaller copy with a command, and read that."
        )
    image = Image(media_type=media_type, data=base64.b64encode(file.read(size)).decode())
    return ToolResult(text=f"{name} is an image ({media_type}, {size} bytes).", images=(image,))


def _skip_to(lines: Lines, name: str, offset: int, cursor: int) -> str:
    """Returns the first piece to show."""
    ended, unended, reads = 0, False, 0
    while ended < offset - 1 and (piece := lines.next(PAGE_BYTES)):
        unended = not piece.endswith("\n")
        ended, reads = ended + (not unended), reads + 1
        if reads % 1000 == 0:
            trio.from_thread.check_cancelled()
    left = cursor
    while left > 0 and (piece := lines.next(min(left, PAGE_BYTES))):
        left -= len(piece)
        if piece.endswith("\n"):
            raise OpenClawError(f"Line {offset} of {name} ends before cursor {cursor}. Lower it.")
        trio.from_thread.check_cancelled()
    first = lines.next(PAGE_BYTES + LONGEST_SECRET)
    if not first and left < cursor:
        raise OpenClawError(f"Line {offset} of {name} ends before cursor {cursor}. Lower it.")
    if not first and offset > 1:
        total = counted(ended + unended, "line")
        raise OpenClawError(f"{name} has only {total}. Use a lower offset than {offset}.")
    return first


def _page(
    disk: Disk, lines: Lines, line: str, offset: int, cursor: int, limit: int
) -> tuple[str, dict[str, int] | None]:
    """The text, and the arguments for the next page."""
    shown, room = list[str](), PAGE_BYTES
    while line and len(shown) < limit and (room := room - size_of(line)) >= 0:
        shown.append(line)
        line = lines.next(PAGE_BYTES + 1)
    if shown or not line:
        return "".join(shown), {"offset": offset + len(shown)} if line else None
    fitting = len(line.encode(errors="replace")[:PAGE_BYTES].decode(errors="ignore"))
    end = cut_point(line, fitting, disk.redact)
    return line[:end], {"offset": offset, "cursor": cursor + end}


def list_folder(disk: Disk, name: str, limit: int, after: str) -> str:
    path = disk.locate(name)
    if not stat.S_ISDIR(disk.status(path).st_mode):
        return disk.name(path)
    start = _order(after.removesuffix("/"))
    later = (entry for entry in disk.entries(path) if _order(entry.name) > start)
    entries = heapq.nsmallest(limit + 1, later, key=lambda entry: _order(entry.name))
    shown, room = list[str](), PAGE_BYTES
    for entry in entries[:limit]:
        if (room := room - size_of(entry.name) - 2) < 0:
            break
        shown.append(entry.name + ("/" if disk.kind(path, entry) == "folder" else ""))
    if len(shown) < len(entries):
        shown.append(f'\n[More follow: list on with after="{entries[len(shown) - 1].name}".]')
    return "\n".join(shown) or ("[No more entries.]" if after else "[The folder is empty.]")


def _order(name: str) -> tuple[str, str]:
    return name.casefold(), name
