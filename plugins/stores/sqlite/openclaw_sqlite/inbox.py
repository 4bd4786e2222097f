"""Messages, and the queue of jobs that they become."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import Any

from openclaw import Admission, Message, Outcome, Part
from openclaw.kit import storing
from openclaw.kit.storing import to_json
from openclaw.services import Job, Lease

from .database import Row, erases, firsts, reads, writes
from .jobs import OPEN, Jobs
from .outbox import OPEN as UNSENT

HEADS = "SELECT seq, id, session_key, due_at, worker, voice FROM jobs WHERE seq IN"
QUEUED = f"{HEADS} ({firsts('jobs', 'session_key', OPEN, 'immediate = 0')}) ORDER BY due_at, seq"
# A parked command steps aside, or it would hold up the /approve that it waits for.
COMMAND = f"FROM jobs WHERE immediate = 1 AND {OPEN}"
COMMANDS = f"""{HEADS} (
    SELECT min(seq) {COMMAND} AND state != 'parked' GROUP BY session_key
    UNION ALL SELECT seq {COMMAND} AND state = 'parked' AND due_at <= ?
) ORDER BY due_at, seq"""
THEIRS = "voice >= ?1 AND voice < ?1 || char(127)"
OWED = f"""SELECT (SELECT count(*) FROM jobs WHERE {OPEN} AND {THEIRS}) AS jobs, (
    SELECT count(DISTINCT message_key) FROM parts WHERE {UNSENT} AND chat_key = ?2 AND EXISTS (
        SELECT 1 FROM jobs WHERE state = 'done' AND {THEIRS}
        AND session_key = parts.session_key AND message_key = parts.message_key
    )
) AS replies"""


class Inbox(Jobs):
    @reads
    def seen(self, message: Message) -> Admission | None:
        return self._seen(message.key)

    @writes
    def accept(
        self,
        message: Message,
        admission: Admission,
        jobs: Sequence[Job],
        parts: Sequence[Part],
        trace: Sequence[dict[str, Any]],
    ) -> Admission:
        if first := self._seen(message.key):
            self.record_event("message.duplicate", {"trace": trace}, message_key=message.key)
            return storing.duplicate_of(first)
        self.insert(
            "messages", key=message.key, received_at=self.now(), admission=to_json(admission)
        )
        data = {"message": message, "admission": admission, "trace": trace}
        self.record_event("message.received", data, message_key=message.key)
        for job in jobs:
            self._add_job(job, message.key)
        self.add_parts(parts, message.key)
        return admission

    @erases
    def forget(self, channel: str, account: str) -> None:
        self.run("DELETE FROM messages WHERE key ->> 0 = ? AND key ->> 1 = ?", channel, account)

    async def join(self, channels: Collection[str] | None) -> None:
        self.channels = channels

    @writes
    def claim(self, limit: int, busy: Collection[str]) -> Sequence[Lease]:
        commands = self.rows(COMMANDS, now := self.now())
        queued = self.rows(QUEUED) if limit > 0 else []
        last_command = {head["session_key"]: head["seq"] for head in commands}
        busy, is_alive = set(busy), cache(self.presence.is_another_alive)

        def is_due(head: Row) -> bool:
            ready = head["due_at"] <= now and head["id"] not in busy
            return ready and self._may_run(head, is_alive)

        due = [
            head
            for head in queued
            if last_command.get(head["session_key"], head["seq"]) >= head["seq"] and is_due(head)
        ]
        if chosen := self.shares.choose(due, (job for job in queued if job["id"] in busy), limit):
            self.shares.note(due, chosen, now)
        return [self._lease(head["id"]) for head in [*filter(is_due, commands), *chosen]]

    @reads
    def renew(self) -> Collection[str]:
        self.presence.renew()
        stopped = (
            f"SELECT id FROM jobs WHERE {OPEN} AND state = 'running' AND stopped AND worker = ?"
        )
        return [row["id"] for row in self.rows(stopped, self.presence.id)]

    @reads
    def waiting(self, lease: Lease) -> Sequence[Job]:
        line = self.rows(
            f"SELECT body FROM jobs WHERE session_key = ? AND immediate = 0 AND {OPEN}"
            " AND state = 'waiting' ORDER BY seq LIMIT 100",
            lease.job.route.session_key,
        )
        return storing.joining_jobs(lease.job, (row["body"] for row in line))

    @reads
    def outcome(self, turn_id: str) -> Outcome | None:
        row = self.row("SELECT outcome FROM jobs WHERE id = ?", turn_id)
        return storing.outcome_in(row, turn_id)

    @writes
    def stop(
        self, session_key: str, *, before: str | None = None, only: str | None = None
    ) -> Sequence[str]:
        return self.stop_jobs(session_key, before, only)

    @reads
    def backlog(self, session_key: str | None = None) -> dict[str, int]:
        counts = dict.fromkeys(storing.BACKLOG_STATES, 0)
        own, values = ("", []) if session_key is None else ("AND session_key = ?", [session_key])
        for table, state, condition in [
            ("jobs", "state", f"{OPEN} AND state != 'joined'"),
            ("parts", "'unsent'", UNSENT),
            ("parts", "'dead'", "state = 'dead'"),
        ]:
            counted = f"SELECT {state} AS name, count(*) AS n FROM {table} WHERE {condition}"
            rows = self.rows(f"{counted} {own} GROUP BY 1", *values)
            counts |= {row["name"]: row["n"] for row in rows}
        return counts

    @reads
    def owed(self, message: Message) -> tuple[int, int]:
        [row] = self.rows(OWED, storing.sender_key(message), message.chat.key)
        return row["jobs"], row["replies"]

    def _seen(self, key: str) -> Admission | None:
        row = self.row("SELECT admission FROM messages WHERE key = ?", key)
        return Admission.model_validate_json(row["admission"]) if row else None

    def _add_job(self, job: Job, message_key: str) -> None:
        if job.route.queue == "interrupt":
            self.stop_jobs(job.route.session_key, None, None)
        elif job.route.delay and self._holds_back_the_last(job):
            job = storing.sharing_a_turn(job)
        columns = storing.job_columns(job, self.now())
        self.insert("jobs", message_key=message_key, worker=self.presence.id, **columns)

    def _holds_back_the_last(self, job: Job) -> bool:
        lane = f"FROM jobs WHERE session_key = ?1 AND immediate = 0 AND {OPEN}"
        pausing = "state = 'waiting' AND voice = ?2 AND due_at > ?3"
        values = job.route.session_key, storing.voice_of(job), self.now()
        if not self.row(
            f"SELECT 1 FROM jobs WHERE seq = (SELECT max(seq) {lane}) AND {pausing}", *values
        ):
            return False
        self.run(
            f"UPDATE jobs SET due_at = min(?3 + ?4, created_at + ?4 * {storing.LONGEST_DEBOUNCE})"
            f" WHERE seq IN (SELECT seq {lane} AND {pausing})",
            *values, job.route.delay,
        )  # fmt: skip
        return True

    def _may_run(self, head: Row, is_alive: Callable[[str], bool]) -> bool:
        if head["worker"] == self.presence.id:
            return True
        own = f"SELECT 1 FROM jobs WHERE session_key = ? AND {OPEN} AND worker = ? LIMIT 1"
        concerned = self.channels is None or self.row(own, head["session_key"], self.presence.id)
        return bool(concerned) and not is_alive(head["worker"])

    def _lease(self, job_id: str) -> Lease:
        [row] = self.rows("SELECT * FROM jobs WHERE id = ?", job_id)
        job = Job.model_validate_json(row["body"])
        session = self.session_by_id(row["session_id"]) if row["session_id"] else None
        if session is None:
            session = self.current_session(row["session_key"]) or self.new_session(
                row["session_key"], row["agent"]
            )
            if storing.is_stale(session, job):
                session = self.reset(session)
        calls = self.rows("SELECT body FROM calls WHERE job_id = ?", job_id)
        lease = storing.next_lease(row, job, session, calls)
        self.run(
            "UPDATE jobs SET state = 'running', worker = ?, token = ?, crashes = ?, session_id = ?"
            " WHERE id = ?",
            self.presence.id, lease.token, lease.crashes, session.id, job_id,
        )  # fmt: skip
        return lease
