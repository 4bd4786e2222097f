"""A part, as one WhatsApp message or more."""

import re
from collections.abc import Iterator, Sequence

from openclaw import Attachment, Button, Chat, DeliveryError, OpenClawError, Part, Receipt
from openclaw.kit.channels import OutgoingFile, button_data, open_attachment
from openclaw.services import Capabilities

from .api import Graph
from .errors import NAME, Json
from .ledger import Ledger

CAPABILITIES = Capabilities(
    markup="whatsapp",
    pushed=True,
    limit=4096,
    unit="utf16",
    attachments=1,
    caption_limit=1024,
    voice_notes=True,
    buttons=True,
    direct_interval=1,
    account_interval=1 / 20,
)
USER_ID = re.compile(r"[A-Z]{2}\.(?:ENT\.)?[A-Za-z0-9]+")
MOST_BUTTONS, LABEL_UNITS, BUTTON_BYTES, BUTTON_BODY_UNITS = 3, 20, 250, 1024
ABOVE_BUTTONS = "👇"
"""Buttons need a text of their own."""
KINDS = {
    "image": ("image/jpeg", "image/png"),
    "audio": ("audio/aac", "audio/amr", "audio/mp4", "audio/mpeg", "audio/ogg"),
    "video": ("video/3gpp", "video/mp4"),
}
MOST_MB = {"image": 5, "audio": 16, "video": 16, "document": 100}


def recipient(chat: Chat) -> Json:
    return {
        "recipient_type": "individual",
        "recipient" if USER_ID.match(chat.id) else "to": chat.id,
    }


def is_message_id(text: str | None) -> bool:
    return bool(text and text.startswith("wamid."))


class Outbound:
    def __init__(self, graph: Graph, ledger: Ledger) -> None:
        self._graph, self._ledger = graph, ledger

    async def send(self, part: Part) -> Receipt:
        await self._ledger.raise_late_failure(part)
        pieces = [(piece, await self._content(piece)) for piece in _pieces(part)]
        receipt = await self._post(*pieces[0])
        for piece, content in pieces[1:]:
            try:
                await self._post(piece, content)
            except OpenClawError as error:
                if isinstance(error, DeliveryError) and error.kind == "rejected":
                    raise
                raise DeliveryError(str(error), kind="unknown") from None  # some of it went
        return receipt

    async def _post(self, piece: Part, content: Json) -> Receipt:
        mark = await self._ledger.note(piece)
        body = recipient(piece.chat) | content | {"biz_opaque_callback_data": mark}
        if is_message_id(piece.reply_to):
            body["context"] = {"message_id": piece.reply_to}
        try:
            answer = await self._graph.post_message(body)
        except OpenClawError:
            await self._ledger.forget(mark)  # the outbox still has it
            raise
        return Receipt(message_id=answer["messages"][0]["id"])

    async def _content(self, piece: Part) -> Json:
        if piece.buttons:
            return await self._buttons(piece.text or ABOVE_BUTTONS, piece.buttons)
        if not piece.attachments:
            return self._text(piece.text)
        [attachment] = piece.attachments
        kind = _kind_of(attachment)
        with open_attachment(NAME, attachment, MOST_MB[kind]) as file:
            if not file.content:
                return self._text(f"{piece.text}\n{attachment.url}".strip())
            media: Json = {"id": await self._upload(file)}
        if piece.text:
            media["caption"] = piece.text
        if kind == "document":
            media["filename"] = file.name
        if attachment.voice and file.media_type == "audio/ogg":
            media["voice"] = True
        return {"type": kind, kind: media}

    def _text(self, text: str) -> Json:
        preview = self._graph.account.setting("linkPreview")
        return {"type": "text", "text": {"body": text, "preview_url": preview}}

    async def _upload(self, file: OutgoingFile) -> str:
        media_type = file.media_type
        if media_type.startswith("text/") or media_type == "application/json":
            media_type = "text/plain"  # the only kind of text that Meta takes
        elif media_type == "audio/ogg":
            media_type += "; codecs=opus"
        answer = await self._graph.call(
            "POST",
            f"{self._graph.number}/media",
            data={"messaging_product": "whatsapp", "type": media_type},
            files={"file": (file.name, file.content, media_type)},
        )
        return str(answer["id"])

    async def _buttons(self, text: str, buttons: Sequence[Button]) -> Json:
        """Ids must differ, and so must titles."""
        titles = [_shortened(button.label) for button in buttons]
        if len({*titles} - {""}) < len(titles):
            titles = [_shortened(f"{n}. {button.label}") for n, button in enumerate(buttons, 1)]
        replies = []
        for n, (button, title) in enumerate(zip(buttons, titles, strict=True)):
            data = await button_data(self._graph.account, button.text, BUTTON_BYTES)
            replies.append({"type": "reply", "reply": {"id": f"{n}:{data}", "title": title}})
        shown = {"type": "button", "body": {"text": text}, "action": {"buttons": replies}}
        return {"type": "interactive", "interactive": shown}


def _pieces(part: Part) -> Iterator[Part]:
    """Each is one message. A recording has no caption, and buttons have little room for text."""
    text, files, buttons = part.text, part.attachments, part.buttons
    contents: list[Json] = [{"attachments": files}] if files else []
    contents += [
        {"buttons": buttons[at : at + MOST_BUTTONS]} for at in range(0, len(buttons), MOST_BUTTONS)
    ]
    if files:
        has_room = _kind_of(files[0]) != "audio"
    else:
        has_room = bool(buttons) and CAPABILITIES.length(text) <= BUTTON_BODY_UNITS
    if has_room:
        contents[0]["text"] = text
    elif text or not contents:
        contents.insert(0, {"text": text})
    for n, content in enumerate(contents):
        empty: Json = {"text": "", "plain": None, "attachments": (), "buttons": ()}
        later = {"id": f"{part.id}.{n}", "reply_to": None} if n else {}
        yield part.model_copy(update=empty | later | content)


def _kind_of(attachment: Attachment) -> str:
    with open_attachment(NAME, attachment, MOST_MB["document"]) as file:
        return next((kind for kind, types in KINDS.items() if file.media_type in types), "document")


def _shortened(label: str) -> str:
    label = label.strip()
    if CAPABILITIES.length(label) <= LABEL_UNITS:
        return label
    units = label.encode("utf-16-le")[: 2 * (LABEL_UNITS - 1)]
    return units.decode("utf-16-le", "ignore") + "…"
