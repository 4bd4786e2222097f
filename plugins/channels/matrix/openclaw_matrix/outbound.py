"""From parts to the `content` of Matrix's events."""

from openclaw import Part
from openclaw.kit.channels import open_attachment

from .api import Homeserver, Json
from .content import AUTOMATED
from .markup import MatrixHtml

# Without `m.mentions`, the words "@room" or anyone's name in the body would notify.
ALWAYS: Json = {"m.mentions": {}, AUTOMATED: True}


def notice(words: str) -> Json:
    return ALWAYS | {"msgtype": "m.notice", "body": words}


def text(part: Part) -> Json:
    is_html = part.markup == MatrixHtml.name and part.plain is not None
    content = notice(part.plain or "" if is_html else part.text)
    if is_html and "<" in part.text.replace("<br>", ""):
        content |= {"format": "org.matrix.custom.html", "formatted_body": part.text}
    return content if part.silent else content | {"msgtype": "m.text"}


def edit(event_id: str, part: Part) -> Json:
    content = text(part)
    return ALWAYS | {
        "msgtype": content["msgtype"],
        "body": f"* {content['body']}",
        "m.new_content": content,
        "m.relates_to": {"rel_type": "m.replace", "event_id": event_id},
    }


async def message(api: Homeserver, part: Part) -> Json:
    """A file is uploaded for it."""
    return (await _file(api, part) if part.attachments else text(part)) | _place(part)


async def _file(api: Homeserver, part: Part) -> Json:
    [attachment], caption = part.attachments, text(part)
    with open_attachment("Matrix", attachment, await api.largest_upload() / 2**20) as file:
        if not file.content:
            words = f"{caption['body']}\n{attachment.url}".strip()
            return notice(words) | {"msgtype": caption["msgtype"]}
        uri = await api.upload(file)
    kind = file.media_type.partition("/")[0]
    content = caption | {
        "msgtype": f"m.{kind}" if kind in ("image", "audio", "video") else "m.file",
        "body": caption["body"] or file.name,
        "filename": file.name,
        "url": uri,
        "info": {"mimetype": file.media_type, "size": file.size},
    }
    return content | ({"org.matrix.msc3245.voice": {}} if attachment.voice else {})


def _place(part: Part) -> Json:
    thread, relation = part.chat.thread, Json()
    if target := part.reply_to or thread:
        relation["m.in_reply_to"] = {"event_id": target}
    if thread:
        relation |= {"rel_type": "m.thread", "event_id": thread}
        relation["is_falling_back"] = not part.reply_to
    return {"m.relates_to": relation} if relation else {}
