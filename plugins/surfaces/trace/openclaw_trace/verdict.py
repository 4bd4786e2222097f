"""Says in a sentence what became of a message."""

from collections.abc import Sequence
from typing import Literal, get_args

from openclaw import Event, Host
from openclaw.kit.client import local_gateway

MOST_EVENTS = 10_000
NO_GATEWAY = " No gateway is running; start one with: openclaw gateway"
State = Literal["failed", "undelivered", "waiting", "stopped", "refused", "answered", "silent"]
"""Of a message's several turns, the one whose state comes first here speaks for all."""
Verdict = tuple[State, str]


async def verdict(host: Host, received: Event) -> Verdict:
    admission = received.data["admission"]
    if admission["status"] == "accepted":
        if received.data.get("pruned"):
            return await _of_pruned(host, received)
        turns = [await _of_turn(host, turn_id) for turn_id in admission["turn_ids"]]
        states = sorted((state for state, _ in turns), key=get_args(State).index)
        return states[0], "\n".join(dict.fromkeys(words for _, words in turns))
    status, reason = admission["status"], admission["reason"]
    # The innermost wrapper is recorded first, and those around it repeat its words.
    spans = received.data["trace"]
    decided = [s["plugin"] for s in spans if reason and reason[:100] in s.get("said", "")]
    by = f" {'in' if status == 'failed' else 'by'} {decided[0]}" if decided else ""
    return "failed" if status == "failed" else "refused", f"Not answered: {status}{by}: {reason}"


async def _of_pruned(host: Host, received: Event) -> Verdict:
    ends = await host.store.events(kind="turn.finished", message_key=received.message_key)
    status = ends[-1].data["status"] if ends else "answered"
    states: dict[str, State] = {"aborted": "stopped", "failed": "failed"}
    state = states.get(status, "answered")
    return state, f"{state.capitalize()}. Its trace is older than traceDays, and was erased."


async def _of_turn(host: Host, turn_id: str) -> Verdict:
    events = await host.store.events(turn_id=turn_id, limit=MOST_EVENTS)
    ending = next((event for event in events if event.kind == "turn.finished"), None)
    if ending is None:
        return "waiting", _unfinished(events) + ("" if local_gateway(host.config) else NO_GATEWAY)
    if joined := ending.data.get("joined_to"):
        shared = f"It shared the turn of an earlier message (openclaw trace {joined[:8]})."
        state, words = await _of_turn(host, joined)
        return state, f"{words} {shared}"
    outcome = await host.store.outcome(turn_id)
    assert outcome
    if outcome.status == "aborted":
        stoppers = "/stop, /new, Ctrl-C or a message that interrupts"
        return "stopped", f"Not answered: it was stopped by {stoppers}."
    if outcome.status == "failed":
        causes = [s["said"] for s in ending.data.get("trace", ()) if s["hook"] == "turn"]
        return "failed", f"The turn {causes[-1] if causes else f'failed: {outcome.reply.text}'}"
    if not (outcome.reply.text.strip() or outcome.reply.attachments):
        cause = "the model said NO_REPLY, or a filter emptied the reply"
        return "silent", f"Answered with silence: {cause}."
    state, delivery = await _delivery(host, turn_id, events)
    return state, f"Answered{delivery}"


def _unfinished(events: Sequence[Event]) -> str:
    if not events:
        return "Not started: it is queued behind other turns, or shares one that is running."
    last = events[-1]
    if last.kind == "approval.requested":
        approval = last.data["approval"]
        return f"Waiting for approval {approval['id']}: {approval['ask']['reason']}."
    return f"Not finished: it is waiting for {_awaited(events)}."


def _awaited(events: Sequence[Event]) -> str:
    asked: dict[str, str] = {}
    running: dict[str, str] = {}
    for event in events:
        if event.entry:
            asked |= {call.id: call.name for call in event.entry.calls}
        elif event.kind == "tool.started":
            running[event.data["call"]["id"]] = event.data["call"]["name"]
        elif event.kind == "tool.finished":
            asked.pop(event.data["call"]["id"], None)
            running.pop(event.data["call"]["id"], None)
    if running:
        return f"the tool {[*running.values()][-1]}"  # one tool may call another
    return f"a guard to judge {next(iter(asked.values()))}" if asked else "the model"


async def _delivery(host: Host, turn_id: str, events: Sequence[Event]) -> Verdict:
    for part, error in await host.store.parts("dead"):
        if part.turn_id == turn_id:
            cause = error.rstrip(".")
            return "undelivered", f", but never delivered: {cause}. See: openclaw outbox"
    for part, error in await host.store.parts("unsent"):
        if part.turn_id == turn_id:
            cause = error.rstrip(".") or "it waits in the outbox"
            remedy = " It is tried again." if local_gateway(host.config) else NO_GATEWAY
            return "waiting", f", but not yet delivered: {cause}.{remedy}"
    fates = {e.data["part_id"]: e.kind for e in events if e.kind.startswith("part.")}
    if "part.dead" in fates.values():
        return "undelivered", ", but never delivered, and then discarded from the outbox."
    if fates:
        return "answered", " and delivered."
    cause = "its caller reads the answer, or session.sendPolicy denies"
    return "answered", f", and not sent to a chat: {cause}."
