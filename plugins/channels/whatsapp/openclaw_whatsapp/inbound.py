"""A record from the inbox, in the shape that all channels share."""

from typing import Any

from openclaw import Attachment, Message, Sender
from openclaw.services import Account

from . import selfchat

SENDS_SEARCHED = 500


async def read(account: Account, record: dict[str, Any]) -> Message | None:
    """None for a note to oneself that is not for the agent."""
    number, text, quote = record["me"], record["text"], record["quote"]
    if record["sender"] == number:
        # Or this gateway and another one on the same number would answer each other for ever.
        is_a_bots = not record["from_phone"] and text.startswith(selfchat.label(account))
        if is_a_bots or account.setting("selfChatMode") is False:
            return None
    is_shared, is_group = selfchat.is_shared(account, number), record["chat"].endswith("@g.us")
    mentioned = record["mentions_me"] and not is_shared
    if mentioned:  # so that a command may follow
        text = text.removeprefix(f"@{number}").strip() or text
    if is_group and quote.get("is_mine") and not mentioned:
        mentioned = not is_shared or await _was_sent(account, quote["id"])
    kind = "group" if is_group else "direct"
    return Message(
        id=record["id"],
        chat=account.chat(record["chat"], kind=kind),
        sender=Sender(id=record["sender"], aliases=record["aliases"], name=record["name"]),
        text=text,
        attachments=tuple(Attachment(**file) for file in record["files"]),
        sent_at=record["at"],
        reply_to=record["reaction"].get("id") or quote.get("id"),
        quoted=quote.get("text", ""),
        reaction=record["reaction"].get("emoji", ""),
        mentioned=mentioned,
        untrusted=record["outside"],
        quoted_untrusted=quote.get("outside", ""),
    )


async def _was_sent(account: Account, message_id: str) -> bool:
    store = account.host.store
    sends = await store.events(kind="part.sent", newest_first=True, limit=SENDS_SEARCHED)
    return any(send.data.get("message_id") == message_id for send in sends)
