"""`send`: a message to a chat, through the outbox and with no model."""

import mimetypes
from collections.abc import Sequence
from functools import partial
from pathlib import PurePosixPath
from urllib.parse import urlsplit

import trio

from openclaw import Attachment, Chat, Host, OpenClawError, Part, Reply
from openclaw.services import Channels, RequestError, RpcCall, RpcMethod

from .methods import FLAG, KEY, NAME, TEXT, WRITE, Json, method, present

THREAD: Json = {"type": ["string", "integer"]}
WAIT_SECONDS = 8.0
POLL_SECONDS = 0.1


def offered(host: Host) -> list[RpcMethod]:
    return [
        method(
            "send",
            WRITE,
            partial(_send, host),
            {"to": KEY, "idempotencyKey": KEY},
            message=TEXT,
            mediaUrl=TEXT,
            mediaUrls={"type": "array", "items": TEXT},
            channel=NAME,
            accountId=NAME,
            threadId=THREAD,
            replyToId=NAME,
            silent=FLAG,
        )
    ]


def address(
    host: Host, channel: str | None, target: str, account: str | None, thread: str | int | None
) -> Chat:
    channels = host.services(Channels)
    if not channels:
        raise RequestError("No channel is configured. Add one with: openclaw channels add")
    try:
        return channels[0].address(
            channel, target, account=account, thread=str(thread) if thread else None
        )
    except OpenClawError as error:
        raise RequestError(str(error)) from error


async def _send(host: Host, call: RpcCall) -> Json:
    params, key = call.params, call.params["idempotencyKey"]
    chat = address(
        host, params.get("channel"), params["to"], params.get("accountId"), params.get("threadId")
    )
    media = dict.fromkeys(filter(None, [params.get("mediaUrl"), *params.get("mediaUrls", ())]))
    reply = Reply(
        text=params.get("message", ""),
        attachments=tuple(_attachment(host, place) for place in media),
        reply_to=params.get("replyToId"),
        silent=params.get("silent", False),
    )
    if not (parts := await host.send(chat, reply, key=f"rpc:{key}:")):
        raise RequestError("There is nothing to send. Give `message` or `mediaUrl`.")
    answer = {"runId": key, "channel": chat.channel}
    with trio.move_on_after(WAIT_SECONDS):
        return answer | present(messageId=await _delivery(host, parts))
    return answer | {"queued": True}


def _attachment(host: Host, place: str) -> Attachment:
    from openclaw.kit.places import Places, real_path

    remote = place.startswith(("http://", "https://"))
    name = PurePosixPath(urlsplit(place).path if remote else place).name
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    if remote:
        return Attachment(name=name, media_type=kind, url=place)
    if not (path := host.config.resolve_path(place.removeprefix("file://"))).is_file():
        raise RequestError(f"There is no file {path}. Give a URL, or a path on the gateway.")
    if Places(host.config).is_secret(real_path(path)):
        raise RequestError(f"{path} holds OpenClaw's own secrets, and is not sent. Name another.")
    return Attachment(name=name, media_type=kind, size=path.stat().st_size, path=path)


async def _delivery(host: Host, parts: Sequence[Part]) -> str | None:
    """Wait until the parts have left the outbox, and give the platform's id for the last."""
    ids = {part.id for part in parts}
    while any(part.id in ids for part, _ in await host.store.parts("unsent")):  # noqa: ASYNC110
        await trio.sleep(POLL_SECONDS)
    for part, error in await host.store.parts("dead"):
        if part.id in ids:
            raise OpenClawError(f"The message was not delivered: {error}")
    sent = await host.store.events(kind="part.sent", newest_first=True, limit=100)
    return next((e.data.get("message_id") for e in sent if e.data.get("part_id") in ids), None)
