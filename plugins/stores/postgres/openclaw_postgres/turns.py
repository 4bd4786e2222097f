"""What a turn commits under its lease, and the approvals that it waits for."""

from collections.abc import Sequence

from openclaw import Approval, Entry, LeaseLost, Outcome, Part
from openclaw.kit import storing
from openclaw.kit.storing import to_json
from openclaw.services import CallRecord, Lease

from . import jobs, sessions
from .database import operation
from .outbox import Outbox
from .server import Row
from .transaction import Transaction

JOIN = (
    "UPDATE jobs SET state = 'joined', joined_to = %(id)s"
    " WHERE id = %(other)s AND state = 'waiting' RETURNING id"
)


class Turns(Outbox):
    @operation
    def append(
        self,
        db: Transaction,
        lease: Lease,
        entries: Sequence[Entry] = (),
        call: CallRecord | None = None,
        joined: Sequence[str] = (),
    ) -> Sequence[Entry]:
        job = _held(db, lease)
        if not all(db.rows(JOIN, id=job["id"], other=other) for other in joined):
            return []  # it was stopped meanwhile
        stored = _add(db, lease, job, entries)
        if entries or (call and call.result):  # a call that only starts may be what crashes
            db.rows(
                "UPDATE jobs SET (begun, crashes, usage) = (%(begun)s, 0, %(usage)s)"
                " WHERE id = %(id)s",
                begun=job["begun"] or bool(entries), usage=job["usage"], id=job["id"],
            )  # fmt: skip
        if call:
            _journal(db, job["id"], call)
            db.tell(f"tool.{call.state}", storing.call_facts(lease, call), job)
        return stored

    @operation
    def park(self, db: Transaction, lease: Lease, call: CallRecord, trace: Sequence[Row]) -> None:
        assert call.approval
        job = _held(db, lease)
        _journal(db, job["id"], call)
        db.rows(
            "UPDATE jobs SET state = 'parked', due_at = CASE WHEN stopped THEN 0 ELSE %(due)s END"
            " WHERE id = %(id)s",
            due=call.approval.expires_at, id=job["id"],
        )  # fmt: skip
        db.tell("approval.requested", storing.request_facts(lease, call, trace), job)
        db.wake_others()

    @operation
    def finish(
        self,
        db: Transaction,
        lease: Lease,
        outcome: Outcome,
        entries: Sequence[Entry],
        parts: Sequence[Part],
        trace: Sequence[Row],
    ) -> Outcome:
        job = _held(db, lease)
        _add(db, lease, job, entries)
        self.add_parts(db, parts, job["message_key"], job)
        return jobs.end(db, job, outcome, trace)

    @operation
    def approvals(self, db: Transaction) -> Sequence[Approval]:
        asked = db.rows("SELECT body FROM calls WHERE approval_id IS NOT NULL")
        return storing.open_approvals(asked, db.now)

    @operation
    def answer(
        self, db: Transaction, approval_id: str, *, allowed: bool, by: str
    ) -> Approval | None:
        asked = "FROM calls JOIN jobs ON id = job_id WHERE approval_id = %(id)s"
        db.lock(*(r["session_key"] for r in db.rows(f"SELECT session_key {asked}", id=approval_id)))
        row = db.row(f"SELECT job_id, calls.body {asked}", id=approval_id)
        if not (row and (record := storing.answered_call(row, db.now, allowed=allowed, by=by))):
            return None
        due = "UPDATE jobs SET due_at = %(now)s WHERE id = %(id)s RETURNING *"
        _journal(db, row["job_id"], record)
        db.tell("approval.answered", {"approval": record.approval}, db.row(due, id=row["job_id"]))
        db.wake_others()
        return record.approval


def _held(db: Transaction, lease: Lease) -> Row:
    """The fence: a job that was claimed again has another token."""
    db.lock(lease.job.route.session_key)
    held = "SELECT * FROM jobs WHERE id = %(id)s AND token = %(token)s AND state = 'running'"
    if job := db.row(held, id=lease.job.id, token=lease.token):
        return job
    raise LeaseLost("Another process has taken this turn over.")


def _add(db: Transaction, lease: Lease, job: Row, entries: Sequence[Entry]) -> list[Entry]:
    if not (entries and (session := sessions.by_id(db, job["session_id"]))):
        return []
    sessions.save(
        db, storing.grown_session(session, entries, db.now, lease.job, begins=not job["begun"])
    )
    job["usage"] = storing.added_usage(job, entries)
    return sessions.add_entries(db, session, entries, job)


def _journal(db: Transaction, job_id: str, record: CallRecord) -> None:
    db.rows(
        "INSERT INTO calls VALUES (%(job)s, %(call)s, %(approval)s, %(body)s)"
        " ON CONFLICT (job_id, call_id)"
        " DO UPDATE SET approval_id = excluded.approval_id, body = excluded.body",
        job=job_id, call=record.call.id, approval=record.approval and record.approval.id,
        body=to_json(record),
    )  # fmt: skip
