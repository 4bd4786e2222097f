"""How files travel: as which kind of media, and which of them in one call."""

import mimetypes
from collections.abc import Sequence
from contextlib import ExitStack
from typing import IO, NamedTuple

from openclaw import Attachment, DeliveryError

LARGEST_UPLOAD, LARGEST_PHOTO, LARGEST_ALBUM = 50 * 2**20, 10 * 2**20, 10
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
    path, url = attachment.path, attachment.url
    name = attachment.name or (path.name if path else url or "a file")
    media_type = attachment.media_type.partition(";")[0]
    if media_type == "application/octet-stream":
        media_type = mimetypes.guess_type(name.partition("?")[0])[0] or media_type
    kind = "voice" if attachment.voice else KINDS.get(media_type, "document")
    if not path:
        if not url:
            raise _unsendable(name, "it has neither a path nor a URL")
        return File(kind, None, url)
    try:
        size, content = path.stat().st_size, stack.enter_context(path.open("rb"))
    except OSError as error:
        raise _unsendable(str(path), f"{error.strerror}. Put it back, and send it again") from None
    if size > LARGEST_UPLOAD:
        raise _unsendable(name, "a bot may upload 50 MB at most. Send a link to it instead")
    if kind == "photo" and size > LARGEST_PHOTO:
        kind = "document"
    return File(kind, (name, content, media_type), None)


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


def _unsendable(name: str, why: str) -> DeliveryError:
    return DeliveryError(f"Telegram cannot be sent {name}: {why}.", kind="rejected")
