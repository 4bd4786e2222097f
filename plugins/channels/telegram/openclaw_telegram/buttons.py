"""Inline buttons. One carries 64 bytes, so a longer text is stored, and its hash is carried."""

import hashlib
from collections.abc import Sequence

from openclaw import Button
from openclaw.services import Account

from .api import Json

STORED = "#1:"
"""Marks a hash. The 1 is this format's version: buttons stay in chats for good."""
MOST_BYTES, ROW_BUTTONS, ROW_CHARACTERS = 64, 3, 32


async def keyboard(account: Account, buttons: Sequence[Button]) -> Json | None:
    rows: list[list[Json]] = []
    for button in buttons:
        key = {"text": button.label, "callback_data": await _data_for(account, button.text)}
        if rows and _fits([*rows[-1], key]):
            rows[-1].append(key)
        else:
            rows.append([key])
    return {"inline_keyboard": rows} if rows else None


async def text_for(account: Account, data: str) -> str | None:
    """What a press says. None if the store no longer has it."""
    return await account.recall(f"button{data}") if data.startswith(STORED) else data


async def _data_for(account: Account, text: str) -> str:
    if 0 < len(text.encode()) <= MOST_BYTES and not text.startswith(STORED):
        return text
    data = STORED + hashlib.sha256(text.encode()).hexdigest()[:32]
    await account.remember(f"button{data}", text)
    return data


def _fits(row: list[Json]) -> bool:
    """Buttons share a row's width equally, and Telegram cuts a label that is too long."""
    widest = max(len(key["text"]) for key in row)
    return len(row) <= ROW_BUTTONS and widest * len(row) <= ROW_CHARACTERS
