"""From Feishu's events to messages."""

from collections import deque

from openclaw import Chat, Message, Sender
from openclaw.kit.channels import button_text, skipping_unreadable
from openclaw.kit.chats import chat_settings
from openclaw.services import RequestError

from .api import Api, Json
from .content import OUTSIDE, Content
from .lookups import Lookups
from .reactions import EMOJI

NOT_A_MESSAGE = ("button:", "reaction:")
"""How the ids begin that Feishu does not know."""
UNREADABLE = (LookupError, TypeError, ValueError, AttributeError, RequestError)
SPENT_BUTTON = {"type": "warning", "content": "This button no longer works. Type your answer."}


class Inbound:
    def __init__(self, api: Api) -> None:
        self._account, self._app_id, self._lookups = api.account, api.app_id, Lookups(api)
        self._known_threads: deque[str] = deque(maxlen=256)

    async def take(self, event: Json) -> Json:
        """Once this returns, acknowledge with what it gives. It raises only if the store fails."""
        message = None
        with skipping_unreadable(self._account):
            message = await self._translate(event)
        if message and message.id.startswith("button:"):
            if not (text := await button_text(self._account, message.text)):
                return {"toast": SPENT_BUTTON}
            message = message.model_copy(update={"text": text})
        if message:
            await self._account.receive(message)
        return {}

    async def _translate(self, event: Json) -> Message | None:
        match event.get("header", {}).get("event_type"):
            case "im.message.receive_v1":
                return await self._message(event["event"]["message"], event["event"]["sender"])
            case "card.action.trigger":
                return await self._press(event["header"]["event_id"], event["event"])
            case "im.message.reaction.created_v1" if event["event"]["operator_type"] == "user":
                return await self._reaction(event["header"]["event_id"], event["event"])
        return None

    async def _message(self, message: Json, sender: Json) -> Message | None:
        message_id, kind = message["message_id"], message["message_type"]
        mentions, own_id = message.get("mentions") or (), self._account.own_id
        to_bot = {one["key"]: "" for one in mentions if one["id"]["open_id"] == own_id}
        content = Content(message_id, kind, message["content"], _names(message) | to_bot)
        text = content.text
        if kind == "merge_forward":
            forwarded = (await self._lookups.message(message_id))[1:]
            text = "\n".join(map(_words, forwarded)) or text
        if not (text or content.files):  # at most a mention, as under a quote to look at
            text = " ".join(_names(message).values())
        if not (text or content.files):
            return None
        open_id, is_bot = sender["sender_id"]["open_id"], sender["sender_type"] != "user"
        thread = self._thread(message)
        reply_to = self._replied_to(message, thread)
        target = next(iter(await self._lookups.message(reply_to)), None) if reply_to else None
        return Message(
            id=message_id,
            chat=self._chat(message["chat_type"] == "p2p", message["chat_id"], open_id, thread),
            sender=Sender(id=open_id, is_bot=True) if is_bot else await self._person(open_id),
            text=text,
            attachments=tuple(content.files),
            sent_at=int(message["create_time"]) / 1000,
            reply_to=reply_to,
            quoted=_words(target) if target else "",
            untrusted=OUTSIDE.get(kind, ""),
            quoted_untrusted=self._source(target) if target else "",
            mentioned=bool(to_bot) or bool(target and self._is_own(target)),
        )

    def _thread(self, message: Json) -> str | None:
        """A thread goes by its first message, since the way into it is to reply to that."""
        if message.get("thread_id"):
            return str(message.get("root_id") or message["message_id"])
        if message["chat_type"] == "p2p":
            return None
        group = self._chat(False, message["chat_id"], "", None)
        own = chat_settings(self._account.host.config, group).get("replyInThread")
        starts_one = (own or self._account.setting("replyInThread")) == "enabled"
        return message["message_id"] if starts_one else None

    def _replied_to(self, message: Json, thread: str | None) -> str | None:
        """All in a thread replies to its first message, which the agent needs to see only once."""
        parent: str | None = message.get("parent_id") or None
        if thread in self._known_threads:
            return None if parent == thread else parent
        if thread:
            self._known_threads.append(thread)
        return parent

    async def _press(self, event_id: str, press: Json) -> Message | None:
        match press["action"].get("value"):
            case {"openclaw": 1, "says": says, "direct": direct} as value:
                open_id, chat_id = press["operator"]["open_id"], press["context"]["open_chat_id"]
                return Message(
                    id=f"button:{event_id}",
                    chat=self._chat(direct, chat_id, open_id, value.get("thread") or None),
                    sender=await self._person(open_id),
                    text=says,
                    mentioned=True,
                )
        return None

    async def _reaction(self, event_id: str, reaction: Json) -> Message | None:
        if self._account.setting("reactionNotifications") == "off":
            return None
        target = next(iter(await self._lookups.message(reaction["message_id"])), None)
        if not (target and (mode := await self._lookups.chat_mode(target["chat_id"]))):
            return None
        open_id, name = reaction["user_id"]["open_id"], reaction["reaction_type"]["emoji_type"]
        thread = target.get("thread_id") and (target.get("root_id") or target["message_id"])
        return Message(
            id=f"reaction:{event_id}",
            chat=self._chat(mode == "p2p", target["chat_id"], open_id, thread or None),
            sender=await self._person(open_id),
            reply_to=target["message_id"],
            reaction=EMOJI.get(name, f":{name}:"),
            mentioned=self._is_own(target),
        )

    def _chat(self, direct: bool, chat_id: str, open_id: str, thread: str | None) -> Chat:
        """A direct chat goes by its person, as in `allowFrom` and `--target`."""
        return self._account.chat(
            open_id if direct else chat_id, kind="direct" if direct else "group", thread=thread
        )

    async def _person(self, open_id: str) -> Sender:
        return Sender(id=open_id, name=await self._lookups.name(open_id))

    def _is_own(self, item: Json) -> bool:
        return item.get("sender", {}).get("id") in (self._app_id, self._account.own_id)

    def _source(self, item: Json) -> str:
        return "" if self._is_own(item) else OUTSIDE.get(item.get("msg_type", ""), "")


def _names(message: Json) -> dict[str, str]:
    return {one["key"]: f"@{one.get('name', '')}" for one in message.get("mentions") or ()}


def _words(item: Json) -> str:
    """Of a message that was looked up. One that was recalled has none."""
    try:
        content = Content(
            item["message_id"], item["msg_type"], item["body"]["content"], _names(item)
        )
    except UNREADABLE:
        return ""
    return content.text or f"[{item['msg_type']}]"
