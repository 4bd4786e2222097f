"""The adapter for one linked device."""

import json
import logging
import os
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import trio

from openclaw import Attachment, Chat, DeliveryError, Message, OpenClawError, Part, Receipt
from openclaw.errors import describe
from openclaw.kit.channels import open_attachment, skipping_unreadable
from openclaw.kit.chats import phone_number
from openclaw.services import Account, Adapter, Capabilities

from . import inbound, linking, selfchat
from .bridge import Bridge, dial, require_extra
from .device import HEARTBEAT_SECONDS
from .session import Session

log = logging.getLogger("openclaw.channels")
PREFIXES = re.compile(r"^(?:(?:whatsapp|user|group):)+", re.I)
DEVICE = re.compile(r":[0-9]+(?=@)")
JID = re.compile(r"[0-9]+@lid|[0-9]+(?:-[0-9]+)?@g\.us")
CONNECT_SECONDS, MOST_MB, QUOTABLE = 30, 100, 200
UNREADABLE = "A WhatsApp message cannot be read, and is skipped: %s"
PERSONAL = (
    "Write to yourself there. Other people get no pairing code; if this number is only the bot's, "
    "set {} to false."
)


class WhatsApp(Adapter):
    _tasks: trio.Nursery

    def __init__(self, account: Account) -> None:
        super().__init__(account)
        self.capabilities = Capabilities(
            markup="whatsapp",
            limit=4000,
            unit="utf16",
            attachments=1,
            caption_limit=1000,
            voice_notes=True,
            personal=account.setting("selfChatMode") is not False,
            account_interval=1,
            stall_after=4 * HEARTBEAT_SECONDS,
        )
        self._session = Session(account)
        self._bridge: Bridge | None = None
        self._number, self._trouble = "", "WhatsApp has not connected yet."
        self._settled, self._news = trio.Event(), trio.Event()
        self._quotable: dict[str, str] = {}
        """The latest messages' words, by id. A quote has to carry them."""

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[None]:
        """It dials only at first need, since WhatsApp then hands over all that has waited."""
        async with trio.open_nursery() as self._tasks:
            yield
            self._tasks.cancel_scope.cancel()

    async def listen(self) -> None:
        await self._dial()
        self.account.own_id = self._number
        await self._settled.wait()
        while True:
            self._news = trio.Event()
            for path in self._session.waiting():
                await self._hand_over(path)
                path.unlink()
            await self._news.wait()

    async def probe(self) -> str:
        require_extra()
        number = await self._session.number()
        return (
            number if self._bridge else f"{number}, by the stored session. WhatsApp was not asked."
        )

    async def login(self, show: Callable[[str], None]) -> None:
        await linking.login(self.account.host.config, self._session, show)
        show(f"Linked to {await self._session.number()}.")
        if self.capabilities.personal:
            show(PERSONAL.format(self.account.path("selfChatMode")))

    async def logout(self, show: Callable[[str], None]) -> None:
        await linking.logout(self.account.host.config, self._session, show)

    def address(self, target: str) -> Chat:
        bare = DEVICE.sub("", PREFIXES.sub("", target.strip()))
        if not (found := bare if JID.fullmatch(bare) else phone_number(bare)):
            raise OpenClawError(
                f'"{target}" names no WhatsApp chat. Give a number with its country code, such as '
                "+15551234567, or a group's id, such as 120363000000000001@g.us."
            )
        kind = "group" if found.endswith("@g.us") else "direct"
        return self.account.chat(found, kind=kind)

    async def send(self, part: Part) -> Receipt:
        bridge, text, file = await self._connected(), part.text, None
        for attachment in part.attachments:
            with open_attachment("WhatsApp", attachment, MOST_MB) as opened:
                about = {"name": opened.name, "media_type": opened.media_type}
            if attachment.path:
                path = str(attachment.path.absolute())
                file = await bridge.call("upload", path=path, voice=attachment.voice, **about)
            else:
                text = f"{text}\n{attachment.url}".strip()
        words = self._quotable.get(part.reply_to or "")
        quote = None if words is None else {"id": part.reply_to, "text": words}
        text = self._signed(part.chat, text)
        sent = await bridge.call("send", chat=part.chat.id, text=text, file=file, quote=quote)
        return Receipt(message_id=sent)

    async def edit(self, message_id: str, part: Part) -> None:
        await self._call("edit", part.chat, id=message_id, text=self._signed(part.chat, part.text))

    async def delete(self, chat: Chat, message_id: str) -> None:
        await self._call("delete", chat, id=message_id)

    async def react(self, chat: Chat, message_id: str, emoji: str) -> None:
        level, usual = self.account.setting("reactionLevel"), "messages.ackReaction"
        ack = self.account.settings.get("ackReaction", self.account.host.config.get(usual))
        if level == "off" or (level == "ack" and emoji not in (ack, "")):
            raise OpenClawError(f'{self.account.path("reactionLevel")} is "{level}". Raise it.')
        await self._call("react", chat, id=message_id, emoji=emoji)

    async def typing(self, chat: Chat) -> None:
        if chat.id != self._number:
            await self._call("type", chat)

    async def mark_read(self, message: Message) -> None:
        """Never for a person who shares the number: their phone would show it as read."""
        is_shared = selfchat.is_shared(self.account, self._number)
        if not (is_shared or message.automatic or message.sender.id == self._number):
            await self._call("read", message.chat, id=message.id)

    async def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        path = self._session.folder / f"{os.urandom(8).hex()}.part"
        try:
            await (await self._connected()).call("download", ref=attachment.ref, path=str(path))
            async with await trio.open_file(path, "rb") as file:
                while chunk := await file.read(2**18):
                    yield chunk
        finally:
            path.unlink(missing_ok=True)

    def _signed(self, chat: Chat, text: str) -> str:
        return selfchat.labelled(self.account, text) if chat.id == self._number else text

    async def _hand_over(self, path: Path) -> None:
        message = None
        with skipping_unreadable(self.account):
            message = await inbound.read(self.account, json.loads(path.read_bytes()))
        if message and (await self.account.receive(message)).status == "accepted":
            self._quotable[message.id] = message.text
            if len(self._quotable) > QUOTABLE:
                del self._quotable[next(iter(self._quotable))]

    async def _call(self, method: str, chat: Chat, **params: Any) -> None:
        await (await self._connected()).call(method, chat=chat.id, **params)

    async def _connected(self) -> Bridge:
        await self._dial()
        with trio.move_on_after(CONNECT_SECONDS):
            await self._settled.wait()
        if not self._bridge:
            raise DeliveryError(self._trouble, kind="retry")
        return self._bridge

    async def _dial(self) -> None:
        if not self._number:
            require_extra()
            number = await self._session.number()
            if not self._number:  # another call may have got there meanwhile
                self._number = number
                self._tasks.start_soon(self._stay_connected)

    async def _stay_connected(self) -> None:
        """The library mends a cut connection itself. What is raised here ends `connect`."""
        try:
            async with dial(self.account.host.config, self._session) as bridge:
                while True:
                    match await bridge.event():
                        case "connected" | "alive", _:
                            self._bridge = bridge
                            self.account.alive()
                            self._settled.set()
                        case "message", _:
                            self._news.set()
                        case "unreadable", about:
                            log.warning(UNREADABLE, about["cause"])
        except Exception as error:
            self._trouble = describe(error)
            raise
        finally:
            self._bridge = None
            self._settled.set()
