"""Saves a message's files, within a size limit."""

import hashlib
import mimetypes
import os
import re
from contextlib import aclosing
from pathlib import Path
from typing import Any

import trio

from openclaw import Attachment, Chat, Config, OpenClawError
from openclaw.services import Adapter

MEGABYTE = 1024 * 1024
DOWNLOAD_SECONDS = 180


def place_for(config: Config, chat: Chat, attachment: Attachment) -> Path:
    """The same for the same file, whatever name its sender gave it."""
    mark = hashlib.sha256(f"{chat.key}{attachment.ref}".encode()).hexdigest()[:16]
    name = attachment.name or f"file{mimetypes.guess_extension(attachment.media_type) or ''}"
    safe = re.sub(r"[^\w.-]+", "_", name)[-50:]
    return config.data_dir("media", "inbound") / f"{mark}-{safe}"


async def download(adapter: Adapter, attachment: Attachment, path: Path, megabytes: float) -> None:
    cause = f"it is larger than {megabytes:g} MB. Send a smaller file"
    too_large = OpenClawError(f"{cause}, or raise mediaMaxMb", public=cause)
    if (attachment.size or 0) > megabytes * MEGABYTE:
        raise too_large
    partial, size = path.with_name(f".{os.urandom(6).hex()}.part"), 0
    chunks: Any = adapter.download(attachment)
    partial.touch(mode=0o600)
    try:
        with trio.move_on_after(DOWNLOAD_SECONDS):
            async with await trio.open_file(partial, "wb") as file, aclosing(chunks):
                async for chunk in chunks:
                    if (size := size + len(chunk)) > megabytes * MEGABYTE:
                        raise too_large
                    await file.write(chunk)
            partial.replace(path)
            return
        cause = f"downloading it took more than {DOWNLOAD_SECONDS} s. Send it again"
        raise OpenClawError(cause, public=cause)
    finally:
        partial.unlink(missing_ok=True)
