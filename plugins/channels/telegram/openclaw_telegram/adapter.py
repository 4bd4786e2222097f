"""The adapter for one bot."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

from openclaw import Attachment, Chat, OpenClawError, Part, Receipt
from openclaw.services import Account, Adapter, Capabilities

from . import menu, polling, webhook
from .api import BotApi, Json, Refusal
from .inbound import NOT_A_MESSAGE, Inbound
from .outbound import Outbound

TARGET = re.compile(
    r"(?:(?:telegram|tg):)?(?:(?:group|user|channel):)?"
    r"(?P<id>-?[0-9]+|@\w+)(?::(?:topic:)?(?P<topic>[0-9]+))?",
    re.I,
)


class Telegram(Adapter):
    api: BotApi
    outbound: Outbound

    def __init__(self, account: Account) -> None:
        super().__init__(account)
        self.stall_after: float = account.setting("pollingStallThresholdMs") / 1000
        self.capabilities = Capabilities(
            markup="telegram-html",
            limit=4000,
            unit="utf16",
            counts_markup=False,
            attachments=10,
            caption_limit=1024,
            voice_notes=True,
            edits=True,
            threads=True,
            buttons=True,
            pushed=bool(account.settings.get("webhookUrl")),
            direct_interval=1,
            group_interval=3,
            account_interval=1 / 30,
            stall_after=self.stall_after,
        )

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[None]:
        async with BotApi.open(self.account) as self.api:
            self.outbound = Outbound(self.api)
            yield

    async def listen(self) -> None:
        receive = webhook.serve if self.account.settings.get("webhookUrl") else polling.poll
        me = await self.api.call("getMe")
        self.account.own_id = str(me["id"])
        async with trio.open_nursery() as nursery:
            nursery.start_soon(menu.publish, self.api)
            await receive(self.api, Inbound(self.api, me), self.stall_after / 4)

    async def probe(self) -> str:
        me = await self.api.call("getMe")
        name = f"@{me['username']} (id {me['id']})"
        if me.get("can_read_all_group_messages"):
            return name
        return (
            f"{name}. Privacy mode is on: in groups it hears only commands and replies to it. "
            "Make it an admin there, or use /setprivacy with @BotFather and add it again."
        )

    def address(self, target: str) -> Chat:
        if not (found := TARGET.fullmatch(target.strip())):
            raise OpenClawError(
                f'"{target}" names no Telegram chat. Give a chat id such as 123456789, '
                "the @name of a public group or channel, or -1001234567890:topic:7."
            )
        return self.account.chat(
            found["id"],
            kind="direct" if found["id"].isdecimal() else "group",
            thread=found["topic"],
            thread_kind="topic" if found["topic"] else "thread",
        )

    async def send(self, part: Part) -> Receipt:
        return await self.outbound.send(part)

    async def edit(self, message_id: str, part: Part) -> None:
        content = await self.outbound.text(part)
        await self._change("editMessageText", part.chat, message_id, content)

    async def delete(self, chat: Chat, message_id: str) -> None:
        await self._change("deleteMessage", chat, message_id, {})

    async def react(self, chat: Chat, message_id: str, emoji: str) -> None:
        if not message_id.startswith(NOT_A_MESSAGE):
            # Telegram spells its reactions without the variation selector.
            reaction = [{"type": "emoji", "emoji": emoji.replace("\ufe0f", "")}] if emoji else []
            await self._change("setMessageReaction", chat, message_id, {"reaction": reaction})

    async def typing(self, chat: Chat) -> None:
        await self.outbound.typing(chat)

    def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        return self.api.download(attachment.ref or "")

    async def _change(self, method: str, chat: Chat, message_id: str, arguments: Json) -> None:
        if not message_id.isdecimal():
            raise OpenClawError(f'"{message_id}" names no Telegram message. Give its number.')
        try:
            await self.api.call(
                method, {"chat_id": chat.id, "message_id": int(message_id)} | arguments
            )
        except Refusal as refusal:
            if not refusal.says("message is not modified", "message to delete not found"):
                raise
