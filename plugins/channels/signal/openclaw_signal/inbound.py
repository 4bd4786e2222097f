"""From signal-cli's envelopes to messages.

Signal knows a message by its timestamp and author. So an id is `timestamp:author`, and for the
bot's own just the timestamp.
"""

from openclaw import Attachment, Message, Sender
from openclaw.services import Account

from .transport import Json

LONG_TEXT = "text/x-signal-plain"
REACTION = "reaction:"


class Inbound:
    def __init__(self, account: Account, number: str) -> None:
        self._account = account
        self._own_ids = {number, (account.setting("accountUuid") or number).lower()}

    def message(self, envelope: Json) -> Message | None:
        """None for a receipt, a call, a story, an edit or what the account itself has sent."""
        data, uuid, number = map(envelope.get, ("dataMessage", "sourceUuid", "sourceNumber"))
        author = uuid or number  # a number can be hidden, and can pass to someone else
        if not (data and author) or self._is_own(uuid, number):
            return None
        sender = Sender(
            id=author, aliases=(number,) if number else (), name=envelope.get("sourceName") or ""
        )
        group = data.get("groupInfo") or {}
        chat = self._account.chat(
            group["groupId"] if group else sender.id,
            kind="group" if group else "direct",
            title=group.get("groupName") or "",
        )
        sent = data["timestamp"]
        bare = Message(id=f"{sent}:{sender.id}", chat=chat, sender=sender, sent_at=sent / 1000)
        facts = (
            self._reaction(data["reaction"], bare.id) if data.get("reaction") else self._said(data)
        )
        return Message.model_validate(dict(bare) | facts) if facts else None

    def _said(self, data: Json) -> Json | None:
        mentions, quote = data.get("mentions") or [], data.get("quote")
        text = self._with_names(data.get("message") or "", mentions)
        text = text or ("[a sticker]" if data.get("sticker") else "")
        ignored = self._account.setting("ignoreAttachments")
        files = [] if ignored else [_attachment(one) for one in data.get("attachments") or ()]
        if not (text or files):  # such as a change of the group's name
            return None
        named = any(self._is_own(one.get("uuid"), one.get("number")) for one in mentions)
        facts = {"text": text, "attachments": files, "mentioned": named}
        if quote:
            author = quote.get("authorUuid"), quote.get("authorNumber")
            facts["reply_to"] = self._id(quote["id"], *author)
            facts["quoted"] = self._with_names(quote.get("text") or "", quote.get("mentions") or [])
            facts["mentioned"] = named or self._is_own(*author)
        return facts

    def _reaction(self, reaction: Json, own_id: str) -> Json | None:
        if reaction.get("isRemove"):
            return None
        author = reaction.get("targetAuthorUuid"), reaction.get("targetAuthorNumber")
        return {
            "id": REACTION + own_id,
            "reaction": reaction["emoji"],
            "reply_to": self._id(reaction["targetSentTimestamp"], *author),
            "mentioned": self._is_own(*author),
        }

    def _with_names(self, text: str, mentions: list[Json]) -> str:
        """A mention is a placeholder in the text, at a place that is given in UTF-16 units."""
        units = text.encode("utf-16-le", "surrogatepass")
        for one in sorted(mentions, key=lambda one: -one["start"]):
            uuid, number = one.get("uuid"), one.get("number")
            # The bot's own goes where it leads, so that a command stands first.
            leads = one["start"] == 0 and self._is_own(uuid, number)
            name = "" if leads and len(text.strip()) > 1 else f"@{number or uuid}"
            start, end = 2 * one["start"], 2 * (one["start"] + one["length"])
            units = units[:start] + name.encode("utf-16-le") + units[end:]
        return units.decode("utf-16-le", "replace").strip()

    def _id(self, timestamp: int, uuid: str | None, number: str | None) -> str:
        return str(timestamp) if self._is_own(uuid, number) else f"{timestamp}:{uuid or number}"

    def _is_own(self, uuid: str | None, number: str | None) -> bool:
        return not self._own_ids.isdisjoint((uuid, number))


def _attachment(file: Json) -> Attachment:
    kind, name = file.get("contentType") or "application/octet-stream", file.get("filename") or ""
    is_voice = kind.startswith("audio/") and not name  # a recording has no name
    return Attachment(
        name=name, media_type=kind, size=file.get("size"), ref=file.get("id"), voice=is_voice
    )
