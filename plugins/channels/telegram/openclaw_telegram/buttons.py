"""Inline buttons."""

from collections.abc import Sequence

from openclaw import Button
from openclaw.kit.channels import button_data
from openclaw.services import Account

from .api import Json

MOST_BYTES, ROW_BUTTONS, ROW_CHARACTERS = 64, 3, 32


async def keyboard(account: Account, buttons: Sequence[Button]) -> Json | None:
    rows: list[list[Json]] = []
    for button in buttons:
        data = await button_data(account, button.text, MOST_BYTES)
        key = {"text": button.label, "callback_data": data}
        if rows and _fits([*rows[-1], key]):
            rows[-1].append(key)
        else:
            rows.append([key])
    return {"inline_keyboard": rows} if rows else None


def _fits(row: list[Json]) -> bool:
    """Buttons share a row's width equally, and Telegram cuts a label that is too long."""
    widest = max(len(key["text"]) for key in row)
    return len(row) <= ROW_BUTTONS and widest * len(row) <= ROW_CHARACTERS
