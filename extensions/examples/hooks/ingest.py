"""Drops a message that begins with //, so that a chat can also hold notes to oneself."""

from openclaw import Drop, Message, hookimpl


@hookimpl
async def ingest(message: Message) -> Drop | None:
    return Drop(reason="it is a note") if message.text.startswith("//") else None
