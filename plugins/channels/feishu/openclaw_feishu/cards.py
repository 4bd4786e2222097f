"""Cards, and streaming into one through CardKit."""

import json
from urllib.parse import quote

from openclaw import Button, Part
from openclaw.kit.channels import button_data
from openclaw.services import Account

from .api import NO_PERMISSION, Api, Json, Refusal
from .markup import for_card

ELEMENT = "answer"
BUTTON_BYTES, LABEL_CHARACTERS, SUMMARY_CHARACTERS = 200, 100, 60
STREAM_CLOSED = (200850, 300309)


def compact(value: Json) -> str:
    """Feishu takes JSON inside strings, and counts its bytes."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


async def card_for(account: Account, part: Part, *, streaming: bool = False) -> Json:
    words: Json = {"tag": "markdown", "element_id": ELEMENT, "content": for_card(part.text)}
    if part.markup == "plain":
        words = {"tag": "div", "text": _plain(part.text)}
    buttons = [await _button(account, part, button) for button in part.buttons]
    summary = " ".join((part.plain or part.text).split())[:SUMMARY_CHARACTERS]
    config = {
        "update_multi": True,
        "streaming_mode": streaming,
        "enable_forward": not buttons,
        "summary": {"content": for_card(summary)},
    }
    elements = [words, *buttons] if part.text else buttons
    return {"schema": "2.0", "config": config, "body": {"elements": elements}}


async def _button(account: Account, part: Part, button: Button) -> Json:
    """A press names neither its thread nor the kind of its chat, so the button carries both."""
    value = {
        "openclaw": 1,  # this format's version: buttons stay in chats for good
        "says": await button_data(account, button.text, BUTTON_BYTES),
        "direct": part.chat.kind == "direct",
        "thread": part.chat.thread or "",
    }
    label = _plain(button.label[:LABEL_CHARACTERS])
    return {"tag": "button", "text": label, "behaviors": [{"type": "callback", "value": value}]}


def _plain(text: str) -> Json:
    return {"tag": "plain_text", "content": for_card(text)}


class Streams:
    """Each streaming card's id and last sequence number are stored, to go on after a restart."""

    def __init__(self, api: Api) -> None:
        self._api, self._account = api, api.account
        self._is_permitted = True

    async def create(self, part: Part) -> str | None:
        """The new card's id. None if the app may not use CardKit."""
        if not self._is_permitted:
            return None
        card = await self._entity(part)
        try:
            return str((await self._api.call("POST", "cardkit/v1/cards", json=card))["card_id"])
        except Refusal as refusal:
            if refusal.code != NO_PERMISSION:
                raise
            self._is_permitted = False
            self._account.warn("cardkit", f"Previews grow in steps, with no typing. {refusal}")
            return None

    async def begin(self, message_id: str, card_id: str) -> None:
        await self._account.remember(_key(message_id), {"card": card_id, "sequence": 0}, days=7)

    async def forget(self, message_id: str) -> None:
        await self._account.remember(_key(message_id), None)

    async def update(self, message_id: str, part: Part) -> bool:
        """False if that message holds no streaming card."""
        if not (stream := await self._account.recall(_key(message_id))):
            return False

        async def put(path: str, body: Json) -> None:
            stream["sequence"] += 1  # stored first: a call with no answer may have used it up
            await self._account.remember(_key(message_id), stream, days=7)
            path = f"cardkit/v1/cards/{quote(stream['card'], safe='')}{path}"
            await self._api.call("PUT", path, json=body | {"sequence": stream["sequence"]})

        if part.preview:
            try:
                await put(f"/elements/{ELEMENT}/content", {"content": for_card(part.text)})
                return True
            except Refusal as refusal:  # after ten minutes; a whole card opens the stream again
                if refusal.code not in STREAM_CLOSED:
                    raise
        await put("", {"card": await self._entity(part)})
        if not part.preview:
            await self.forget(message_id)
        return True

    async def _entity(self, part: Part) -> Json:
        card = await card_for(self._account, part, streaming=part.preview)
        return {"type": "card_json", "data": compact(card)}


def _key(message_id: str) -> str:
    return f"stream.1:{message_id}"
