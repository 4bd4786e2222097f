"""`trace.list` and `trace.get`."""

from openclaw import Host, OpenClawError
from openclaw.services import RequestError

from .stages import passes, punctuated
from .story import Json, find, recent, said, story, summary

EXCERPT_CHARS = 200


async def listed(host: Host, limit: int) -> Json:
    found = [await summary(host, event) for event in await recent(host, limit)]
    return {"messages": [_row(one) | {"text": said(one)[:EXCERPT_CHARS]} for one in found]}


async def traced(host: Host, name: str) -> Json:
    try:
        received = await find(host, name)
    except OpenClawError as error:
        raise RequestError(str(error)) from None
    one = await story(host, received)
    facts = {key: one[key] for key in ("tools", "sessionKeys")}
    stages = passes(one["steps"])
    for step in (step for stage in stages for step in stage["steps"] if "said" in step):
        step["said"] = punctuated(step["said"])
    return _row(one) | facts | {"text": said(one), "stages": stages}


def _row(one: Json) -> Json:
    chat, sender = one["message"]["chat"], one["message"]["sender"]
    return {key: one[key] for key in ("id", "state", "verdict")} | {
        "ts": one["at"],
        "channel": chat["channel"],
        "chatId": chat["id"],
        "chatType": chat["kind"],
        "senderId": sender["id"],
        "senderName": sender.get("name") or "",
    }
