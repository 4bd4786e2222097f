"""What Telegram accepts as text, buttons and a menu."""

import re
from html.parser import HTMLParser

from .wire import Json, Refusal


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def entities_in(text: str) -> list[Json]:
    return [
        {
            "type": "mention" if mark[0][0] == "@" else "bot_command",
            "offset": _units(text[: mark.start()]),
            "length": _units(mark[0]),
        }
        for mark in re.finditer(r"(?<![\w/])(/\w+(@\w+)?|@\w+)", text)
    ]


def checked_menu(commands: list[Json]) -> list[Json]:
    if len(commands) > 100:
        raise Refusal("BOT_COMMANDS_TOO_MUCH")
    for entry in commands:
        if (
            not re.fullmatch(r"[a-z0-9_]{1,32}", entry["command"])
            or not 0 < len(entry["description"]) <= 256
        ):
            raise Refusal("BOT_COMMAND_INVALID")
    return commands


def checked_buttons(asked: Json) -> dict[str, str]:
    rows = asked.get("reply_markup", {}).get("inline_keyboard", [])
    buttons = {key["text"]: key["callback_data"] for row in rows for key in row}
    if not all(0 < len(data.encode()) <= 64 for data in buttons.values()):
        raise Refusal("BUTTON_DATA_INVALID")
    return buttons


def visible_text(asked: Json, key: str, limit: int) -> str:
    text = str(asked.get(key, ""))
    text = (_Html(text).text if asked.get("parse_mode") == "HTML" else text).strip()
    if key == "text" and not text:
        raise Refusal("message text is empty")
    if _units(text) > limit:
        raise Refusal("message is too long" if key == "text" else "message caption is too long")
    return text


class _Html(HTMLParser):
    """Telegram's HTML: few tags, all of them closed, and no bare `<`."""

    TAGS = "a b blockquote code del em i ins pre s span strike strong tg-emoji tg-spoiler u"

    def __init__(self, source: str) -> None:
        super().__init__()
        self.text = ""
        self._open: list[str] = []
        self._require(not re.search(r"<(?!/?[a-z][^<>]*(?<!/)>)", source), "unsupported start tag")
        self.feed(source)
        self.close()
        self._require(not self._open, "can't find end tag")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        known = tag in self.TAGS.split() and (tag != "span" or ("class", "tg-spoiler") in attrs)
        self._require(known, f'unsupported start tag "{tag}"')
        self._open.append(tag)

    def handle_endtag(self, tag: str) -> None:
        self._require(self._open[-1:] == [tag], f'unmatched end tag "{tag}"')
        self._open.pop()

    def handle_data(self, data: str) -> None:
        self.text += data

    def _require(self, holds: bool, fault: str) -> None:
        if not holds:
            raise Refusal(f"can't parse entities: {fault}")
