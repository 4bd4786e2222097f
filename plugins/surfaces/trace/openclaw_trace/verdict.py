"""Says in a sentence what became of a message."""

from collections.abc import Sequence

from openclaw import Event, Host
from openclaw.kit.client import local_gateway

MOST_EVENTS = 10_000
NO_GATEWAY = " No gateway is running; start one with: openclaw gateway"


async def verdict(host: Host, received: Event) -> str:
    admission = received.data["admission"]
    if admission["status"] == "accepted":
        turns = [await _of_turn(host, turn_id) for turn_id in admission["turn_ids"]]
        return "\n".join(dict.fromkeys(turns))
    status, reason = admission["status"], admission["reason"]
    # The innermost wrapper is recorded first, and those around it repeat its words.
    spans = received.data["trace"]
    decided = [s["plugin"] for s in spans if reason and reason[:100] in s.get("said", "")]
    by = f" {'in' if status == 'failed' else 'by'} {decided[0]}" if decided else ""
    return f"Not answered: {status}{by}: {reason}"


async def _of_turn(host: Host, turn_id: str) -> str:
    events = await host.store.events(turn_id=turn_id, limit=MOST_EVENTS)
    ending = next((event for event in events if event.kind == "turn.finished"), None)
    if ending is None:
        return _unfinished(events) + ("" if local_gateway(host.config) else NO_GATEWAY)
    if joined := ending.data.get("joined_to"):
        shared = f"It shared the turn of an earlier message (openclaw trace {joined[:8]})."
        return f"{await _of_turn(host, joined)} {shared}"
    outcome = await host.store.outcome(turn_id)
    assert outcome
    if outcome.status == "aborted":
        return "Not answered: it was stopped by /stop, /new, Ctrl-C or a message that interrupts."
    if outcome.status == "failed":
        causes = [s["said"] for s in ending.data.get("trace", ()) if s["hook"] == "turn"]
        return f"The turn {causes[-1] if causes else f'failed: {outcome.reply.text}'}"
    if not (outcome.reply.text.strip() or outcome.reply.attachments):
        return "Answered with silence: the model said NO_REPLY, or a filter emptied the reply."
    return f"Answered{await _delivery(host, turn_id, events)}"


def _unfinished(events: Sequence[Event]) -> str:
    if not events:
        return "Not started: it is queued behind other turns, or shares one that is running."
    last = events[-1]
    if last.kind == "approval.requested":
        approval = last.data["approval"]
        return f"Waiting for approval {approval['id']}: {approval['ask']['reason']}."
    awaited = (
        f"the tool {last.data['call']['name']}" if last.kind == "tool.started" else "the model"
    )
    return f"Not finished: it is waiting for {awaited}."


async def _delivery(host: Host, turn_id: str, events: Sequence[Event]) -> str:
    for part, error in await host.store.parts("dead"):
        if part.turn_id == turn_id:
            return f", but never delivered: {error.rstrip('.')}. See: openclaw outbox"
    for part, error in await host.store.parts("unsent"):
        if part.turn_id == turn_id:
            cause = error.rstrip(".") or "it waits in the outbox"
            remedy = " It is tried again." if local_gateway(host.config) else NO_GATEWAY
            return f", but not yet delivered: {cause}.{remedy}"
    fates = {e.data["part_id"]: e.kind for e in events if e.kind.startswith("part.")}
    if "part.dead" in fates.values():
        return ", but never delivered, and then discarded from the outbox."
    if fates:
        return " and delivered."
    return ", and not sent to a chat: its caller reads the answer, or session.sendPolicy denies."
