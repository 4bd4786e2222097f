"""The words and files in a Telegram message."""

from typing import Any

from openclaw import Attachment

from .api import Json

# An animation comes with a `document` too, so the order matters.
FILE_KINDS = {
    "animation": ("animation.mp4", "video/mp4"),
    "photo": ("photo.jpg", "image/jpeg"),
    "voice": ("voice.ogg", "audio/ogg"),
    "audio": ("audio.mp3", "audio/mpeg"),
    "video": ("video.mp4", "video/mp4"),
    "video_note": ("video.mp4", "video/mp4"),
    "sticker": ("sticker.webp", "image/webp"),
    "document": ("document", "application/octet-stream"),
}
RICH_WORDS = ("label", "summary", "text", "caption", "expression", "alternative_text")


def entities(message: Json) -> list[tuple[Json, str]]:
    """Each entity, with the text that it covers."""
    units = _units(message)
    found = message.get("entities") or message.get("caption_entities") or ()
    return [(e, _text(units[2 * e["offset"] : 2 * (e["offset"] + e["length"])])) for e in found]


def words(message: Json) -> str:
    """Its text or caption. What is neither text nor a file is described."""
    said = "\n".join(filter(None, [_described(message), _with_addresses(message)]))
    if (origin := message.get("forward_origin")) and (said or attachments(message)):
        return f"[Forwarded from {_origin(origin)}]\n{said}".rstrip()
    return said


def outside_source(message: Json) -> str:
    """Empty if its sender wrote it."""
    if "forward_origin" in message:
        return "a forwarded message"
    return "a message that another bot wrote" if "via_bot" in message else ""


def attachments(message: Json) -> tuple[Attachment, ...]:
    if not (kind := next((kind for kind in FILE_KINDS if message.get(kind)), None)):
        return ()
    file, (name, media_type) = message[kind], FILE_KINDS[kind]
    if kind == "photo":
        file = max(file, key=lambda size: size["width"] * size["height"])
    if file.get("is_animated") or file.get("is_video"):  # a moving sticker is no picture
        return ()
    attachment = Attachment(
        name=file.get("file_name", name),
        media_type=file.get("mime_type", media_type),
        size=file.get("file_size"),
        ref=file["file_id"],
        voice=kind == "voice",
    )
    return (attachment,)


def name_of(who: Json) -> str:
    """Of a user or a chat."""
    return who.get("title") or f"{who.get('first_name', '')} {who.get('last_name', '')}".strip()


def _units(message: Json) -> bytes:
    """Entities count in UTF-16 units."""
    return str(message.get("text") or message.get("caption") or "").encode("utf-16-le")


def _text(units: bytes) -> str:
    return units.decode("utf-16-le", "replace")


def _with_addresses(message: Json) -> str:
    units = _units(message)
    links = [entity for entity, _ in entities(message) if entity["type"] == "text_link"]
    for end, url in sorted(
        ((2 * (e["offset"] + e["length"]), e["url"]) for e in links), reverse=True
    ):
        units = units[:end] + f" ({url})".encode("utf-16-le") + units[end:]
    return _text(units)


def _described(message: Json) -> str:
    match message:
        case {"rich_message": rich}:
            return _flattened(rich).strip()
        case {"venue": {"title": title, "address": address, "location": at}}:
            return f"[Place: {title}, {address}, at {at['latitude']}, {at['longitude']}]"
        case {"location": at}:
            return f"[Location: {at['latitude']}, {at['longitude']}]"
        case {"contact": contact}:
            return f"[Contact: {name_of(contact)}, {contact['phone_number']}]"
        case {"poll": {"question": question, "options": options}}:
            return "\n".join([f"[Poll: {question}]", *(f"- {one['text']}" for one in options)])
        case {"checklist": {"title": title, "tasks": tasks}}:
            return "\n".join([f"[Checklist: {title}]", *(f"- {one['text']}" for one in tasks)])
        case {"sticker": sticker}:
            return f"[Sticker {sticker['emoji']}]" if "emoji" in sticker else "[Sticker]"
        case {"dice": {"emoji": emoji, "value": value}}:
            return f"[Rolled {emoji}: {value}]"
        case {"story": {"chat": chat}}:
            return f"[A story by {name_of(chat)}, which a bot cannot open]"
    return ""


def _flattened(node: Any) -> str:
    """The words of a rich message, a block or a table's row to each line."""
    if isinstance(node, list):
        return "".join(map(_flattened, node))
    if not isinstance(node, dict):
        return str(node)
    own = " ".join(_flattened(node[key]) for key in RICH_WORDS if key in node)
    lines = [_flattened(block) for block in node.get("blocks") or node.get("items") or ()]
    lines += [" | ".join(map(_flattened, row)) for row in node.get("cells", ())]
    address = f" ({node['url']})" if "url" in node else ""
    return " ".join(filter(None, [own + address, "\n".join(lines)]))


def _origin(origin: Json) -> str:
    who = origin.get("sender_user") or origin.get("sender_chat") or origin.get("chat")
    return name_of(who) if who else str(origin.get("sender_user_name", "someone"))
