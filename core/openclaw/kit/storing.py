"""The rules of `Store` that need no database, for stores that keep JSON bodies in rows.

Rows are dictionaries, with the columns of the `sqlite` plugin's tables.
"""

import heapq
import json
import re
import uuid
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, from_json, to_jsonable_python
from pydantic_core import to_json as _dump

from openclaw.errors import OpenClawError, UnknownTurn
from openclaw.services import CallRecord, Job, Lease
from openclaw.values import (
    Admission,
    Approval,
    Entry,
    Event,
    Json,
    Message,
    Outcome,
    Part,
    Reply,
    Session,
    Usage,
)

__all__ = [
    "BACKLOG_STATES", "LONGEST_DEBOUNCE", "PRUNED_AT_ONCE", "PRUNING_MARKS", "Shares",
    "aborted_outcome", "added_usage", "answered_call", "attempted_part", "busy_error", "call_facts",
    "configured_session", "duplicate_of", "ending_facts", "event_in", "grown_session", "is_stale",
    "job_columns", "joining_jobs", "new_session", "next_lease", "numbered_entries",
    "open_approvals", "outcome_in", "part_columns", "part_event", "part_to_send", "pruned_data",
    "request_facts", "sender_key", "session_columns", "sharing_a_turn", "storable_text",
    "taken_error", "to_json", "voice_of", "with_usage",
]  # fmt: skip

BACKLOG_STATES = ("waiting", "running", "parked", "unsent", "dead")
EVENT_COLUMNS = Event.model_fields.keys() - {"data", "entry"}
LONGEST_DEBOUNCE = 10
"""In delays: someone who never pauses is still answered."""


def to_json(value: Any) -> str:
    is_model = isinstance(value, BaseModel)
    try:
        return value.model_dump_json(exclude_none=True) if is_model else _dump(value).decode()
    except (PydanticSerializationError, UnicodeError):  # half an emoji
        value = value.model_dump(exclude_none=True) if is_model else value
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=to_jsonable_python)
    return storable_text(text)


def storable_text(text: str) -> str:
    """UTF-8 cannot hold half an emoji, which platforms do send. It becomes U+FFFD."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def event_in(row: Json) -> Event:
    """Of a row of `events`, joined with its entry's `body`."""
    facts = {name: row[name] for name in EVENT_COLUMNS}
    entry = row["body"] and Entry.model_validate_json(row["body"])
    return Event.model_validate(facts | {"data": from_json(row["data"]), "entry": entry})


# Jobs


def duplicate_of(first: Admission) -> Admission:
    return Admission(status="duplicate", reason="it was seen before", turn_ids=first.turn_ids)


def sender_key(message: Message) -> str:
    """Who sent it, in whichever chat. Every `voice` of theirs begins with this line."""
    chat, sender = message.chat, message.sender
    kind = "automatic" if message.automatic else sender.role
    return to_json([kind, chat.channel, chat.account, sender.id]) + "\n"


def voice_of(job: Job) -> str:
    """Jobs with the same one may be held back together. A command has one to itself."""
    return sender_key(job.message) + (job.id if job.route.command else to_json(_speaker(job)))


def _speaker(job: Job) -> tuple[str | None, ...]:
    """A turn has one sender's rights and one place."""
    chat, sender = job.message.chat, job.message.sender
    return chat.key, chat.thread, sender.id, sender.role


class Shares:
    """Shares a worker's slots among senders, so that one with many sessions cannot take all."""

    def __init__(self) -> None:
        self._served: dict[str, float] = {}
        """When each sender who has more jobs waiting last got a slot."""

    def choose(self, due: Iterable[Json], running: Iterable[Json], free: int) -> list[Json]:
        """Of the `due` jobs, which come oldest first, those that get the `free` slots."""
        lines: dict[str, deque[Json]] = defaultdict(deque)
        for job in due:
            lines[_source_in(job)].append(job)
        held, chosen = Counter(map(_source_in, running)), list[Json]()

        def rank(sender: str) -> tuple[int, float, bool, int]:
            job, served = lines[sender][0], self._served.get(sender)
            return held[sender], max(job["due_at"], served or 0), bool(served), job["seq"]

        ranked = sorted((rank(sender), sender) for sender in lines)
        while ranked and len(chosen) < free:
            _, sender = heapq.heappop(ranked)
            if sender.startswith('["guest"') and held[sender] >= free - len(chosen):
                continue
            chosen.append(lines[sender].popleft())
            held[sender] += 1
            if lines[sender]:
                heapq.heappush(ranked, (rank(sender), sender))
        return chosen

    def note(self, due: Iterable[Json], leased: Iterable[Json], now: float) -> None:
        served = self._served | dict.fromkeys(map(_source_in, leased), now)
        self._served = {sender: served[sender] for sender in served.keys() & map(_source_in, due)}


def _source_in(job: Json) -> str:
    return str(job["voice"]).partition("\n")[0]


def job_columns(job: Job, now: float) -> Json:
    route = job.route
    return {
        "id": job.id,
        "agent": route.agent,
        "session_key": route.session_key,
        "immediate": route.queue == "immediate" and route.command is not None,
        "voice": voice_of(job),
        "state": "waiting",
        "created_at": now,
        "due_at": now + route.delay,
        "body": to_json(job),
    }


def sharing_a_turn(job: Job) -> Job:
    queue = "steer" if job.route.queue == "steer" else "collect"
    return job.model_copy(update={"route": job.route.model_copy(update={"queue": queue})})


def joining_jobs(running: Job, line: Iterable[str]) -> list[Job]:
    """Of the bodies of the waiting jobs, the first that may join it."""
    jobs = []
    for job in map(Job.model_validate_json, line):
        if job.route.command or job.route.queue not in ("steer", "collect"):
            break
        if _speaker(job) != _speaker(running):
            break
        jobs.append(job)
    return jobs


def next_lease(row: Json, job: Job, session: Session, calls: Iterable[Json]) -> Lease:
    records = (CallRecord.model_validate_json(call["body"]) for call in calls)
    return Lease(
        job=job,
        token=row["token"] + 1,
        session=session,
        stopped=row["stopped"],
        begun=row["begun"],
        crashes=row["crashes"] + (row["state"] == "running"),
        calls={record.call.id: record for record in records},
    )


def added_usage(job: Json, entries: Sequence[Entry]) -> str:
    return to_json(Usage.model_validate_json(job["usage"]) + _usage_of(entries))


def with_usage(outcome: Outcome, job: Json) -> Outcome:
    return outcome.model_copy(update={"usage": Usage.model_validate_json(job["usage"])})


def aborted_outcome(job: Json) -> Outcome:
    where = {"session_key": job["session_key"], "session_id": job["session_id"] or ""}
    return Outcome(status="aborted", reply=Reply(), stop_reason="aborted", **where)


def ending_facts(job: Json, outcome: Outcome, trace: Sequence[Json]) -> Json:
    """The data of `turn.finished`."""
    joined_to = job["joined_to"]
    own = {"joined_to": joined_to} if joined_to else {"trace": trace, "usage": outcome.usage}
    return {"status": outcome.status, "model": outcome.model, **own}


def outcome_in(job: Json | None, turn_id: str) -> Outcome | None:
    if job is None:
        raise UnknownTurn(f'There is no turn "{turn_id}". Its session may have been deleted.')
    return Outcome.model_validate_json(job["outcome"]) if job["outcome"] else None


# Tool calls


def call_facts(lease: Lease, record: CallRecord) -> Json:
    """The data of `tool.started` and `tool.finished`."""
    approval, result = record.approval, record.result
    facts: Json = {
        "call": record.call,
        "decided_by": record.decided_by,
        "sender": lease.job.message.sender,
        "approved_by": approval.answered_by if approval and approval.allowed else None,
    }
    if result:
        facts |= {"is_error": result.is_error, "denied": bool(result.details.get("denied"))}
    return facts


def request_facts(lease: Lease, record: CallRecord, trace: Sequence[Json]) -> Json:
    """The data of `approval.requested`."""
    said = lease.job.message
    return {"approval": record.approval, "chat": said.chat, "sender": said.sender, "trace": trace}


def open_approvals(calls: Iterable[Json], now: float) -> list[Approval]:
    asked = (CallRecord.model_validate_json(call["body"]).approval for call in calls)
    still = (a for a in asked if a and a.allowed is None and now < a.expires_at)
    return sorted(still, key=lambda approval: approval.expires_at)


def answered_call(call: Json, now: float, *, allowed: bool, by: str) -> CallRecord | None:
    for approval in open_approvals([call], now):
        approval = approval.model_copy(update={"allowed": allowed, "answered_by": by})
        record = CallRecord.model_validate_json(call["body"])
        return record.model_copy(update={"approval": approval})
    return None


# Sessions


def new_session(key: str, agent: str, now: float, **kept: Any) -> Session:
    id = str(uuid.uuid4())
    return Session(key=key, id=id, agent=agent, created_at=now, updated_at=now, **kept)


def session_columns(session: Session) -> Json:
    return {"agent": session.agent, "session_key": session.key, "session_id": session.id}


def is_stale(session: Session, job: Job) -> bool:
    return bool(session.entries) and session.updated_at < (job.route.reset_before or 0)


def configured_session(session: Session, settings: Json) -> Session:
    merged = {k: v for k, v in (session.settings | settings).items() if v is not None}
    return session.model_copy(update={"settings": merged})


def numbered_entries(session: Session, entries: Sequence[Entry]) -> Iterator[tuple[int, str]]:
    """The number and body of each, once appended."""
    for number, entry in enumerate(entries, session.entries + 1):
        yield number, to_json(entry.model_copy(update={"number": number}))


def grown_session(
    session: Session, entries: Sequence[Entry], now: float, job: Job | None, *, begins: bool = False
) -> Session:
    """The session once a job, or none, has appended these."""
    changes: Json = {"entries": session.entries + len(entries)}
    automatic = job and job.message.automatic
    if session.background or not automatic:
        changes["updated_at"] = now
    if job:
        changes["usage"] = session.usage + _usage_of(entries)
    if job and begins and not automatic:
        changes["chat"] = job.message.chat
    return session.model_copy(update=changes)


def taken_error(key: str) -> OpenClawError:
    return OpenClawError(f'There is already a session "{key}". Choose another name.')


def busy_error(key: str) -> OpenClawError:
    return OpenClawError(f'Session "{key}" is busy. Stop its turn first, or wait for it.')


def _usage_of(entries: Sequence[Entry]) -> Usage:
    return sum((entry.usage for entry in entries if entry.usage), Usage())


# Parts


def part_columns(part: Part, job: Json | None) -> Json:
    return {
        "id": part.id,
        "channel": part.chat.channel,
        "chat_key": part.chat.key,
        "session_key": job["session_key"] if job else None,
        "state": "unsent",
        "created_at": part.created_at,
        "body": to_json(part.model_copy(update={"turn_id": job["id"]}) if job else part),
    }


def attempted_part(part: Part) -> Part:
    return part.model_copy(update={"attempts": part.attempts + 1})


def part_to_send(row: Json) -> Part:
    part = Part.model_validate_json(row["body"])
    if row["state"] == "sending":  # by a worker that died
        return attempted_part(part).model_copy(update={"possible_repeat": True})
    return part


def part_event(state: str, part: Part, data: Json, row: Json) -> Json:
    """The columns of the event for an attempt that ended in that state."""
    return {
        "kind": f"part.{state.replace('retry', 'failed')}",
        "data": data | {"part_id": part.id, "chat": part.chat},
        "message_key": row["message_key"],
        "session_key": row["session_key"],
        "turn_id": part.turn_id or None,
    }


# Pruning

PRUNED_AT_ONCE = 200
PRUNING_MARKS = "core.pruned"
"""Records: for `refused` and `traces`, the `seq` of the last event that was looked at."""


def pruned_data(what: str, event: Json) -> str | None:
    """What is left of an event's data, or None. `in_history` is whether its message has entries."""
    kind, text = event["kind"], str(event["data"])
    if kind not in ("message.received", "turn.finished"):
        lasting = kind in ("entry.appended", "session.reset", "session.deleted")
        return text if lasting or what == "refused" else None
    data = json.loads(text)
    if what == "refused":
        if data.get("admission", {}).get("status") not in ("denied", "dropped", "duplicate"):
            return text
        data["message"] = {name: data["message"][name] for name in ("id", "chat", "sender")}
    elif not event["in_history"]:
        return None
    return to_json(data | {"trace": [], "pruned": True})
