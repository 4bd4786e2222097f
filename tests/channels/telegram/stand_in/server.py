"""One bot, its chats and the people in them."""

import itertools
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from openclaw.testing import LoopbackServer, Request, Response

from .rules import checked_buttons, checked_menu, entities_in, visible_text
from .wire import FILE_KINDS, Json, Refusal, Upload, post_update, read_arguments


class Call(NamedTuple):
    method: str
    arguments: Json


@dataclass
class Sent:
    """A message of the bot's, as people see it."""

    id: int
    chat: int
    text: str
    topic: int | None = None
    reply_to: int | None = None
    kind: str = "text"
    file: Upload | str | None = None
    buttons: dict[str, str] = field(default_factory=dict)
    """Callback data by label."""


class TelegramServer(LoopbackServer):
    """One bot. Put `settings` under `channels.telegram`. A negative chat id is a group."""

    def __init__(self, bot_id: int = 4242, username: str = "claw_bot") -> None:
        self.token = f"{bot_id}:stand-in-token_0123456789"
        self.bot = {"id": bot_id, "is_bot": True, "first_name": "Claw", "username": username}
        self.privacy_mode = False
        self.calls: list[Call] = []
        """Every call with the right token, refused or not."""
        self.updates: list[Json] = []
        """All that were ever pushed."""
        self.pending: list[Json] = []
        """Those not yet confirmed."""
        self.sent: list[Sent] = []
        self.reactions: dict[tuple[int, int], list[str]] = {}
        """The bot's, by chat and message."""
        self.commands: list[Json] = []
        self.chat_commands: dict[str, list[Json]] = {}
        self.webhook: Json = {}
        self.migrated: dict[int, int] = {}
        self.deleted_topics: set[int] = set()
        self.update_ids, self._ids = itertools.count(5000), itertools.count(100)
        self._files: dict[str, bytes] = {}
        self._heard: set[tuple[int, int]] = set()
        self._script: dict[str, list[Callable[[Call], Response]]] = defaultdict(list)
        self._changed = threading.Condition()
        self._polls, self._webhook_error = 0, ""
        self._allowed: list[str] = []
        super().__init__(self._respond)
        self.settings = {"botToken": self.token, "apiRoot": self.url}
        threading.Thread(target=self._push_to_webhook, daemon=True).start()

    def __exit__(self, *failure: object) -> None:
        super().__exit__(*failure)
        with self._changed:
            self._changed.notify_all()

    # What people do

    def say(
        self,
        sender: int,
        text: str = "",
        *,
        chat: int | None = None,
        topic: int | None = None,
        **fields: Any,
    ) -> Json:
        """Returns the update. `fields` are Telegram's own; with a file, `text` is its caption."""
        message = self.message(sender, text, chat=chat, topic=topic, **fields)
        return self.push({"message": message})

    def message(
        self,
        sender: int,
        text: str = "",
        *,
        chat: int | None = None,
        topic: int | None = None,
        **fields: Any,
    ) -> Json:
        """What `say` would push. Mentions and commands are marked, as Telegram marks them."""
        message: Json = self._frame(next(self._ids), chat or sender, topic) | {
            "from": _user(sender)
        }
        self._heard.add((chat or sender, message["message_id"]))
        captioned = bool(fields.keys() & set(FILE_KINDS))
        if text:
            message["caption" if captioned else "text"] = text
        if marks := entities_in(text):
            message["caption_entities" if captioned else "entities"] = marks
        return message | fields

    def file(self, data: bytes, **fields: Any) -> Json:
        """A file that the bot can fetch: `say(1, document=file(b"...", file_name="a.txt"))`."""
        self._files[name := f"file{next(self._ids)}"] = data
        return {"file_id": name, "file_unique_id": f"u{name}", "file_size": len(data)} | fields

    def press(self, sender: int, sent: Sent, label: str) -> Json:
        query = {"id": str(next(self._ids)), "from": _user(sender), "chat_instance": "1"}
        pressed = {"message": self.as_message(sent), "data": sent.buttons[label]}
        return self.push({"callback_query": query | pressed})

    def react(self, sender: int, sent: Sent, emoji: str) -> Json:
        change = self._frame(sent.id, sent.chat, None) | {"user": _user(sender), "old_reaction": []}
        new = [{"type": "emoji", "emoji": emoji}]
        return self.push({"message_reaction": change | {"new_reaction": new}})

    def push(self, update: Json) -> Json:
        """Queue any update, under a new id. A reaction is lost unless the bot asked for them."""
        with self._changed:
            self.updates.append(update := update | {"update_id": next(self.update_ids)})
            if "message_reaction" not in update or "message_reaction" in self._allowed:
                self.pending.append(update)
            self._changed.notify_all()
        return update

    # What people see

    def shown(self, chat: int) -> list[str]:
        """The texts of the bot's messages, as they now stand."""
        return [sent.text for sent in list(self.sent) if sent.chat == chat]

    def asked(self, method: str) -> list[Json]:
        """The arguments of each call of that method."""
        return [call.arguments for call in list(self.calls) if call.method == method]

    def as_message(self, sent: Sent) -> Json:
        words = {"text" if sent.kind == "text" else "caption": sent.text} if sent.text else {}
        return self._frame(sent.id, sent.chat, sent.topic) | {"from": self.bot} | words

    # Trouble. Each use is for one call of the method, in the order given.

    def refuse(self, method: str, status: int, description: str, **parameters: Any) -> None:
        self.answer(method, Refusal(description, status, **parameters).response)

    def answer(self, method: str, response: Response) -> None:
        self._script[method].append(lambda call: response)

    def hang(self, method: str, *, after_acting: bool = False) -> None:
        """Never answer. With `after_acting`, the call takes effect first."""

        def hang(call: Call) -> Response:
            if after_acting:
                self._act(call)
            self.closing.wait()
            raise ConnectionError

        self._script[method].append(hang)

    # The Bot API

    def _respond(self, request: Request) -> Response:
        route = re.fullmatch(r"(/file)?/bot([^/]+)/(.+)", unquote(urlsplit(request.path).path))
        if not route:
            return Response(b"<h1>Not Found</h1>", 404, {"Content-Type": "text/html"})
        if route[2] != self.token:
            return Refusal("Unauthorized", 401).response
        if route[1]:
            data = self._files.get(route[3].removeprefix("files/"))
            return Refusal("Not Found", 404).response if data is None else Response(data)
        with self._changed:
            self.calls.append(call := Call(route[3], read_arguments(request)))
            script = self._script[call.method]
            act = script.pop(0) if script else self._act
        return act(call)

    def _act(self, call: Call) -> Response:
        try:
            with self._changed:
                return Response({"ok": True, "result": self._result(*call)})
        except Refusal as refusal:
            return refusal.response

    def _result(self, method: str, asked: Json) -> Any:
        match method:
            case "getMe":
                return self.bot | {"can_read_all_group_messages": not self.privacy_mode}
            case "getUpdates":
                return self._poll(asked)
            case "setWebhook" | "deleteWebhook":
                self.webhook, self._webhook_error = asked if method == "setWebhook" else {}, ""
                self._allowed = asked.get("allowed_updates", self._allowed)
                if asked.get("drop_pending_updates"):
                    self.pending.clear()
                self._changed.notify_all()
            case "getWebhookInfo":
                info = {"url": self.webhook.get("url", ""), "has_custom_certificate": False}
                error = {"last_error_message": self._webhook_error} if self._webhook_error else {}
                return info | error | {"pending_update_count": len(self.pending)}
            case "getFile":
                return self._describe_file(asked["file_id"])
            case "setMyCommands" if chat_id := asked.get("scope", {}).get("chat_id"):
                self.chat_commands[str(chat_id)] = checked_menu(asked["commands"])
            case "setMyCommands":
                self.commands = checked_menu(asked["commands"])
            case "sendMessage":
                return self._show([self._compose(asked, visible_text(asked, "text", 4096))])[0]
            case "sendMediaGroup":
                return self._show(self._album(asked))
            case _ if (kind := method.removeprefix("send").lower()) in FILE_KINDS:
                return self._show([self._media(asked, kind, asked[kind], asked)])[0]
            case "editMessageText":
                return self._edit(asked)
            case "deleteMessage":
                self.sent.remove(self._find(asked, "message to delete not found"))
            case "setMessageReaction":
                emoji = [one["emoji"] for one in asked["reaction"]]
                if any("\ufe0f" in one or one.isascii() for one in emoji):
                    raise Refusal("REACTION_INVALID")
                self.reactions[self._chat_id(asked), asked["message_id"]] = emoji
            case "sendChatAction":
                self._chat_id(asked)
            case "answerCallbackQuery":
                pass
            case _:
                raise Refusal("Not Found", 404)
        return True

    def _poll(self, asked: Json) -> list[Json]:
        if self.webhook:
            raise Refusal("Conflict: can't use getUpdates method while webhook is active", 409)
        self._allowed = asked.get("allowed_updates", self._allowed)
        self.pending[:] = [u for u in self.pending if u["update_id"] >= asked.get("offset", 0)]
        self._polls = poll = self._polls + 1
        self._changed.notify_all()
        self._changed.wait_for(
            lambda: self.pending or self._polls != poll or self.closing.is_set(),
            asked.get("timeout", 0),
        )
        if self._polls != poll:
            raise Refusal("Conflict: terminated by other getUpdates request", 409)
        return self.pending[:100]

    def _push_to_webhook(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: self.closing.is_set() or (self.webhook and self.pending)
                )
                if self.closing.is_set():
                    return
                webhook, update = self.webhook, self.pending[0]
            if error := post_update(webhook, update):
                self._webhook_error = error
                self.closing.wait(0.05)
            else:
                with self._changed:
                    self.pending[:] = [other for other in self.pending if other is not update]

    def _describe_file(self, name: str) -> Json:
        if name not in self._files:
            raise Refusal("invalid file_id")
        if len(self._files[name]) > 20 * 2**20:
            raise Refusal("file is too big")
        return {"file_id": name, "file_unique_id": f"u{name}", "file_path": f"files/{name}"}

    def _frame(self, message_id: int, chat: int, topic: int | None) -> Json:
        """Topic 1 is a forum's General, which Telegram does not mark."""
        group = {"type": "supergroup", "title": "Group"} | ({"is_forum": True} if topic else {})
        where = {"id": chat} | (group if chat < 0 else {"type": "private"})
        frame = {"message_id": message_id, "date": int(time.time()), "chat": where}
        in_topic = {"message_thread_id": topic, "is_topic_message": True}
        return frame | (in_topic if topic not in (None, 1) else {})

    def _chat_id(self, asked: Json) -> int:
        if not re.fullmatch(r"-?\d+", str(asked["chat_id"])):
            raise Refusal("chat not found")
        if new := self.migrated.get(chat := int(asked["chat_id"])):
            raise Refusal("group chat was upgraded to a supergroup chat", migrate_to_chat_id=new)
        return chat

    def _compose(self, asked: Json, text: str) -> Sent:
        chat, topic = self._chat_id(asked), asked.get("message_thread_id")
        if topic == 1 or topic in self.deleted_topics:
            raise Refusal("message thread not found")
        reply = asked.get("reply_parameters", {})
        known = self._heard | {(sent.chat, sent.id) for sent in self.sent}
        target = reply["message_id"] if (chat, reply.get("message_id")) in known else None
        if reply and not target and not reply.get("allow_sending_without_reply"):
            raise Refusal("message to be replied not found")
        return Sent(next(self._ids), chat, text, topic, target, buttons=checked_buttons(asked))

    def _media(self, asked: Json, kind: str, file: Upload | str, captioned: Json) -> Sent:
        if isinstance(file, str) and not file.startswith(("http://", "https://")):
            raise Refusal("wrong file identifier/HTTP URL specified")
        if isinstance(file, Upload) and not file.data:
            raise Refusal("file must be non-empty")
        pictures = (b"\xff\xd8\xff", b"\x89PNG", b"RIFF")
        if isinstance(file, Upload) and kind == "photo" and not file.data.startswith(pictures):
            raise Refusal("IMAGE_PROCESS_FAILED")
        sent = self._compose(asked, visible_text(captioned, "caption", 1024))
        sent.kind, sent.file = kind, file
        return sent

    def _album(self, asked: Json) -> list[Sent]:
        items = asked["media"]
        kinds = {item["type"] for item in items}
        alike = kinds <= {"photo", "video"} or kinds in ({"audio"}, {"document"})
        if not alike or not 2 <= len(items) <= 10:
            raise Refusal("MEDIA_INVALID")
        files = [
            asked.get(item["media"].removeprefix("attach://"), item["media"]) for item in items
        ]
        return [
            self._media(asked, i["type"], file, i) for i, file in zip(items, files, strict=True)
        ]

    def _show(self, messages: list[Sent]) -> list[Json]:
        self.sent += messages
        return [self.as_message(sent) for sent in messages]

    def _find(self, asked: Json, complaint: str) -> Sent:
        for sent in self.sent:
            if (sent.chat, sent.id) == (self._chat_id(asked), asked["message_id"]):
                return sent
        raise Refusal(complaint)

    def _edit(self, asked: Json) -> Json:
        sent = self._find(asked, "message to edit not found")
        content = visible_text(asked, "text", 4096), checked_buttons(asked)
        if content == (sent.text, sent.buttons):
            raise Refusal("message is not modified")
        sent.text, sent.buttons = content
        return self.as_message(sent)


def _user(number: int) -> Json:
    return {"id": number, "is_bot": False, "first_name": f"User{number}"}
