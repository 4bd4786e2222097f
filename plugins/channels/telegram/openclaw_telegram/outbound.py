"""From parts to Telegram's messages."""

import html
import logging
from contextlib import ExitStack
from typing import Any

from openclaw import Chat, DeliveryError, Part, Receipt

from . import buttons
from .api import BotApi, Json, Refusal, Uploads
from .files import File, batches, open_file
from .inbound import GENERAL_TOPIC

log = logging.getLogger("openclaw.telegram")
HTML = "telegram-html"
NO_SUCH_TOPIC = ("thread not found", "topic_deleted")


class Outbound:
    def __init__(self, api: BotApi) -> None:
        self.api, self.account = api, api.account

    async def send(self, part: Part) -> Receipt:
        with ExitStack() as stack:
            steps = _steps(part, [open_file(file, stack) for file in part.attachments])
            if len(steps) == 1:
                return Receipt(message_id=await self._send(*steps[0]))
            # Each call is recorded, so that a second attempt repeats none that succeeded.
            key = f"sent.1:{part.id}"
            sent: list[str] = (await self.account.recall(key) or []) if part.id else []
            for step in steps[len(sent) :]:
                sent.append(await self._send(*step))
                await self.account.remember(key, sent if len(sent) < len(steps) else None, days=30)
            return Receipt(message_id=sent[0])

    async def typing(self, chat: Chat) -> None:
        # Unlike a message, this needs the General topic named.
        action = {"chat_id": chat.id, "message_thread_id": _topic(chat), "action": "typing"}
        await self._call("sendChatAction", action)

    async def text(self, part: Part) -> Json:
        """What sending and editing a text have in common."""
        preview = self.account.setting("linkPreview")
        return {
            "text": part.text,
            "parse_mode": _parse_mode(part),
            "link_preview_options": None if preview else {"is_disabled": True},
            "reply_markup": await buttons.keyboard(self.account, part.buttons),
        }

    async def _send(self, part: Part, files: list[File]) -> str:
        if not files:
            sent = await self._call("sendMessage", _envelope(part) | await self.text(part))
            return str(sent["message_id"])
        try:
            return await self._send_files(part, files)
        except Refusal as refusal:
            if refusal.status != 400 or refusal.kind == "markup" or refusal.says("chat", "topic"):
                raise
            if any(file.kind != "document" for file in files):
                return await self._send(part, [file._replace(kind="document") for file in files])
            if not all(file.url for file in files):
                raise
        # Telegram could not fetch them, but the reader may.
        links = "\n".join(file.url or "" for file in files)
        links = html.escape(links) if part.markup == HTML else links
        linked = part.model_copy(update={"text": f"{part.text}\n{links}".strip()})
        return await self._send(linked, [])

    async def _send_files(self, part: Part, files: list[File]) -> str:
        caption = {"caption": part.text, "parse_mode": _parse_mode(part)} if part.text else {}
        if len(files) == 1:
            kind, upload, url = files[0]
            keyboard = await buttons.keyboard(self.account, part.buttons)
            arguments = _envelope(part) | caption | {kind: url, "reply_markup": keyboard}
            uploads = {kind: upload} if upload else {}
            sent = await self._call(f"send{kind.title()}", arguments, uploads)
            return str(sent["message_id"])
        uploads = {f"file{n}": file.upload for n, file in enumerate(files) if file.upload}
        media = [
            {"type": f.kind, "media": f.url or f"attach://file{n}"} for n, f in enumerate(files)
        ]
        media[0] |= {name: value for name, value in caption.items() if value}
        sent = await self._call("sendMediaGroup", _envelope(part) | {"media": media}, uploads)
        return str(sent[0]["message_id"])

    async def _call(self, method: str, arguments: Json, files: Uploads | None = None) -> Any:
        """Follow a group that has moved, and fall back from a topic that is gone."""
        try:
            return await self.api.call(method, arguments, files)
        except Refusal as refusal:
            change: Json
            if refusal.moved_to and str(refusal.moved_to) != arguments["chat_id"]:
                log.warning("Telegram group %s is now %s.", arguments["chat_id"], refusal.moved_to)
                change = {"chat_id": str(refusal.moved_to)}
            elif arguments["message_thread_id"] and refusal.says(*NO_SUCH_TOPIC):
                change = {"message_thread_id": None}
            else:
                raise
        return await self._call(method, arguments | change | {"reply_parameters": None}, files)


def _steps(part: Part, files: list[File]) -> list[tuple[Part, list[File]]]:
    """The calls that a part takes: one, unless its files cannot share an album."""
    first, *others = batches(files) or [[]]
    bare = part.model_copy(update={"text": "", "buttons": (), "reply_to": None})
    if len(first) > 1 and part.buttons:  # an album cannot carry buttons, and they need a text
        closing = part.model_copy(update={"text": part.text or "⬆️"})
        return [*((bare, batch) for batch in (first, *others)), (closing, [])]
    return [(part, first), *((bare, batch) for batch in others)]


def _envelope(part: Part) -> Json:
    envelope: Json = {
        "chat_id": part.chat.id,
        "message_thread_id": None if part.chat.thread == GENERAL_TOPIC else _topic(part.chat),
        "disable_notification": part.silent or None,
    }
    if part.reply_to and part.reply_to.isdecimal():
        target = {"message_id": int(part.reply_to), "allow_sending_without_reply": True}
        envelope["reply_parameters"] = target
    return envelope


def _topic(chat: Chat) -> int | None:
    if chat.thread and not chat.thread.isdecimal():
        raise DeliveryError(
            f'"{chat.thread}" names no Telegram topic. Give its number.', kind="rejected"
        )
    return int(chat.thread) if chat.thread else None


def _parse_mode(part: Part) -> str | None:
    return "HTML" if part.markup == HTML else None
