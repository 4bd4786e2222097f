"""Follows parts through the outbox for a while."""

from collections.abc import Sequence
from typing import Any

import trio

from openclaw import Chat, Host, OpenClawError, Part
from openclaw.kit.client import local_gateway

RECENT_EVENTS = 500


def facts(chat: Chat, status: str) -> dict[str, Any]:
    return {"status": status, "channel": chat.channel, "account": chat.account, "to": chat.id}


def failure(chat: Chat, error: str) -> dict[str, Any]:
    return facts(chat, "failed") | {"error": error}


async def delivery(host: Host, parts: Sequence[Part], seconds: float) -> dict[str, Any]:
    """`sent`, with the platform's ids; still `queued`; or `failed`, as a dead letter."""
    if not parts:
        raise OpenClawError("There is nothing to send. Give a message or a file.")
    ids, chat = [part.id for part in parts], parts[0].chat
    served = host.serving == "all" or chat.channel in (host.serving or ())
    give_up = trio.current_time() + (seconds if served or local_gateway(host.config) else 0)
    while waiting := [error for part, error in await host.store.parts("unsent") if part.id in ids]:
        if trio.current_time() >= give_up:
            return facts(chat, "queued") | {"error": waiting[0]}
        await trio.sleep(0.05)
    for part, error in await host.store.parts("dead"):
        if part.id in ids:
            return failure(chat, error)
    sent = await host.store.events(kind="part.sent", newest_first=True, limit=RECENT_EVENTS)
    receipts = [
        event.data.get("message_id") for event in sent[::-1] if event.data["part_id"] in ids
    ]
    return facts(chat, "sent") | {"messageIds": receipts}
