"""Puts a message's events together: what each plugin said at each stage."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from openclaw import Event, Host, OpenClawError
from openclaw.kit.times import milliseconds

from .verdict import MOST_EVENTS, verdict

SEARCHED = (50, 5000)
"""A few first, since a client asks again and again about a turn that is running."""
Json = dict[str, Any]


async def recent(host: Host, limit: int) -> Sequence[Event]:
    return await host.store.events(kind="message.received", newest_first=True, limit=limit)


async def find(host: Host, name: str) -> Event:
    """The latest message; or one by its id in the list, its turn's id or its platform's id."""
    if listed := re.fullmatch(r"m(\d{1,15})", name):
        seq = int(listed[1])
        for event in await host.store.events(after=seq - 1, limit=1, kind="message.received"):
            if event.seq == seq:
                return event
    for limit in [1] if name == "last" else SEARCHED:
        for event in await recent(host, limit):
            turns = event.data["admission"].get("turn_ids", ())
            if name in ("last", event.data["message"]["id"]):
                return event
            if len(name) >= 6 and any(turn.startswith(name) for turn in turns):
                return event
    if name == "last":
        raise OpenClawError(
            "No message has come in. If you sent one, see: openclaw channels status"
        )
    raise OpenClawError(
        f'No recent message or turn has the id "{name}". See: openclaw trace --list'
    )


async def summary(host: Host, received: Event) -> Json:
    state, words = await verdict(host, received)
    message = host.config.masked(received.data["message"], ())
    if sent_at := message.get("sent_at"):
        message = message | {"sent_at": milliseconds(sent_at)}
    return {
        "id": f"m{received.seq}",
        "at": milliseconds(received.at),
        "message": message,
        "state": state,
        "verdict": host.config.redact(words),
    }


def said(found: Json) -> str:
    message = found["message"]
    files = [f"[{file.get('name') or 'file'}]" for file in message.get("attachments", ())]
    return " ".join(filter(None, [message.get("text"), message.get("reaction"), *files]))


async def story(host: Host, received: Event) -> Json:
    later = await host.store.events(
        after=received.seq, message_key=received.message_key, limit=MOST_EVENTS
    )
    # A bot that replaced another uses the same ids for other messages.
    events = [received, *takewhile(lambda event: event.kind != "message.received", later)]
    steps = [step for event in events for step in _steps(event)]
    facts = {"steps": steps + await _persisted(host, events), "tools": _tools(events)}
    sessions = dict.fromkeys(event.session_key for event in events if event.session_key)
    return await summary(host, received) | facts | {"sessionKeys": list(sessions)}


def _steps(event: Event) -> list[Json]:
    """Hook calls, as they were recorded."""
    if event.kind == "message.duplicate":
        return [{"hook": "dedupe", "plugin": "store", "said": "a copy came later, and was ignored"}]
    return [span | {"turn": event.turn_id} for span in event.data.get("trace", ())]


def _tools(events: Sequence[Event]) -> list[Json]:
    """The calls that ended, in order."""
    tools = []
    for data in (event.data for event in events if event.kind == "tool.finished"):
        fate = "failed" if data.get("is_error") else "ran"
        if data.get("denied"):
            fate = f"denied by {data['decided_by']}"
        elif data.get("approved_by"):
            fate += f", approved by {data['approved_by']}"
        tools.append({"name": data["call"]["name"], "fate": fate})
    return tools


async def _persisted(host: Host, events: Sequence[Event]) -> list[Json]:
    return [
        {
            "hook": "persist",
            "plugin": plugin,
            "said": "has every event" if seq >= events[-1].seq else "is behind",
        }
        for plugin, seq in (await host.persisted()).items()
    ]
