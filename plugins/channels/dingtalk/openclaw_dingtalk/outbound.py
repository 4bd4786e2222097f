"""Sends and recalls messages: by a chat's session webhook while that lasts, else by the API."""

import json
from pathlib import PurePath

from openclaw import Attachment, Chat, ConfigError, DeliveryError, Part, Receipt
from openclaw.kit.channels import open_attachment

from . import formats, sessions
from .api import NO_PERMISSION, THROTTLED_SECONDS, Api, Json, Refusal
from .formats import Outgoing

PICTURES = ("image/jpeg", "image/png", "image/gif", "image/bmp")
FILE_MB = 20


async def send(api: Api, part: Part) -> Receipt:
    messages = [await _upload(api, file) for file in part.attachments]
    if part.text or part.buttons:
        messages.append(await formats.of_words(api.account, part))
    ids = [await _deliver(api, part.chat, message) for message in messages]
    return Receipt(message_id=ids[-1] if ids else None)


async def recall(api: Api, chat: Chat, key: str) -> None:
    path = "otoMessages/batchRecall" if chat.kind == "direct" else "groupMessages/recall"
    body: Json = {"robotCode": api.robot_code, "processQueryKeys": [key]}
    if chat.kind != "direct":
        body["openConversationId"] = chat.id
    if failed := (await api.call("POST", f"robot/{path}", json=body)).get("failedResult"):
        raise DeliveryError(f"DingTalk did not recall it: {failed.get(key)}.", kind="rejected")


async def _deliver(api: Api, chat: Chat, message: Outgoing) -> str | None:
    """The message's id. A webhook gives none."""
    if message.for_webhook and await _by_webhook(api, chat, message.for_webhook):
        return None
    try:
        return await _by_api(api, chat, message)
    except Refusal as refusal:
        if refusal.code == NO_PERMISSION and message.for_webhook:  # the next session can carry it
            raise ConfigError(str(refusal)) from None
        raise


async def _by_webhook(api: Api, chat: Chat, body: Json) -> bool:
    if not ((url := await sessions.webhook(api.account, chat)) and api.is_own(url)):
        return False
    try:
        await api.post_to_webhook(url, body)
    except Refusal as refusal:  # the session may have ended early
        if refusal.kind == "retry":
            raise
        return False
    return True


async def _by_api(api: Api, chat: Chat, message: Outgoing) -> str | None:
    body: Json = {
        "robotCode": api.robot_code,
        "msgKey": message.template,
        "msgParam": json.dumps(message.parameters, ensure_ascii=False),
    }
    if chat.kind == "direct":
        path, body["userIds"] = "robot/oToMessages/batchSend", [chat.id]
    else:
        path, body["openConversationId"] = "robot/groupMessages/send", chat.id
    answer = await api.call("POST", path, json=body)
    if answer.get("flowControlledStaffIdList"):
        cause = "DingTalk holds back messages to that person for now."
        raise DeliveryError(cause, kind="retry", retry_after=THROTTLED_SECONDS)
    if answer.get("invalidStaffIdList") or answer.get("filteredStaffIdList"):
        raise DeliveryError(
            f"DingTalk lets the robot reach no user {chat.id}. Check the user id, and that they "
            "are in your organisation and among those who can see the app.",
            kind="rejected",
        )
    return answer.get("processQueryKey")


async def _upload(api: Api, attachment: Attachment) -> Outgoing:
    with open_attachment("DingTalk", attachment, FILE_MB) as file:
        if not file.content:
            return formats.text(attachment.url or "")
        if file.media_type in PICTURES:
            return Outgoing("sampleImageMsg", {"photoURL": await api.upload("image", file)})
        about = {"fileName": file.name, "fileType": PurePath(file.name).suffix[1:] or "file"}
        return Outgoing("sampleFile", about | {"mediaId": await api.upload("file", file)})
