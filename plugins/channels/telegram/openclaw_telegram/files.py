"""How files travel: as which kind of media, and which of them in one call."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import IO, NamedTuple

from openclaw import Attachment
from openclaw.kit.channels import open_attachment

LARGEST_UPLOAD_MB, LARGEST_PHOTO, LARGEST_ALBUM = 50, 10 * 2**20, 10
KINDS = {
    "image/jpeg": "photo",
    "image/png": "photo",
    "image/webp": "photo",
    "image/gif": "animation",
    "video/mp4": "video",
    "audio/mpeg": "audio",
    "audio/mp4": "audio",
    "audio/x-m4a": "audio",
}
ALBUMS = {"photo": "visual", "video": "visual", "audio": "audio", "document": "document"}
"""Kinds with the same value may share an album. The others go alone."""


class File(NamedTuple):
    kind: str
    upload: tuple[str, IO[bytes], str] | None
    url: str | None


def open_file(attachment: Attachment, stack: ExitStack) -> File:
    file = stack.enter_context(open_attachment("Telegram", attachment, LARGEST_UPLOAD_MB))
    kind = "voice" if attachment.voice else KINDS.get(file.media_type, "document")
    if not file.content:
        return File(kind, None, attachment.url)
    if kind == "photo" and file.size > LARGEST_PHOTO:
        kind = "document"
    return File(kind, (file.name, file.content, file.media_type), None)


def batches(files: Sequence[File]) -> list[list[File]]:
    """In order, with neighbours joined where Telegram allows an album of them."""
    found: list[list[File]] = []
    for file in files:
        joins = found and file.kind in ALBUMS and ALBUMS.get(found[-1][0].kind) == ALBUMS[file.kind]
        if joins and len(found[-1]) < LARGEST_ALBUM:
            found[-1].append(file)
        else:
            found.append([file])
    return found
