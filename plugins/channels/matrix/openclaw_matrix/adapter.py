"""The adapter for one Matrix account."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

import trio

from openclaw import Attachment, Chat, DeliveryError, Message, OpenClawError, Part, Receipt
from openclaw.services import Adapter, Capabilities

from . import outbound
from .api import Homeserver, Refusal
from .bookmark import Bookmark
from .inbound import Inbound
from .login import log_in
from .markup import MatrixHtml
from .rooms import Rooms
from .sync import Sync

TARGET = re.compile(r"(?:matrix:)?(?:(?:user|room|channel):)?(?P<id>[@#][^\s:]+:\S+|!\S+)", re.I)
TYPING_MS = 8000
COURTESY_SECONDS = 5


class Matrix(Adapter):
    capabilities = Capabilities(
        markup=MatrixHtml.name,
        limit=12_000,
        unit="bytes",
        attachments=1,
        caption_limit=1000,
        voice_notes=True,
        edits=True,
        threads=True,
        idempotent=True,
        account_interval=2,
        stall_after=180,
    )
    api: Homeserver
    rooms: Rooms
    typing_in: set[str]

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[None]:
        async with Homeserver.open(self.account) as self.api:
            await log_in(self.api)
            self.rooms, self.typing_in = Rooms(self.api), set()
            if self.account.setting("encryption"):
                ignored = "is ignored: the bot cannot use encrypted rooms. Remove the key."
                self.account.warn("encryption", f"{self.account.path('encryption')} {ignored}")
            yield

    async def listen(self) -> None:
        self.account.own_id = self.api.user_id
        inbound = Inbound(self.api, self.rooms, await self.rooms.listed())
        bookmark = await Bookmark.load(self.account, self.api.user_id)
        await Sync(self.api, self.rooms, inbound, bookmark).run()

    async def probe(self) -> str:
        user = (await self.api.get("account", "whoami"))["user_id"]
        (await Bookmark.load(self.account, user)).show(self.account)
        joins = self.account.setting("autoJoin") != "off"
        hint = (
            ""
            if joins
            else f" It takes no invitation until {self.account.path('autoJoin')} is set."
        )
        return f"{user}, in unencrypted rooms only.{hint}"

    def address(self, target: str) -> Chat:
        if not (found := TARGET.fullmatch(target.strip())):
            raise OpenClawError(
                f'"{target}" names no Matrix chat. Give a person as @ann:example.org, '
                "or a room as #room:example.org or by its id, which begins with !."
            )
        return self.account.chat(
            found["id"], kind="direct" if found["id"].startswith("@") else "group"
        )

    async def send(self, part: Part) -> Receipt:
        with self._needing_permission():
            room = await self.rooms.fit_for_words(part.chat)
            content = await outbound.message(self.api, part)
            event_id = await self.api.send(room, "m.room.message", content, key=part.id)
        await self._stop_typing(room)
        return Receipt(message_id=event_id)

    async def edit(self, message_id: str, part: Part) -> None:
        with self._needing_permission():
            room = await self.rooms.fit_for_words(part.chat)
            # No key: Matrix would drop a later edit of the same part.
            await self.api.send(room, "m.room.message", outbound.edit(message_id, part))
        if not part.preview:
            await self._stop_typing(room)

    async def delete(self, chat: Chat, message_id: str) -> None:
        with self._needing_permission():
            await self.api.redact(await self.rooms.of(chat), message_id)

    async def react(self, chat: Chat, message_id: str, emoji: str) -> None:
        with self._needing_permission():
            room = await self.rooms.of(chat)
            if emoji:
                await self._annotate(room, message_id, emoji)
                return
            for reaction in await self.api.reactions(room, message_id):
                if reaction["sender"] == self.api.user_id:
                    await self.api.redact(room, reaction["event_id"])

    async def typing(self, chat: Chat) -> None:
        room, typing = await self.rooms.of(chat), {"typing": True, "timeout": TYPING_MS}
        self.typing_in.add(room)
        await self.api.put("rooms", room, "typing", self.api.user_id, body=typing)

    async def mark_read(self, message: Message) -> None:
        room = await self.rooms.of(message.chat)
        await self.api.post("rooms", room, "receipt", "m.read", message.id, body={})

    def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        return self.api.download(attachment.ref or "")

    async def _stop_typing(self, room: str) -> None:
        """A message does not end it."""
        if room in self.typing_in:
            self.typing_in.remove(room)
            with suppress(OpenClawError), trio.move_on_after(COURTESY_SECONDS):
                await self.api.put(
                    "rooms", room, "typing", self.api.user_id, body={"typing": False}
                )

    async def _annotate(self, room: str, event_id: str, emoji: str) -> None:
        relation = {"rel_type": "m.annotation", "event_id": event_id, "key": emoji}
        try:
            await self.api.send(room, "m.reaction", {"m.relates_to": relation})
        except Refusal as refusal:
            if refusal.code != "M_DUPLICATE_ANNOTATION":
                raise

    @contextmanager
    def _needing_permission(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            if refusal.code != "M_FORBIDDEN":
                raise
            remedy = f"Invite {self.api.user_id} to the room, or raise its power level there."
            raise DeliveryError(f"{str(refusal).rstrip('.')}. {remedy}", kind="rejected") from None
