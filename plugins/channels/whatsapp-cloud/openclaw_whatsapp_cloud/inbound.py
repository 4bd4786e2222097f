"""A webhook's message, in the shape that all channels share."""

import re

from openclaw import Attachment, Message, Sender
from openclaw.kit.channels import button_text
from openclaw.services import Account

from .errors import Json

FILE_KINDS = ("image", "video", "audio", "document", "sticker")
NOT_SAID = ("system", "edit", "revoke", "request_welcome")
UNREADABLE = "[A message of a kind that cannot be read here]"


async def read(account: Account, said: Json, contacts: list[Json]) -> Message | None:
    """None for what nobody said to the bot in a direct chat."""
    kind, context = said["type"], said.get("context", {})
    if kind in NOT_SAID or "group_id" in said:
        return None
    sender, chat = await _who(account, said, contacts)
    is_forwarded = context.get("forwarded") or context.get("frequently_forwarded")
    text = await _words(account, said)
    reaction = said["reaction"] if kind == "reaction" else {}
    outside = "a shared place or contact" if kind in ("location", "contacts") else ""
    return Message(
        id=said["id"],
        chat=account.chat(chat),
        sender=sender,
        text=f"[Forwarded]\n{text}" if is_forwarded else text,
        attachments=(_attachment(said[kind]),) if kind in FILE_KINDS else (),
        sent_at=float(said["timestamp"]),
        reply_to=reaction.get("message_id") or context.get("id"),
        reaction=reaction.get("emoji", ""),
        untrusted="a forwarded message" if is_forwarded else outside,
    )


async def _who(account: Account, said: Json, contacts: list[Json]) -> tuple[Sender, str]:
    """The sender and their chat's id. Both stay the same when a number is hidden, or shown."""
    user = said.get("from_user_id")
    key, value = ("user_id", user) if user else ("wa_id", said["from"])
    contact = next((one for one in contacts if one.get(key) == value), {})
    profile, digits = contact.get("profile", {}), said.get("from") or contact.get("wa_id")
    names = {"name": profile.get("name", ""), "username": profile.get("username", "").lstrip("@")}
    if not (user := user or contact.get("user_id")):
        return Sender(id=f"+{digits}", **names), f"+{digits}"
    earlier = await account.recall(f"person.1:{user}")
    numbers = [f"+{digits}"] if digits else []
    known = earlier or {"chat": numbers[0] if numbers else user, "numbers": []}
    known = known | {"numbers": numbers or known["numbers"]}
    await account.remember(f"person.1:{user}", known, days=365)
    return Sender(id=user, aliases=known["numbers"], **names), known["chat"]


async def _words(account: Account, said: Json) -> str:
    match said:
        case {"type": "text", "text": {"body": str(text)}}:
            return text
        case {"type": "interactive", "interactive": {"button_reply": pressed}}:
            ours = re.fullmatch(r"[0-9]:(.+)", pressed["id"], re.S)
            return (ours and await button_text(account, ours[1])) or str(pressed["title"])
        case {"interactive": {"list_reply": {"title": text}}} | {"button": {"text": text}}:
            return str(text)
        case {"type": "location", "location": place}:
            named = ", ".join(filter(None, [place.get("name"), place.get("address")]))
            return f"[Location: {place['latitude']}, {place['longitude']}] {named}"
        case {"type": "contacts", "contacts": cards}:
            return "\n".join(map(_card, cards))
        case {"type": "reaction"}:
            return ""
        case {"type": kind} if kind in FILE_KINDS:
            return str(said[kind].get("caption", ""))
    return UNREADABLE


def _card(card: Json) -> str:
    numbers = [phone["phone"] for phone in card.get("phones", ()) if "phone" in phone]
    return f"[Contact: {', '.join([card.get('name', {}).get('formatted_name', ''), *numbers])}]"


def _attachment(file: Json) -> Attachment:
    return Attachment(
        name=file.get("filename", ""),
        media_type=file.get("mime_type", "application/octet-stream").partition(";")[0],
        ref=file["id"],
        voice=file.get("voice", False),
    )
