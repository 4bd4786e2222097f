"""Sends, edits and recalls messages."""

from hashlib import sha256
from urllib.parse import quote

from openclaw import Attachment, ConfigError, Part, Receipt
from openclaw.kit.channels import open_attachment

from .api import NO_PERMISSION, Api, Json, Refusal
from .cards import Streams, card_for, compact
from .inbound import NOT_A_MESSAGE
from .markup import for_text

NOT_A_CARD = 230001
GONE = (230011, 230110)
NO_WAY_TO_REPLY = (*GONE, 230019, 230050, 230054, 230071, 230072, 230111, 231003, 99992354)
PICTURES = ("image/jpeg", "image/png", "image/webp", "image/gif", "image/bmp", "image/tiff")
PICTURE_MB, FILE_MB = 10, 30
FILE_KINDS = {"opus": "audio", "mp4": "media", "stream": "file"}
"""The type of message that must carry each type of upload."""


class Outbound:
    def __init__(self, api: Api) -> None:
        self._api, self._account, self._streams = api, api.account, Streams(api)

    async def send(self, part: Part) -> Receipt:
        if part.preview and (card_id := await self._streams.create(part)):
            card = {"type": "card", "data": {"card_id": card_id}}
            message_id = await self._post(part, "interactive", card)
            await self._streams.begin(message_id, card_id)
            return Receipt(message_id=message_id)
        # Uploads come first: one that is refused must not leave its caption behind.
        contents = [await self._upload(file) for file in part.attachments]
        if part.buttons or (part.text and self._needs_card(part)):
            contents.append(("interactive", await card_for(self._account, part)))
        elif part.text:
            contents.append(("text", _text(part)))
        ids = [await self._post(part, *content, nth) for nth, content in enumerate(contents)]
        return Receipt(message_id=ids[-1] if ids else None)

    async def edit(self, message_id: str, part: Part) -> None:
        if await self._streams.update(message_id, part):
            return
        card = compact(await card_for(self._account, part))
        try:
            await self._api.call("PATCH", _path(message_id), json={"content": card})
        except Refusal as refusal:
            if refusal.code != NOT_A_CARD:
                raise
            body = {"msg_type": "text", "content": compact(_text(part))}
            await self._api.call("PUT", _path(message_id), json=body)

    async def delete(self, message_id: str) -> None:
        await self._streams.forget(message_id)
        try:
            await self._api.call("DELETE", _path(message_id))
        except Refusal as refusal:
            if refusal.code not in GONE:
                raise

    def _needs_card(self, part: Part) -> bool:
        always = part.preview or self._account.setting("renderMode") == "card"
        return part.markup != "plain" and (always or part.text != part.plain)

    async def _post(self, part: Part, kind: str, content: Json, nth: int = 0) -> str:
        body = {"msg_type": kind, "content": compact(content)}
        if part.id:  # the text that follows a refused card is another message
            body["uuid"] = sha256(f"{part.id}:{nth}:{kind}".encode()).hexdigest()[:40]
        try:
            return str((await self._place(part, body))["message_id"])
        except Refusal as refusal:
            if refusal.code == NO_PERMISSION:  # it waits in the outbox until that is granted
                raise ConfigError(str(refusal)) from None
            raise

    async def _place(self, part: Part, body: Json) -> Json:
        """Under the message that it answers, else in its thread, else in the chat."""
        chat = part.chat
        for target in dict.fromkeys([part.reply_to, chat.thread]):
            if target and not target.startswith(NOT_A_MESSAGE):
                reply = body | {"reply_in_thread": bool(chat.thread)}
                try:
                    return await self._api.call("POST", f"{_path(target)}/reply", json=reply)
                except Refusal as refusal:
                    if refusal.code not in NO_WAY_TO_REPLY:
                        raise
        query = {"receive_id_type": "open_id" if chat.id.startswith("ou_") else "chat_id"}
        body = body | {"receive_id": chat.id}
        return await self._api.call("POST", "im/v1/messages", params=query, json=body)

    async def _upload(self, attachment: Attachment) -> tuple[str, Json]:
        """The type and content of a message that shows it."""
        with open_attachment("Feishu", attachment, FILE_MB) as file:
            if not file.content:
                return "text", {"text": for_text(attachment.url or "")}
            upload = (file.name, file.content, file.media_type)
            if file.media_type in PICTURES and file.size <= PICTURE_MB * 2**20:
                try:
                    made = await self._api.call(
                        "POST",
                        "im/v1/images",
                        data={"image_type": "message"},
                        files={"image": upload},
                    )
                    return "image", {"image_key": made["image_key"]}
                except Refusal as refusal:  # as for too many pixels: it goes as a file
                    if refusal.kind != "rejected":
                        raise
            kind = "mp4" if file.media_type == "video/mp4" else "stream"
            if attachment.voice and file.media_type in ("audio/ogg", "audio/opus"):
                kind = "opus"
            fields = {"file_type": kind, "file_name": file.name}
            made = await self._api.call("POST", "im/v1/files", data=fields, files={"file": upload})
            return FILE_KINDS[kind], {"file_key": made["file_key"]}


def _text(part: Part) -> Json:
    return {"text": for_text(part.text if part.plain is None else part.plain)}


def _path(message_id: str) -> str:
    return f"im/v1/messages/{quote(message_id, safe='')}"
