"""From a server's answer to what a model is shown."""

import base64
import hashlib
import json
import mimetypes
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import trio
from mcp import types

from openclaw import Attachment, Block, Host, Image, Text, ToolResult
from openclaw.files import write_atomically
from openclaw.kit.media import LARGEST_IMAGE, image_type
from openclaw.services import FileReader

MOST_IMAGES = 10


async def result_of(host: Host, answer: types.CallToolResult) -> ToolResult:
    blocks: list[Block] = []
    shown = 0
    for content in answer.content:
        blocks += (new := await _blocks(host, content, shown < MOST_IMAGES))
        shown += sum(isinstance(block, Image) for block in new)
    texts = [block.text for block in blocks if isinstance(block, Text)]
    images = tuple(block for block in blocks if isinstance(block, Image))
    structured = answer.structured_content
    if structured is not None and not _repeats(structured, texts):
        texts.append(json.dumps(structured, ensure_ascii=False))
    instead = "It failed, and gave no reason." if answer.is_error else "Done."
    return ToolResult(
        text="\n".join(texts) or instead,
        images=images,
        details={} if structured is None else {"structuredContent": structured},
        is_error=answer.is_error,
    )


def _repeats(structured: Any, texts: list[str]) -> bool:
    """Servers give it as text too, and wrap a value that is no object in one of one key."""
    values = list(structured.values()) if isinstance(structured, dict) else []
    forms = [structured, *(values if len(values) == 1 else ())]
    parsed = []
    for text in texts:
        with suppress(ValueError, RecursionError):
            parsed.append(json.loads(text))
    return any(form in [*texts, *parsed, texts, parsed] for form in forms if texts)


async def _blocks(host: Host, content: types.ContentBlock, room: bool) -> Sequence[Block]:
    match content:
        case types.TextContent():
            return [Text(text=content.text)]
        case types.ResourceLink():
            about = ": ".join(filter(None, [content.title or content.name, content.description]))
            return [Text(text=f"[Resource {content.uri}] {about}")]
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return [Text(text=f"[Resource {resource.uri}]\n{resource.text}")]
        case types.EmbeddedResource(resource=types.BlobResourceContents() as blob):
            shown = await _binary(host, blob.blob, blob.mime_type, room)
            return [Text(text=f"[Resource {blob.uri}]"), *shown]
        case types.ImageContent() | types.AudioContent():
            return await _binary(host, content.data, content.mime_type, room)
    return []


async def _binary(host: Host, encoded: str, declared: str | None, room: bool) -> Sequence[Block]:
    """A picture that providers take is shown. Anything else becomes a file."""
    declared = declared or "application/octet-stream"
    try:
        data = base64.b64decode(f"{encoded.rpartition(',')[2]}==")
    except ValueError:
        return [Text(text=f"[Its {declared} is left out: that is not valid base64.]")]
    kind = image_type(data[:12])
    if kind and room and len(data) <= LARGEST_IMAGE:
        return [Image(media_type=kind, data=base64.b64encode(data).decode())]
    kind = kind or declared
    folder = host.config.data_dir("media", "mcp")
    try:
        path = await trio.to_thread.run_sync(_keep, folder, data, kind)
    except OSError as error:
        return [Text(text=f"[Its {kind} could not be saved in {folder}: {error.strerror}.]")]
    readable = room and kind.startswith(("image/", "text/", "application/pdf"))
    for reader in host.services(FileReader) if readable else ():
        return await reader.read(Attachment(name=path.name, media_type=kind, path=path))
    return [Text(text=f"[{kind}, {len(data)} bytes, saved as {path}]")]


def _keep(folder: Path, data: bytes, kind: str) -> Path:
    name = hashlib.sha256(data).hexdigest()[:16] + (mimetypes.guess_extension(kind) or ".bin")
    write_atomically(folder / name, data, mode=0o600)
    return folder / name
