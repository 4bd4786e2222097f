"""Refuses other bots. For anyone else it abstains, and the usual access rules decide."""

from openclaw import Deny, Message, hookimpl


@hookimpl
async def authorize(message: Message) -> Deny | None:
    return Deny(reason="bots are not welcome") if message.sender.is_bot else None
