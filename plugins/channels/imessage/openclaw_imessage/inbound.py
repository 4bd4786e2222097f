"""From rows of the Messages database to messages."""

from datetime import datetime

from openclaw import Attachment, Message, Sender
from openclaw.services import Account

from .rpc import Json

REACTION = "reaction:"
TAPBACKS = {
    "love": "❤️",
    "like": "👍",
    "dislike": "👎",
    "laugh": "😂",
    "emphasis": "‼️",
    "question": "❓",
}
FILE_PLACEHOLDER = "\ufffc"


def sent_at(row: Json) -> float:
    return datetime.fromisoformat(row["created_at"]).timestamp()


def message_of(account: Account, row: Json) -> Message | None:
    handle = (row.get("sender") or "").lower()
    # What is sent to the account's own address comes back as received, and would never end.
    if row["is_from_me"] or handle in ("", (row.get("destination_caller_id") or "").lower()):
        return None
    if _is_sms(row):  # or whoever forges the owner's number would have the owner's rights
        handle = f"sms:{handle}"
    chat_id = str(row["chat_id"])
    is_group = row.get("is_group") or chat_id in (account.setting("groups") or ())
    chat = account.chat(
        chat_id if is_group else handle,
        kind="group" if is_group else "direct",
        title=(row.get("chat_name") or "") if is_group else "",
    )
    sender = Sender(id=handle, aliases=(handle,), name=row.get("sender_name") or "")
    facts = _reaction(row) if row.get("is_reaction") else _said(row)
    return Message(chat=chat, sender=sender, sent_at=sent_at(row), **facts) if facts else None


def _is_sms(row: Json) -> bool:
    return str(row.get("chat_guid")).startswith(("SMS;", "RCS;"))


def _said(row: Json) -> Json | None:
    text = (row.get("text") or "").replace(FILE_PLACEHOLDER, "").strip()
    files = [
        _attachment(file)
        for file in row.get("attachments") or ()
        if not file["original_path"].endswith(".pluginPayloadAttachment")  # a link's preview
    ]
    if not (text or files):
        return None
    # Not `reply_to_guid`, which often names just the message before.
    parent = row.get("thread_originator_guid")
    return {
        "id": row["guid"],
        "text": text,
        "attachments": files,
        "reply_to": parent,
        "quoted": (row.get("reply_to_text") or "") if parent else "",
        "untrusted": "an SMS, whose sender can be forged" if _is_sms(row) else "",
    }


def _reaction(row: Json) -> Json | None:
    emoji = row.get("reaction_emoji") or TAPBACKS.get(row["reaction_type"])
    if not (emoji and row.get("is_reaction_add")):
        return None
    return {"id": REACTION + row["guid"], "reaction": emoji, "reply_to": row["reacted_to_guid"]}


def _attachment(file: Json) -> Attachment:
    path = file["original_path"]
    is_voice = path.endswith(".caf")
    return Attachment(
        name=file.get("transfer_name") or "",
        media_type=file.get("mime_type")
        or ("audio/x-caf" if is_voice else "application/octet-stream"),
        size=file.get("total_bytes") or None,
        ref=path,
        voice=is_voice,
    )
