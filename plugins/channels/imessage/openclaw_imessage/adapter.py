"""The adapter for the account that one Mac's Messages is signed in to."""

import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from openclaw import Attachment, Chat, Message, OpenClawError, Part, Receipt
from openclaw.kit.channels import open_attachment
from openclaw.kit.chats import phone_number
from openclaw.services import Account, Adapter, Capabilities

from . import files
from .inbound import REACTION, TAPBACKS
from .rpc import Imsg, Json
from .watching import HEARTBEAT_SECONDS, Watcher

GROUP = re.compile(r"(?:imessage:)?(?:(?:chat_id|group):([0-9]+)|(chat_(?:guid|identifier):.+))")
PERSON = re.compile(r"(?:(imessage|sms|auto):)?(?:tel:|mailto:)?(.+)", re.I)
ADDRESS = re.compile(r"[^\s@:]+@[^\s@]+")
WITH_SERVICE = re.compile(r"(imessage|sms|auto):(.+)")


class IMessage(Adapter):
    capabilities = Capabilities(
        attachments=1,
        caption_limit=0,  # text and file go separately, so that a repeat of one spares the other
        direct_interval=1,
        group_interval=1,
        stall_after=HEARTBEAT_SECONDS * 5,
    )

    def __init__(self, account: Account) -> None:
        super().__init__(account)
        self._last_tapback: dict[str, Json] = {}
        """By chat. To take one back, imsg wants to be told which it was."""

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[None]:
        async with Imsg.open(self.account) as self._imsg:
            yield

    async def listen(self) -> None:
        await Watcher(self._imsg).watch()

    async def probe(self) -> str:
        chats = (await self._imsg.call("chats.list", limit=1))["chats"]
        handle = next((chat.get("last_addressed_handle") for chat in chats), None)
        name = f"Messages, as {handle}" if handle else "Messages"
        if await self._imsg.has_bridge():
            return name
        return f"{name}. Without imsg's bridge it cannot quote, react or show typing."

    def address(self, target: str) -> Chat:
        chat = self.account.chat
        if group := GROUP.fullmatch(target := target.strip()):
            return chat(id=group[1] or group[2], kind="group")
        if person := PERSON.fullmatch(target):
            service, name = (person[1] or "").lower(), person[2]
            handle = name.lower() if ADDRESS.fullmatch(name) else None
            handle = handle or (phone_number(name) if name.startswith("+") else None)
            if handle and service != "sms":  # as the chat is named when they write
                return chat(id=handle)
            if service:
                return chat(id=f"{service}:{handle or name}")
            if re.fullmatch(r"[0-9(][0-9 ().-]{6,}", name):  # imsg adds the region's prefix
                return chat(id=name)
        raise OpenClawError(
            f'"{target}" names no iMessage chat. Give +15551234567, a mail address, chat_id:7, '
            "or auto:NAME for a contact."
        )

    async def send(self, part: Part) -> Receipt:
        params = _recipient(part.chat)
        if "to" in params:
            params = {key: self.account.setting(key) for key in ("service", "region")} | params
        quotes = part.reply_to and not part.reply_to.startswith(REACTION)
        if quotes and await self._imsg.has_bridge():
            params["reply_to"] = part.reply_to
        text = part.text
        async with AsyncExitStack() as stack:
            for attachment in part.attachments:
                opening = open_attachment("iMessage", attachment, files.LARGEST_FILE_MB)
                if (file := stack.enter_context(opening)).content:
                    staging = files.staged(self.account, file.name, file.content)
                    params["file"] = await stack.enter_async_context(staging)
                else:
                    text = f"{text}\n{attachment.url}".strip()
            sent = await self._imsg.call("send", **params, **({"text": text} if text else {}))
        return Receipt(message_id=sent.get("guid"))

    async def edit(self, message_id: str, part: Part) -> None:
        await self._bridged("message.edit", part.chat, message_guid=message_id, text=part.text)

    async def delete(self, chat: Chat, message_id: str) -> None:
        await self._bridged("message.unsend", chat, message_guid=message_id)

    async def react(self, chat: Chat, message_id: str, emoji: str) -> None:
        if message_id.startswith(REACTION):
            return
        if emoji:
            kinds = {shown.rstrip("\ufe0f"): kind for kind, shown in TAPBACKS.items()}
            kind = kinds.get(emoji.rstrip("\ufe0f"))
            self._last_tapback[chat.id] = {"kind": kind} if kind else {"emoji": emoji}
        which = self._last_tapback.get(chat.id, {"kind": "like"})
        await self._bridged("tapback", chat, message_guid=message_id, remove=not emoji, **which)

    async def typing(self, chat: Chat) -> None:
        if await self._imsg.has_bridge():  # or imsg would try to restart Messages with it
            await self._imsg.call("typing", **_recipient(chat))

    async def mark_read(self, message: Message) -> None:
        if await self._imsg.has_bridge():
            await self._imsg.call("read", **_recipient(message.chat))

    def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        return files.read(self.account, attachment.ref or "")

    async def _bridged(self, method: str, chat: Chat, **params: Any) -> None:
        if not await self._imsg.has_bridge():
            raise OpenClawError("On iMessage that needs imsg's bridge. See: imsg launch --help")
        whom = _recipient(chat)
        whom = {"chat_identifier": whom["to"]} if "to" in whom else whom
        await self._imsg.call(method, **whom, **params)


def _recipient(chat: Chat) -> Json:
    if chat.kind != "direct":
        selector, _, name = chat.id.partition(":")
        return {selector: name} if name else {"chat_id": int(chat.id)}
    if chosen := WITH_SERVICE.fullmatch(chat.id):
        return {"to": chosen[2], "service": chosen[1]}
    return {"to": chat.id}
