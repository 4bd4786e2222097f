"""`reactionNotifications`: which reactions the agent hears of."""

from typing import Any

from openclaw import Chat, Deny, Host, Message
from openclaw.kit.chats import is_listed

SENDS_SEARCHED = 500


async def refusal(host: Host, rules: dict[str, Any], message: Message) -> Deny | None:
    mode = rules.get("reactionNotifications", "own")
    if mode == "own":
        wanted = message.mentioned or await _is_on_the_bots_message(host, message)
    elif mode == "allowlist":
        wanted = is_listed(host.config, rules.get("reactionAllowlist", ()), message)
    else:
        wanted = mode == "all"
    return None if wanted else Deny(reason=f"it is a reaction (reactionNotifications is {mode})")


async def _is_on_the_bots_message(host: Host, message: Message) -> bool:
    """Not every platform says whose message it was."""
    sends = await host.store.events(kind="part.sent", newest_first=True, limit=SENDS_SEARCHED)
    return any(
        Chat.model_validate(send.data["chat"]).key == message.chat.key
        for send in sends
        if send.data.get("message_id") == message.reply_to
    )
