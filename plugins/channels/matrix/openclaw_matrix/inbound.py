"""From Matrix's events to messages."""

import json
import re
from contextlib import suppress

from openclaw import Chat, DeliveryError, Message, Sender
from openclaw.kit.channels import skipping_unreadable
from openclaw.services import RequestError, read_json

from . import content as read
from .api import Homeserver, Json
from .rooms import Room, Rooms


class Inbound:
    def __init__(self, api: Homeserver, rooms: Rooms, listed: dict[str, str]) -> None:
        self._api, self._account, self._rooms = api, api.account, rooms
        self._listed = listed
        """How `groups` spells each of its rooms."""

    async def take(self, room_id: str, room: Room, event: Json) -> None:
        """Once this returns, the bookmark may pass the event. It raises if the store fails."""
        message = None
        with skipping_unreadable(self._account):
            message = await self._translate(room_id, room, _storable(event))
        if not message:
            return
        admission = await self._account.receive(message)
        if message.chat.kind == "direct" and admission.status == "accepted":
            await self._rooms.prefer(message.sender.id, room_id)

    async def _translate(self, room_id: str, room: Room, event: Json) -> Message | None:
        content, user = event["content"], event["sender"]
        is_bot = content.get("msgtype") == "m.notice" or content.get(read.AUTOMATED) is True
        message = Message(
            id=event["event_id"],
            chat=self._chat(room_id, room, event),
            # No username: `@ann` in an allow list would be the ann of every homeserver.
            sender=Sender(id=user, name=room.name_of(user), is_bot=is_bot),
            sent_at=event["origin_server_ts"] / 1000,
        )
        if event["type"] == "m.reaction":
            emoji = read.text_at(content, "m.relates_to", "key")
            target = read.related(content, "m.annotation")
            reaction = {"reaction": emoji, "reply_to": target}
            return message.model_copy(update=reaction) if emoji and target else None
        text, files = read.words(content), read.attachments(content)
        if not (text or files) or read.related(content, "m.replace"):
            return None
        bare = self._without_address(text, room)
        mentioned = bare != text or read.mentions(content, room.bot)
        said = {"text": bare, "attachments": files, "mentioned": mentioned}
        return message.model_copy(update=said | await self._quotation(room_id, event))

    def _chat(self, room_id: str, room: Room, event: Json) -> Chat:
        is_direct = room.peer == event["sender"] and room_id not in self._listed
        setting = self._account.setting
        mode = (is_direct and setting("dm.threadReplies")) or setting("threadReplies")
        thread = read.related(event["content"], "m.thread") if mode != "off" else None
        # An event that is itself a relation, such as a reaction, cannot be a thread's root.
        if mode == "always" and not read.text_at(event["content"], "m.relates_to", "rel_type"):
            thread = event["event_id"]
        return self._account.chat(
            self._listed.get(room_id, room_id),
            kind="direct" if is_direct else "group",
            thread=thread,
            title=room.title,
        )

    def _without_address(self, text: str, room: Room) -> str:
        """`Claw: /new` is the command `/new`. Apps write a mention as a name, an id or a link."""
        names = "|".join(map(re.escape, filter(None, (room.bot, room.name_of(room.bot)))))
        return re.sub(rf"\A(?:@?(?:{names})|\[(?:{names})\]\(\S+\))[:,\s]+(?=/\w)", "", text)

    async def _quotation(self, room_id: str, event: Json) -> Json:
        if not (target := read.replied_to(event["content"])):
            return {}
        quoted: Json = {}
        with suppress(DeliveryError, RequestError):  # the message matters more than its quote
            quoted = _storable(await self._api.get("rooms", room_id, "event", target))
        edit = read.at(quoted, "unsigned", "m.relations", "m.replace", "content", "m.new_content")
        latest = edit if isinstance(edit, dict) else quoted.get("content", {})
        author, bot = quoted.get("sender"), self._api.user_id
        is_outside = author not in (None, bot, event["sender"])
        return {
            "reply_to": target,
            "quoted": read.words(latest),
            "quoted_untrusted": "another person's message" if is_outside else "",
        } | ({"mentioned": True} if author == bot else {})


def _storable(event: Json) -> Json:
    """With half an emoji mended. One event by itself, so that a bad one spoils no whole sync."""
    return read_json(json.dumps(event))
