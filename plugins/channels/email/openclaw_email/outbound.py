"""From a part to a mail."""

import hashlib
import html
import re
from datetime import UTC, datetime
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP

from openclaw import Part
from openclaw.kit.channels import open_attachment

from .dialect import EmailHtml
from .threads import Thread, shortened

OWN_ID = re.compile(r"<[0-9a-f]{32}\.openclaw@")
LARGEST_FILE_MB = 50
SUBJECT_CHARS = 70
# Refolding would break a long Message-ID, and not every server takes 8-bit text.
POLICY = SMTP.clone(refold_source="none", cte_type="7bit")


def message_id(part: Part, address: str) -> str:
    """The same on every attempt, so that mail programs can tell a repeat."""
    mark = hashlib.sha256(part.id.encode()).hexdigest()[:32]
    return f"<{mark}.openclaw@{address.rpartition('@')[2]}>"


def compose(part: Part, thread: Thread | None, sender: Address, now: float) -> bytes:
    """It blocks, to read the files."""
    mail = EmailMessage(POLICY)
    mail["From"], mail["To"], mail["Date"] = sender, part.chat.id, datetime.fromtimestamp(now, UTC)
    mail.set_raw("Message-ID", message_id(part, sender.addr_spec))
    is_html = part.markup == EmailHtml.name
    plain = (part.plain or "") if is_html else part.text
    mail["Subject"] = _subject(thread, plain)
    references = thread.references if thread else []
    if parent := part.reply_to or next(reversed(references), None):
        mail.set_raw("In-Reply-To", parent)
        mail.set_raw("References", "\n ".join(shortened([*references, parent])))
    # So that no holiday notice comes back.
    mail["Auto-Submitted"] = "auto-replied" if parent else "auto-generated"
    mail["X-Auto-Response-Suppress"] = "All"

    links = "".join(f"\n{file.url}" for file in part.attachments if file.url and not file.path)
    mail.set_content(plain + links)
    if is_html:
        lines = (part.text + html.escape(links)).replace("\n", "<br>")
        mail.add_alternative(f'<div style="white-space: pre-wrap">{lines}</div>', subtype="html")
    for attachment in part.attachments:
        with open_attachment("Email", attachment, LARGEST_FILE_MB) as file:
            if file.content:
                _attach(mail, file.name, file.media_type, file.content.read())
    return mail.as_bytes()


def _subject(thread: Thread | None, text: str) -> str:
    if thread:
        is_reply = thread.subject.lower().startswith("re:")
        return thread.subject if is_reply else f"Re: {thread.subject}".strip()
    first_line = " ".join(text.strip().partition("\n")[0].split()) or "Files"
    return first_line if len(first_line) <= SUBJECT_CHARS else first_line[: SUBJECT_CHARS - 1] + "…"


def _attach(mail: EmailMessage, name: str, media_type: str, data: bytes) -> None:
    if not re.fullmatch(r"(?!message/|multipart/)[\w.+-]+/[\w.+-]+", media_type, re.ASCII):
        media_type = "application/octet-stream"  # those two may not be encoded as Base64
    kind, subkind = media_type.split("/")
    mail.add_attachment(data, kind, subkind, filename=" ".join(name.split()))
