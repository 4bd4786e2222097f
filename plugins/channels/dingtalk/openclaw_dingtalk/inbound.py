"""From DingTalk's callbacks to messages."""

from typing import Any

from openclaw import Attachment, Message, Sender
from openclaw.kit.channels import button_text, skipping_unreadable
from openclaw.services import Account, RequestError, read_json

from . import content, sessions
from .api import Json

UNREADABLE = (LookupError, TypeError, ValueError, AttributeError, RequestError)
OUTSIDE = {"chatRecord": "forwarded messages"}
NO_STAFF_ID = (
    "A sender came with no user id, so allowFrom may not match them, and they can be answered "
    "only while their session lasts. Unless they are outside your organisation, publish the robot."
)


class Inbound:
    def __init__(self, account: Account) -> None:
        self._account = account

    async def take(self, data: Any) -> None:
        """It raises only if the store fails."""
        message = None
        with skipping_unreadable(self._account):
            callback = read_json(data)
            if complaint := callback.get("errorMessage"):  # in place of the message's words
                remedy = "Check the app's Stream quota in the developer console."
                self._account.warn("withheld", f"DingTalk withholds messages: {complaint} {remedy}")
                return
            message = self._translate(callback)
        if not message:
            return
        self._account.warn("withheld", None)
        if message.chat.kind == "direct":
            self._account.warn("ids", None if callback.get("senderStaffId") else NO_STAFF_ID)
        await sessions.keep(self._account, message.chat, callback)
        # A press of a button arrives as if the person had typed what it carries.
        text = await button_text(self._account, message.text) or message.text
        await self._account.receive(message.model_copy(update={"text": text}))

    def _translate(self, callback: Json) -> Message:
        kind, sender = callback["msgtype"], _sender(callback)
        body = callback.get("text") if kind in ("text", "reply") else callback.get("content")
        body = body or {}
        quote = body.get("repliedMsg") or {}
        quoted, quoted_files = _quoted(quote)
        is_direct = str(callback["conversationType"]) == "1"
        chat = self._account.chat(
            sender.id if is_direct else callback["conversationId"],
            kind="direct" if is_direct else "group",
            title=callback.get("conversationTitle") or "",
        )
        return Message(
            id=callback["msgId"],
            chat=chat,
            sender=sender,
            text=content.words(kind, body).strip(),
            # In a group, quoting a file is the only way to hand it to a robot.
            attachments=(*content.files(kind, body), *quoted_files),
            sent_at=int(callback["createAt"]) / 1000,
            reply_to=callback.get("originalProcessQueryKey") or quote.get("msgId"),
            quoted=quoted,
            untrusted=OUTSIDE.get(kind, ""),
            quoted_untrusted=OUTSIDE.get(quote.get("msgType", ""), ""),
            mentioned=not is_direct and bool(callback.get("isInAtList", True)),
        )


def _sender(callback: Json) -> Sender:
    """A user id holds only within its organisation, so an outsider goes by DingTalk's own."""
    robots_corp = callback.get("chatbotCorpId")
    is_colleague = (callback.get("senderCorpId") or robots_corp) == robots_corp
    staff_id = callback.get("senderStaffId") if is_colleague else None
    return Sender(
        id=staff_id or callback["senderId"],
        aliases=(callback["senderId"],) if staff_id else (),
        name=callback.get("senderNick") or "",
    )


def _quoted(quote: Json) -> tuple[str, list[Attachment]]:
    """Quotes are not documented, and an odd one must not cost the message itself."""
    try:
        kind, body = quote["msgType"], quote["content"]
        body = read_json(body) if isinstance(body, str) else body
        return content.words(kind, body).strip(), content.files(kind, body)
    except UNREADABLE:
        return "", []
