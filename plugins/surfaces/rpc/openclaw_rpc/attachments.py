"""Files that come inside a request."""

import base64
import mimetypes
import os
import re
from collections.abc import Sequence
from pathlib import Path

import trio

from openclaw import Attachment, Config
from openclaw.files import write_atomically
from openclaw.services import RequestError

from .methods import NAME, TEXT, Json

ATTACHMENTS: Json = {
    "type": "array",
    "maxItems": 20,
    "items": {
        "type": "object",
        "required": ["content"],
        "properties": {"content": TEXT, "mimeType": NAME, "fileName": NAME},
    },
}


async def save_attachments(config: Config, given: Sequence[Json]) -> tuple[Attachment, ...]:
    return await trio.to_thread.run_sync(_save, config.data_dir("media"), given) if given else ()


def _save(folder: Path, given: Sequence[Json]) -> tuple[Attachment, ...]:
    contents = [_decode(one["content"], number) for number, one in enumerate(given)]
    saved = []
    for one, data in zip(given, contents, strict=True):
        name = one.get("fileName", "").replace("\\", "/").rpartition("/")[2]
        kind = one.get("mimeType") or mimetypes.guess_type(name)[0] or "application/octet-stream"
        plain = (
            re.sub(r"[^\w.-]", "_", name)[-50:] or f"file{mimetypes.guess_extension(kind) or ''}"
        )
        path = folder / f"{os.urandom(8).hex()}-{plain}"
        write_atomically(path, data, mode=0o600)
        saved.append(Attachment(name=name or plain, media_type=kind, size=len(data), path=path))
    return tuple(saved)


def _decode(content: str, number: int) -> bytes:
    encoded = "".join(content.rpartition(";base64,")[2].split())
    try:
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        raise RequestError(f"attachments.{number}.content is not base64. Encode it so.") from None
