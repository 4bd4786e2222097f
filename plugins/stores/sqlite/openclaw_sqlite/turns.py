"""What a turn commits under its lease, and the approvals that it waits for."""

from collections.abc import Sequence
from typing import Any

from openclaw import Approval, Entry, LeaseLost, Outcome, Part
from openclaw.kit import storing
from openclaw.kit.storing import to_json
from openclaw.services import CallRecord, Lease

from .database import Row, reads, writes
from .jobs import Jobs


class Turns(Jobs):
    @writes
    def append(
        self,
        lease: Lease,
        entries: Sequence[Entry] = (),
        call: CallRecord | None = None,
        joined: Sequence[str] = (),
    ) -> Sequence[Entry]:
        job = self._held(lease)
        for other in joined:
            taken = (
                "UPDATE jobs SET state = 'joined', joined_to = ? WHERE id = ? AND state = 'waiting'"
            )
            if not self.run(taken, job["id"], other):
                return []  # it was stopped meanwhile
        stored = self._add(lease, job, entries)
        if entries or (call and call.result):  # a call that only starts may be what crashes
            self.run(
                "UPDATE jobs SET begun = begun OR ?, crashes = 0, usage = ? WHERE id = ?",
                bool(entries), job["usage"], job["id"],
            )  # fmt: skip
        if call:
            self._journal(job, call)
            self.record_event(f"tool.{call.state}", storing.call_facts(lease, call), job)
        return stored

    @writes
    def park(self, lease: Lease, call: CallRecord, trace: Sequence[dict[str, Any]]) -> None:
        job = self._held(lease)
        assert call.approval
        self._journal(job, call)
        due = 0 if job["stopped"] else call.approval.expires_at
        self.run("UPDATE jobs SET state = 'parked', due_at = ? WHERE id = ?", due, job["id"])
        self.record_event("approval.requested", storing.request_facts(lease, call, trace), job)

    @writes
    def finish(
        self,
        lease: Lease,
        outcome: Outcome,
        entries: Sequence[Entry],
        parts: Sequence[Part],
        trace: Sequence[dict[str, Any]],
    ) -> Outcome:
        job = self._held(lease)
        self._add(lease, job, entries)
        self.add_parts(parts, job["message_key"], job)
        return self.end_job(job, outcome, trace)

    @reads
    def approvals(self) -> Sequence[Approval]:
        rows = self.rows("SELECT body FROM calls WHERE approval_id IS NOT NULL")
        return storing.open_approvals(rows, self.now())

    @writes
    def answer(self, approval_id: str, *, allowed: bool, by: str) -> Approval | None:
        row = self.row("SELECT job_id, body FROM calls WHERE approval_id = ?", approval_id)
        if not (row and (record := storing.answered_call(row, self.now(), allowed=allowed, by=by))):
            return None
        [job] = self.rows(
            "UPDATE jobs SET due_at = ? WHERE id = ? RETURNING *", self.now(), row["job_id"]
        )
        self._journal(job, record)
        self.record_event("approval.answered", {"approval": record.approval}, job)
        return record.approval

    def _add(self, lease: Lease, job: Row, entries: Sequence[Entry]) -> list[Entry]:
        if not (entries and (session := self.session_by_id(job["session_id"]))):
            return []
        begins = not job["begun"]
        self.save_session(
            storing.grown_session(session, entries, self.now(), lease.job, begins=begins)
        )
        job["usage"] = storing.added_usage(job, entries)
        return self.add_entries(session, entries, job)

    def _held(self, lease: Lease) -> Row:
        held = "SELECT * FROM jobs WHERE id = ? AND token = ? AND state = 'running'"
        if job := self.row(held, lease.job.id, lease.token):
            return job
        raise LeaseLost("Another process has taken this turn over.")

    def _journal(self, job: Row, record: CallRecord) -> None:
        self.run(
            "INSERT INTO calls VALUES (?1, ?2, ?3, ?4) ON CONFLICT (job_id, call_id)"
            " DO UPDATE SET approval_id = ?3, body = ?4",
            job["id"], record.call.id, record.approval and record.approval.id, to_json(record),
        )  # fmt: skip
