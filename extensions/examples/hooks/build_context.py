"""Adds a standing rule to the prompt, and a note that belongs to one message."""

from openclaw import Context, Section, Turn, hookimpl


@hookimpl
async def build_context(turn: Turn) -> Context:
    return Context(
        sections=(Section(name="units", text="Give measures in metric units."),),
        notes=(f"Sent through {turn.message.chat.channel}.",),
    )
