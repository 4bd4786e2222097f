"""From Telegram's updates to messages."""

import json
import logging
import re
from contextlib import suppress
from typing import Any

import trio

from openclaw import Chat, DeliveryError, Message, Sender
from openclaw.kit.channels import button_text, skipping_unreadable
from openclaw.services import read_json

from . import content
from .api import BotApi, Json

log = logging.getLogger("openclaw.telegram")
UPDATE_KINDS = ["message", "channel_post", "callback_query", "message_reaction"]
NOT_A_MESSAGE = ("button:", "reaction:", "update:")
"""How the ids begin that Telegram does not know."""
GENERAL_TOPIC = "1"
ANSWER_SECONDS = 5
COMMAND = re.compile(r"(/\w+)@(\w+)(?![^\s:])")


class Inbound:
    def __init__(self, api: BotApi, me: Json) -> None:
        self.api, self.account = api, api.account
        self.bot_id, self.bot_name = me["id"], me["username"].lower()

    async def take(self, update: Any) -> None:
        """Once this returns, the update may be confirmed. It raises only if the store fails."""
        message = None
        with skipping_unreadable(self.account):
            update = read_json(json.dumps(update))  # which mends half an emoji, left by a cut
            message = self._translate(update)
        if message and "callback_query" in update:
            await self._take_press(update["callback_query"]["id"], message)
        elif message:
            await self.account.receive(message)

    async def _take_press(self, query_id: str, press: Message) -> None:
        if text := await button_text(self.account, press.text):
            await self.account.receive(press.model_copy(update={"text": text}))
        notice = None if text else "This button no longer works. Please type your answer."
        answer = {"callback_query_id": query_id, "text": notice}
        # It only stops the spinner, so it must not hold up the next update.
        with suppress(DeliveryError), trio.move_on_after(ANSWER_SECONDS):
            await self.api.call("answerCallbackQuery", answer)

    def _translate(self, update: Json) -> Message | None:
        match update:
            case {"message": {"migrate_to_chat_id": new, "chat": {"id": old}}}:
                keys = f"{self.account.path('groups')} and in bindings"
                log.warning("Telegram group %s is now %s. Change the id in %s.", old, new, keys)
            case {"message": message} | {"channel_post": message}:
                # A message that only some can see has the id 0.
                message_id = message["message_id"] or f"update:{update['update_id']}"
                return self._message(message, str(message_id))
            case {"callback_query": query}:
                return self._press(query)
            case {"message_reaction": change}:
                return self._reaction(change)
        return None

    def _message(self, message: Json, message_id: str) -> Message | None:
        text, files = content.words(message), content.attachments(message)
        text = re.sub(rf"^@{self.bot_name}[\s,:]+(?=/\w)", "", text, flags=re.I)
        if command := COMMAND.match(text):
            if command[2].lower() != self.bot_name:
                return None
            text = command[1] + text[command.end() :]
        if not (text or files):  # a service message
            return None
        target = message.get("reply_to_message", {})
        if "forum_topic_created" in target:  # all in a topic replies to its root
            target = {}
        answers_bot = target.get("from", {}).get("id") == self.bot_id
        return Message(
            id=message_id,
            chat=self._chat(message),
            sender=_sender(message.get("sender_chat") or message["from"], message),
            text=text,
            attachments=files,
            sent_at=message["date"],
            reply_to=str(target["message_id"]) if target else None,
            quoted=message.get("quote", {}).get("text") or content.words(target),
            untrusted=content.outside_source(message),
            quoted_untrusted=content.outside_source(target),
            album=message.get("media_group_id"),
            mentioned=bool(command) or answers_bot or self._is_named(message),
        )

    def _press(self, query: Json) -> Message:
        message = query["message"]
        return Message(
            id=f"button:{query['id']}",
            chat=self._chat(message),
            sender=_sender(query["from"], {}),
            text=query["data"],
            mentioned=True,
        )

    def _reaction(self, change: Json) -> Message | None:
        added = [one for one in change["new_reaction"] if one not in change["old_reaction"]]
        if not (emoji := "".join(one.get("emoji", "") for one in added)):
            return None
        sender = _sender(change.get("actor_chat") or change["user"], {})
        return Message(
            id=f"reaction:{change['message_id']}:{sender.id}:{change['date']}:{emoji}",
            chat=self._chat(change),
            sender=sender,
            sent_at=change["date"],
            reply_to=str(change["message_id"]),
            reaction=emoji,
        )

    def _chat(self, message: Json) -> Chat:
        chat, topic = message["chat"], None
        if message.get("is_topic_message"):  # a chain of replies has a thread id too
            topic = str(message["message_thread_id"])
        elif chat.get("is_forum"):
            topic = GENERAL_TOPIC
        kind = chat["type"]
        return self.account.chat(
            str(chat["id"]),
            kind="direct" if kind == "private" else "channel" if kind == "channel" else "group",
            thread=topic,
            thread_kind="topic" if topic else "thread",
            title=chat.get("title", ""),
        )

    def _is_named(self, message: Json) -> bool:
        return any(
            text.lower().endswith(f"@{self.bot_name}")
            if entity["type"] in ("mention", "bot_command")
            else entity.get("user", {}).get("id") == self.bot_id
            for entity, text in content.entities(message)
        )


def _sender(who: Json, message: Json) -> Sender:
    """`who` is a chat when an anonymous admin or a channel speaks."""
    return Sender(
        id=str(who["id"]),
        name=message.get("author_signature") or content.name_of(who),
        username=who.get("username", ""),
        is_bot=who.get("is_bot", False),
    )
