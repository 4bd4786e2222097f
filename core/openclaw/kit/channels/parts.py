"""A part's buttons and files, as platforms take them."""

import hashlib
import mimetypes
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from openclaw import Attachment, DeliveryError
from openclaw.services import Account

_STORED = "#1:"
"""Marks a hash. The 1 is this format's version: buttons stay in chats for good."""


async def button_data(account: Account, text: str, most_bytes: int) -> str:
    """What a button carries: its text if that fits, or else 35 bytes that name it in the store."""
    if 0 < len(text.encode()) <= most_bytes and not text.startswith(_STORED):
        return text
    data = _STORED + hashlib.sha256(text.encode()).hexdigest()[:32]
    await account.remember(f"button{data}", text, days=365)
    return data


async def button_text(account: Account, data: str) -> str | None:
    """What a press says. None if the store no longer has it."""
    return await account.recall(f"button{data}") if data.startswith(_STORED) else data


@dataclass(frozen=True)
class OutgoingFile:
    name: str
    media_type: str
    size: int
    content: IO[bytes] | None
    """None, with size 0, for an attachment that has only a `url`: send that as a link."""


@contextmanager
def open_attachment(
    platform: str, attachment: Attachment, most_mb: float
) -> Iterator[OutgoingFile]:
    """One that is gone or too large raises a `DeliveryError` of kind `rejected`."""
    path, url = attachment.path, attachment.url
    name = attachment.name or (path.name if path else url or "a file")
    media_type = attachment.media_type.partition(";")[0]
    if media_type == "application/octet-stream":
        media_type = mimetypes.guess_type(name.partition("?")[0])[0] or media_type

    def unsendable(what: object, why: str) -> DeliveryError:
        return DeliveryError(f"{platform} cannot be sent {what}: {why}.", kind="rejected")

    if not path:
        if not url:
            raise unsendable(name, "it has neither a path nor a URL")
        yield OutgoingFile(name, media_type, 0, None)
        return
    try:
        size, content = path.stat().st_size, path.open("rb")
    except OSError as error:
        raise unsendable(path, f"{error.strerror}. Put it back, and send it again") from None
    with content:
        if size > most_mb * 2**20:
            raise unsendable(name, f"it takes {most_mb:g} MB at most. Send a link to it instead")
        yield OutgoingFile(name, media_type, size, content)
