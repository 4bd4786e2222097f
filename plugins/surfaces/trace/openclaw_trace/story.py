"""Puts a message's events together: what each plugin said, and how it ended."""

from collections.abc import Sequence
from typing import Any

from openclaw import Event, Host, OpenClawError

SEARCHED, MOST_EVENTS = 5000, 10_000
Json = dict[str, Any]


async def recent(host: Host, limit: int) -> Sequence[Event]:
    return await host.store.events(kind="message.received", newest_first=True, limit=limit)


async def find(host: Host, name: str) -> Event:
    """The latest message; or one by its turn's id, its id on the platform, or a trace's number."""
    if name.startswith("#") and name[1:].isdecimal():
        found = await host.store.events(after=int(name[1:]) - 1, limit=1, kind="message.received")
        if found and found[0].seq == int(name[1:]):
            return found[0]
    for event in await recent(host, 1 if name == "last" else SEARCHED):
        turns = event.data["admission"].get("turn_ids", ())
        if name in ("last", event.data["message"]["id"], str(event.seq)):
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


async def story(host: Host, received: Event) -> Json:
    events = await host.store.events(message_key=received.message_key, limit=MOST_EVENTS)
    return {
        "id": received.seq,
        "at": received.at,
        "message": received.data["message"],
        "verdict": await _verdict(host, received, events),
        "steps": [step for event in events for step in _steps(event)]
        + await _persisted(host, events),
    }


def _steps(event: Event) -> list[Json]:
    """Hook calls as they were recorded, and the store's own facts between them."""
    steps = [span | {"turn": event.turn_id} for span in event.data.get("trace", ())]
    data, fact = event.data, None
    if event.kind == "message.duplicate":
        return [{"hook": "dedupe", "plugin": "store", "said": "a copy came later, and was ignored"}]
    if event.kind == "tool.finished" and data.get("denied"):
        fact = "before_tool", data["decided_by"], f"{data['call']['name']} was denied"
    elif event.kind == "approval.answered":
        answer = "allowed" if data["approval"].get("allowed") else "denied"
        fact = "before_tool", "owner", f"{answer} by {data['approval'].get('answered_by')}"
    return steps + ([dict(zip(("hook", "plugin", "said"), fact, strict=True))] if fact else [])


async def _persisted(host: Host, events: Sequence[Event]) -> list[Json]:
    return [
        {
            "hook": "persist",
            "plugin": plugin,
            "said": "has every event" if seq >= events[-1].seq else "is behind",
        }
        for plugin, seq in (await host.persisted()).items()
    ]


async def _verdict(host: Host, received: Event, events: Sequence[Event]) -> str:
    admission = received.data["admission"]
    if admission["status"] != "accepted":
        spoke = [span["plugin"] for span in received.data["trace"] if "said" in span]
        unallowed = admission["reason"].startswith("no plugin")
        by = (
            f" by {spoke[-1]}"
            if spoke and not unallowed and admission["status"] != "failed"
            else ""
        )
        return f"Not answered: {admission['status']}{by}: {admission['reason']}"
    return " ".join([await _turn_verdict(host, turn, events) for turn in admission["turn_ids"]])


async def _turn_verdict(host: Host, turn_id: str, events: Sequence[Event]) -> str:
    own = [event for event in events if event.turn_id == turn_id]
    ending = next((event for event in own if event.kind == "turn.finished"), None)
    if ending is None:
        if own and own[-1].kind == "approval.requested":
            approval = own[-1].data["approval"]
            return f"Waiting for approval {approval['id']}: {approval['ask']['reason']}"
        if own:
            tool = own[-1].kind == "tool.started" and own[-1].data["call"]["name"]
            return f"Not finished: it is waiting for {tool or 'the model'}, or the gateway is down."
        return "Not started: it is queued behind other turns, or no gateway is running."
    if joined := ending.data.get("joined_to"):
        return f"Answered together with an earlier message. See: openclaw trace {joined[:8]}"
    outcome = await host.store.outcome(turn_id)
    assert outcome
    if outcome.status == "aborted":
        return "Not answered: it was stopped by /stop, /new, Ctrl-C or a message that interrupts."
    if outcome.status == "failed":
        causes = [s["said"] for s in ending.data.get("trace", ()) if s["hook"] == "turn"]
        return f"The turn {causes[-1] if causes else f'failed: {outcome.reply.text}'}"
    if not (outcome.reply.text.strip() or outcome.reply.attachments):
        return "Answered with silence: the model said NO_REPLY, or a filter emptied the reply."
    return f"Answered{await _delivery(host, turn_id, own)}"


async def _delivery(host: Host, turn_id: str, events: Sequence[Event]) -> str:
    for state, meaning in (("dead", "but given up"), ("unsent", "but not yet delivered")):
        for part, error in await host.store.parts("dead" if state == "dead" else "unsent"):
            if part.turn_id == turn_id:
                return f", {meaning}: {error or 'it was not tried yet'} (see: openclaw outbox)"
    if any(event.kind == "part.sent" for event in events):
        return " and delivered."
    return ", and not sent to a chat: its caller reads the answer, or session.sendPolicy denies."
