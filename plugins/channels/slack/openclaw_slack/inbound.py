"""From Slack's events, slash commands and button presses to messages."""

import re
from contextlib import suppress

from openclaw import Chat, DeliveryError, Message, Sender
from openclaw.kit.channels import button_text, skipping_unreadable
from openclaw.kit.chats import chat_settings

from . import content
from .api import Api, Json
from .directory import Directory
from .position import Position

SAID = (None, "bot_message", "file_share", "me_message", "thread_broadcast")
"""The other subtypes tell of edits, joins and the like."""
NOT_A_MESSAGE = ("button:", "command:", "reaction:")
"""How the ids begin that Slack does not know."""
PRIVATE_PRESS = "button:private:"
OWN_IDS = (("user", "user_id"), ("bot_id", "bot_id"))


class Inbound:
    def __init__(self, api: Api, directory: Directory, me: Json, position: Position) -> None:
        self.api, self.account, self.directory = api, api.account, directory
        self.me, self.position = me, position
        self.is_caught_up = False
        """Until it is, a new message says nothing of those before it."""

    async def take(self, payload: Json) -> Json | None:
        """Gives what to acknowledge it with. It raises only if the payload should come again."""
        message = None
        with skipping_unreadable(self.account):
            if "command" in payload and not await self.directory.is_member(payload["channel_id"]):
                return {"text": f"I cannot answer here yet. Type /invite @{self.me['user']}."}
            message = await self._translate(payload)
        if message and message.id.startswith("button:"):
            if not (text := await button_text(self.account, message.text)):
                await self._tell_of_stale_button(message)
                return None
            message = message.model_copy(update={"text": text})
        status = (await self.account.receive(message)).status if message else None
        if isinstance(event := payload.get("event"), dict):
            await self._note(event)
        is_refused = "command" in payload and status in ("denied", "dropped")
        return {"text": "You may not use this bot here."} if is_refused else None

    async def _translate(self, payload: Json) -> Message | None:
        match payload:
            case {"command": _}:
                return await self._command(payload)
            case {"type": "block_actions", "actions": [{"value": value}, *_]}:
                return await self._press(payload, value)
            case {"event": event} if self._is_own(event):
                return None
            # A post that is both has one ts, so the second is known as a copy.
            case {"event": {"type": "message" | "app_mention"} as event}:
                return await self._message(event) if event.get("subtype") in SAID else None
            case {"event": {"type": "reaction_added", "item": {"type": "message"}} as event}:
                return await self._reaction(event)
        return None

    def _is_own(self, event: Json) -> bool:
        return any(event.get(theirs) == self.me[ours] for theirs, ours in OWN_IDS)

    async def _note(self, event: Json) -> None:
        """Move the position on. The bot's own posts come back as events too."""
        if event.get("type") != "message" or not re.fullmatch(r"\d+\.\d+", str(event.get("ts"))):
            return
        if self._is_own(event) and (root := _thread_of(event)):
            self.position.wrote_in(f"{event.get('channel')}/{root}", float(event["ts"]))
        if self.is_caught_up:
            self.position.passed(float(event["ts"]))
        await self.position.save(self.account)

    async def _message(self, event: Json) -> Message:
        sender, channel = await self._author(event), event["channel"]
        root = _thread_of(event)
        chat = await self.directory.chat(channel, sender.id, root)
        own = rf"<@{self.me['user_id']}(\|[^>]*)?>"
        said = re.sub(rf"^{own}[\s,:]*(?=/\w)", "", event.get("text", ""))
        has_joined = f"{channel}/{root}" in self.position.threads
        is_ours = event.get("parent_user_id") == self.me["user_id"]
        mentioned = bool(
            re.search(own, event.get("text", ""))
            or (is_ours and self.account.setting("implicitMentions.replyToBot"))
            or (has_joined and self.account.setting("implicitMentions.threadParticipation"))
        )
        quoted = content.shared(event)
        source = "a forwarded message" if quoted else ""
        if root and not (quoted or has_joined) and (mentioned or chat.kind == "direct"):
            quoted, source = await self._opening_of(channel, root)
        if not root and self._opens_thread(chat, mentioned):
            chat = chat.model_copy(update={"thread": event["ts"]})
        text = content.words(event | {"text": re.sub(own, f"@{self.me['user']}", said)})
        return Message(
            id=event["ts"],
            chat=chat,
            sender=sender,
            text=text or ("[Forwarded a message]" if content.shared(event) else ""),
            attachments=content.attachments(event),
            sent_at=float(event["ts"]),
            reply_to=root,
            quoted=quoted,
            quoted_untrusted=source,
            mentioned=mentioned,
        )

    async def _author(self, event: Json) -> Sender:
        if "user" not in event:
            return Sender(id=event["bot_id"], name=event.get("username", ""), is_bot=True)
        sender = await self.directory.sender(event["user"])
        return sender.model_copy(update={"is_bot": sender.is_bot or bool(event.get("bot_id"))})

    async def _opening_of(self, channel: str, root: str) -> tuple[str, str]:
        """A thread's first message, and its source if that is outside."""
        with suppress(DeliveryError):
            found = await self.api.call("conversations.replies", channel=channel, ts=root, limit=1)
            first = found["messages"][0]
            is_outside = "bot_id" in first and not self._is_own(first)
            return content.words(first), "a message that another bot wrote" if is_outside else ""
        return "", ""

    def _opens_thread(self, chat: Chat, mentioned: bool) -> bool:
        """If its answer goes into a thread, it begins that thread's session."""
        rules = self.account.settings | chat_settings(self.account.host.config, chat)
        is_answered = mentioned or rules.get("requireMention") is False
        return chat.kind != "direct" and is_answered and rules.get("replyToMode", "off") != "off"

    async def _reaction(self, event: Json) -> Message:
        item, user = event["item"], event["user"]
        return Message(
            id=f"reaction:{item['ts']}:{user}:{event['event_ts']}",
            chat=await self.directory.chat(item["channel"], user, None),
            sender=await self.directory.sender(user),
            reply_to=item["ts"],
            reaction=f":{event['reaction']}:",
            mentioned=event.get("item_user") == self.me["user_id"],
        )

    async def _command(self, payload: Json) -> Message:
        name, text = payload["command"], content.readable(payload.get("text", "")).strip()
        is_general = name[1:] == self.account.setting("slashCommand.name").lstrip("/")
        return Message(
            id=f"command:{payload['trigger_id']}",
            chat=await self.directory.chat(payload["channel_id"], payload["user_id"], None),
            sender=await self.directory.sender(payload["user_id"]),
            text=(text or "/help") if is_general else f"{name} {text}",
            mentioned=True,
        )

    async def _press(self, payload: Json, value: str) -> Message:
        user, message = payload["user"]["id"], payload.get("message")
        # Slack leaves out an ephemeral one. A press there is answered as privately.
        thread, kind = (_thread_of(message), "button:") if message else (None, PRIVATE_PRESS)
        return Message(
            id=kind + payload["trigger_id"],
            chat=await self.directory.chat(payload["channel"]["id"], user, thread),
            sender=await self.directory.sender(user),
            text=value,
            mentioned=True,
        )

    async def _tell_of_stale_button(self, press: Message) -> None:
        with suppress(DeliveryError):
            await self.api.call(
                "chat.postEphemeral",
                channel=await self.directory.channel_of(press.chat),
                user=press.sender.id,
                thread_ts=press.chat.thread,
                text="This button no longer works. Please type your answer.",
            )


def _thread_of(message: Json) -> str | None:
    """A thread's first message names itself, once it has replies."""
    root: str | None = message.get("thread_ts")
    return None if root == message["ts"] else root
