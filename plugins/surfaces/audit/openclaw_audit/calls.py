"""Puts each tool call's events together into one record."""

import json
from contextlib import aclosing
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from openclaw import Event, Host
from openclaw.kit.times import milliseconds

from .reading import backwards, between, seq_before

Json = dict[str, Any]
STEPS = ("approval.requested", "tool.started", "tool.finished")
OUTCOMES = ("ok", "error", "invalid", "denied", "expired", "waiting", "withdrawn", "unfinished")


@dataclass(frozen=True)
class Filters:
    since: float = 0
    until: float = float("inf")
    agent: str | None = None
    session: str | None = None
    sender: str | None = None
    tool: str | None = None
    outcomes: tuple[str, ...] = OUTCOMES

    def admit(self, event: Event) -> bool:
        """All that can be told without reading the call's other events."""
        sender, channel = event.data["sender"], _place(event)["channel"]
        names = (None, sender["id"], f"{channel}:{sender['id']}", sender.get("role"))
        return (
            self.agent in (None, event.agent)
            and self.session in (None, event.session_key, event.session_id)
            and self.sender in names
            and fnmatchcase(_call(event)["name"], self.tool or "*")
            and not {*self.outcomes}.isdisjoint(_possible(event))
        )


async def find(host: Host, filters: Filters, limit: int) -> list[Json]:
    """The last `limit` calls, oldest first. A call's time is that of its last step."""
    store, seen, found = host.store, set[tuple[str | None, str]](), list[Json]()
    after, until = await seq_before(store, filters.since), await seq_before(store, filters.until)
    async with aclosing(backwards(store, STEPS, after, until)) as events:
        async for event in events:
            if (key := (event.turn_id, _call(event)["id"])) in seen:
                continue
            seen.add(key)
            record = await _record(host, event) if filters.admit(event) else None
            if record and record["outcome"] in filters.outcomes:
                found.append(record)
                if len(found) == limit:
                    break
    return found[::-1]


async def _record(host: Host, last: Event) -> Json | None:
    """None if the call has a later step, which the time filter has left out."""
    data, call, steps = last.data, _call(last), {last.kind: last}
    if _possible(last) != ("ok",) or data.get("approved_by"):
        for kind in (*STEPS, "approval.answered"):
            events = await between(host.store, kind, turn_id=last.turn_id)
            steps |= {event.kind: event for event in events if _call(event)["id"] == call["id"]}
    if any(steps[kind].seq > last.seq for kind in STEPS if kind in steps):
        return None
    asked = steps.get("approval.answered") or steps.get("approval.requested")
    approval = asked.data["approval"] if asked else {}
    outcome = await _outcome(host, last, approval, started="tool.started" in steps)
    return {
        "at": milliseconds(last.at),
        "agent": last.agent,
        "sessionKey": last.session_key,
        "sessionId": last.session_id,
        "turnId": last.turn_id,
        "chat": _place(last),
        "sender": {key: data["sender"].get(key) for key in ("id", "name", "role")},
        "callId": call["id"],
        "tool": call["name"],
        "arguments": call["arguments"],
        "outcome": outcome,
        "decidedBy": [*filter(None, data.get("decided_by", "").split(", "))],
        "reason": await _refusal(host, last) or approval.get("ask", {}).get("reason"),
        "approval": {
            "id": approval["id"],
            "allowed": approval.get("allowed"),
            "by": approval.get("answered_by") or None,
        }
        if approval
        else None,
    }


async def _outcome(host: Host, last: Event, approval: Json, *, started: bool) -> str:
    match _possible(last):
        case ("denied", _):
            return "expired" if approval and approval.get("allowed") is None else "denied"
        case ("error", _):
            return "error" if started else "invalid"
        case ("waiting", _):
            ended = await host.store.events(kind="turn.finished", turn_id=last.turn_id, limit=1)
            return "withdrawn" if ended else "waiting"
        case only:
            return only[0]


def _possible(last: Event) -> tuple[str, ...]:
    if last.kind != "tool.finished":
        return ("unfinished",) if last.kind == "tool.started" else ("waiting", "withdrawn")
    if last.data.get("denied"):
        return ("denied", "expired")
    return ("error", "invalid") if last.data.get("is_error") else ("ok",)


async def _refusal(host: Host, last: Event) -> str | None:
    """A denial's reason is in the result that the model got, which was stored just before."""
    if last.data.get("denied"):
        for event in await host.store.events(after=last.seq - 2, limit=1):
            if event.entry and event.entry.call_id == _call(last)["id"]:
                return event.entry.text.removeprefix("Denied: ")
    return None


def _call(event: Event) -> Json:
    call: Json = event.data.get("approval", event.data)["call"]
    return call


def _place(event: Event) -> Json:
    channel, account, chat, _ = json.loads(event.message_key or "[null, null, null, null]")
    return {"channel": channel, "account": account, "id": chat}
