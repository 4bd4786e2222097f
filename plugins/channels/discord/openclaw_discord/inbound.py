"""From Discord's events to messages."""

import re
from datetime import datetime

from openclaw import Message, Sender
from openclaw.kit.channels import button_text, skipping_unreadable

from . import content
from .api import Api, Json
from .directory import Directory
from .interactions import COMMAND, COMPONENT, Interactions, message_id_of

SAID, REPLIED = 0, 19
"""The types of message that people write. The others tell of pins, joins and the like."""


class Inbound:
    def __init__(self, api: Api, directory: Directory, interactions: Interactions) -> None:
        self.api, self.account, self.directory = api, api.account, directory
        self._interactions = interactions
        self._own_roles: dict[str, set[str]] = {}

    async def take(self, kind: str, event: Json) -> None:
        """It raises only if the event should come again: the store or Discord has failed."""
        message = None
        with skipping_unreadable(self.account):
            message = await self._translate(kind, event)
        if message and kind == "INTERACTION_CREATE":
            with self._interactions.taking(message.id, event):
                await self._interactions.acknowledge(event, await self._hand_over(event, message))
        elif message:
            await self.account.receive(message)

    async def _translate(self, kind: str, event: Json) -> Message | None:
        match kind:
            case "MESSAGE_CREATE" if event["author"]["id"] != self.account.own_id:
                return await self._message(event) if event["type"] in (SAID, REPLIED) else None
            case "MESSAGE_REACTION_ADD" if event["user_id"] != self.account.own_id:
                return await self._reaction(event)
            case "INTERACTION_CREATE" if event["type"] in (COMMAND, COMPONENT):
                return await self._interaction(event)
            case "CHANNEL_UPDATE" | "THREAD_CREATE" | "THREAD_UPDATE":
                self.directory.note(event)
        return None

    async def _message(self, event: Json) -> Message:
        sender = _sender(event["author"], event)
        chat = await self.directory.chat(event, sender.id)
        roles = await self._own_roles_in(event)
        own = "|".join([f"!?{self.account.own_id}", *(f"&{role}" for role in roles)])
        said = re.sub(rf"^<@({own})>[\s,:]*(?=/\w)", "", event["content"])
        text = content.words(event | {"content": said})
        if event["id"] == chat.thread:  # it opens a forum's post
            text = f"[Post: {(await self.directory.channel(event['id']))['name']}]\n{text}"
        target = event.get("referenced_message") or {}
        named = [user["id"] for user in (*event["mentions"], target.get("author")) if user]
        return Message(
            id=event["id"],
            chat=chat,
            sender=sender,
            text=text,
            attachments=content.attachments(event),
            sent_at=datetime.fromisoformat(event["timestamp"]).timestamp(),
            reply_to=target.get("id"),
            quoted=content.words(target),
            untrusted=content.outside_source(event),
            quoted_untrusted=content.outside_source(target),
            mentioned=self.account.own_id in named or bool(roles),
        )

    async def _own_roles_in(self, event: Json) -> set[str]:
        """Discord makes a role with the bot's name, and people pick it by mistake."""
        if not (named := set(event["mention_roles"])):
            return named
        if (guild := event["guild_id"]) not in self._own_roles:
            roles = await self.api.find(f"/guilds/{guild}/roles") or ()
            bots = {role["id"]: role.get("tags", {}).get("bot_id") for role in roles}
            self._own_roles[guild] = {role for role in bots if bots[role] == self.account.own_id}
        return named & self._own_roles[guild]

    async def _reaction(self, event: Json) -> Message:
        sender = _sender(event.get("member", {}).get("user") or {"id": event["user_id"]}, event)
        emoji = event["emoji"]
        shown = f":{emoji['name']}:" if emoji["id"] else emoji["name"]
        return Message(
            id=f"reaction:{event['message_id']}:{sender.id}:{shown}",
            chat=await self.directory.chat(event, sender.id),
            sender=sender,
            reply_to=event["message_id"],
            reaction=shown,
            mentioned=event.get("message_author_id") == self.account.own_id,
        )

    async def _interaction(self, event: Json) -> Message:
        sender, data = _sender(event.get("user") or event["member"]["user"], event), event["data"]
        if event["type"] == COMMAND:
            arguments = (str(option["value"]) for option in data.get("options", ()))
            text = " ".join([f"/{data['name']}", *arguments])
        else:
            text = data["custom_id"].partition(":")[2]
        chat = await self.directory.chat(event, sender.id)
        return Message(id=message_id_of(event), chat=chat, sender=sender, text=text, mentioned=True)

    async def _hand_over(self, event: Json, message: Message) -> str:
        """Gives what to tell its sender at once."""
        is_command = event["type"] == COMMAND
        text = message.text if is_command else await button_text(self.account, message.text)
        if not text:
            return "This button no longer works. Please type your answer."
        admission = await self.account.receive(message.model_copy(update={"text": text}))
        if admission.status in ("denied", "dropped"):
            return "You may not use this bot here."
        return f"`{text.split()[0]}` is on its way." if is_command else ""


def _sender(user: Json, event: Json) -> Sender:
    member = event.get("member") or {}
    return Sender(
        id=user["id"],
        name=member.get("nick") or content.name_of(user),
        # A bot's or webhook's name is not unique, so an allow list must not match it.
        username="" if user.get("bot") else user.get("username", ""),
        is_bot=user.get("bot", False),
        groups=member.get("roles", ()),
    )
