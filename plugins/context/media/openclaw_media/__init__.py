"""Downloads an authorised message's files and shows them to the model."""

import base64
import json

import trio

from openclaw import Attachment, Block, Context, Host, Image, Reply, Text, Turn, hookimpl
from openclaw.errors import describe
from openclaw.kit.chats import is_private
from openclaw.services import Channels, Confinement

LARGEST_IMAGE = 3_750_000
"""Five million bytes as base64, which is the least that the major providers take."""
IMAGE_MARKS = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


@hookimpl
async def build_context(turn: Turn, host: Host) -> Context | None:
    if turn.resumed or not turn.message.attachments:
        return None
    content: list[Block] = []
    for number, attachment in enumerate(turn.message.attachments):
        name = json.dumps(attachment.name or attachment.media_type, ensure_ascii=False)
        try:
            content += await _blocks(host, turn, attachment, name)
        except Exception as error:
            cause = host.config.redact(describe(error)).rstrip(".")
            content.append(Text(text=f"[The attachment {name} could not be read: {cause}.]"))
            if turn.message.options.deliver:
                notice = f"I could not read {name}" + (f": {cause}." if is_private(turn) else ".")
                key = f"unread-{turn.id}-{turn.message.id}-{number}"
                await host.send(turn.message.chat, Reply(text=notice, is_error=True), key=key)
    return Context(content=tuple(content))


async def _blocks(host: Host, turn: Turn, attachment: Attachment, name: str) -> list[Block]:
    if not attachment.path:
        attachment = await host.service(Channels).fetch(turn.message.chat, attachment)
    assert attachment.path
    kind = "Voice message" if attachment.voice else "Attachment"
    saved = attachment.path if is_private(turn) else None
    for confinement in host.services(Confinement)[:1]:
        saved = await confinement.hand_in(turn, attachment.path)
    place = f", saved as {saved}" if saved else ""
    blocks: list[Block] = [Text(text=f"[{kind} {name}{place}]")]
    if attachment.media_type.startswith("image/"):
        if attachment.path.stat().st_size > LARGEST_IMAGE:
            return [*blocks, Text(text="[It is too large to be shown to you.]")]
        data = await trio.Path(attachment.path).read_bytes()
        # By content: a provider would refuse a mislabelled image on every later turn too.
        found = next((kind for mark, kind in IMAGE_MARKS.items() if data.startswith(mark)), None)
        if found and (found != "webp" or data[8:12] == b"WEBP"):
            blocks.append(Image(media_type=f"image/{found}", data=base64.b64encode(data).decode()))
    return blocks
