"""Decides who may talk to the agent, and in which role."""

from openclaw import Allow, Message, hookimpl


@hookimpl
async def authorize(message: Message) -> Allow | None:
    if message.vouched:
        return Allow(role=message.sender.role, reason=f"{message.chat.channel} vouches for them")
    return None
