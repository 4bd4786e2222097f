"""The adapter for one business number."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from openclaw import Attachment, Chat, Message, OpenClawError, Part, Receipt
from openclaw.kit.chats import phone_number
from openclaw.services import Account, Adapter

from .api import Graph
from .ledger import Ledger
from .outbound import CAPABILITIES, USER_ID, Outbound, is_message_id, recipient
from .webhook import CHOOSE_TOKEN, Webhook

PREFIXES = re.compile(r"^(?:(?:whatsapp-cloud|whatsapp|user):)+", re.I)
TYPING_SECONDS = 20
"""Meta shows it for 25."""


class WhatsAppCloud(Adapter):
    capabilities = CAPABILITIES
    graph: Graph

    def __init__(self, account: Account) -> None:
        super().__init__(account)
        self._ledger = Ledger(account)
        self._answering: dict[str, tuple[str, float]] = {}
        """By chat: the message that was read, and when "typing" is next due."""

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[None]:
        async with Graph.open(self.account) as self.graph:
            yield

    async def listen(self) -> None:
        await self.probe()
        self.account.own_id = self.graph.number
        async with Webhook(self.graph, self._ledger).serving():
            self.account.alive()
            raise await self.graph.expiry()

    async def probe(self) -> str:
        await self.account.credential("appSecret", "Copy it from the app's App settings > Basic.")
        await self.account.credential("verifyToken", CHOOSE_TOKEN)
        fields = {"fields": "display_phone_number,verified_name"}
        me = await self.graph.call("GET", self.graph.number, fields)
        return f"{me.get('verified_name', '')} ({me['display_phone_number']})".strip()

    def address(self, target: str) -> Chat:
        bare = PREFIXES.sub("", target.strip())
        if not (found := bare if USER_ID.fullmatch(bare) else phone_number(bare)):
            raise OpenClawError(
                f'"{target}" names nobody on WhatsApp. Give a number with its country code, '
                "such as +15551234567, or a user id such as US.13491208655302741918."
            )
        return self.account.chat(found)

    async def send(self, part: Part) -> Receipt:
        self._answering.pop(part.chat.id, None)
        return await Outbound(self.graph, self._ledger).send(part)

    async def react(self, chat: Chat, message_id: str, emoji: str) -> None:
        if not is_message_id(message_id):
            raise OpenClawError(f'"{message_id}" names no WhatsApp message. Give its wamid.')
        reaction = {"message_id": message_id, "emoji": emoji}
        await self.graph.post_message(recipient(chat) | {"type": "reaction", "reaction": reaction})

    async def mark_read(self, message: Message) -> None:
        if is_message_id(message.id):
            self._answering[message.chat.id] = message.id, 0
            await self.graph.post_message({"status": "read", "message_id": message.id})

    async def typing(self, chat: Chat) -> None:
        """It is part of a read receipt, so it is shown only where one was given."""
        read, due = self._answering.get(chat.id, ("", 0))
        if read and (now := self.account.host.now()) >= due:
            self._answering[chat.id] = read, now + TYPING_SECONDS
            receipt = {"status": "read", "message_id": read}
            await self.graph.post_message(receipt | {"typing_indicator": {"type": "text"}})

    def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        return self.graph.download(attachment.ref or "")
