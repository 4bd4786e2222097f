"""What the inbox and the turns both do to jobs."""

from collections.abc import Sequence

from openclaw import Outcome
from openclaw.kit import storing
from openclaw.kit.storing import to_json

from .database import Row
from .outbox import Outbox
from .sessions import Sessions

OPEN = "state != 'done'"  # spelt as in the index, or SQLite does not use it


class Jobs(Sessions, Outbox):
    def end_job(self, job: Row, outcome: Outcome, trace: Sequence[Row]) -> Outcome:
        outcome = storing.with_usage(outcome, job)
        ended = self.rows(
            "UPDATE jobs SET state = 'done', outcome = ?1, body = NULL"
            f" WHERE session_key = ?2 AND {OPEN} AND ?3 IN (id, joined_to) RETURNING *",
            to_json(outcome), job["session_key"], job["id"],
        )  # fmt: skip
        self.run("DELETE FROM calls WHERE job_id = ?", job["id"])
        for row in ended:
            self.record_event("turn.finished", storing.ending_facts(row, outcome, trace), row)
        # The session goes to the back of the line, so that a busy one cannot starve the others.
        self.run(
            "UPDATE jobs SET due_at = max(due_at, ?) WHERE seq ="
            f" (SELECT min(seq) FROM jobs WHERE session_key = ? AND immediate = 0 AND {OPEN})",
            self.now(), job["session_key"],
        )  # fmt: skip
        return outcome

    def stop_jobs(self, session_key: str, before: str | None, only: str | None) -> list[str]:
        jobs = self.rows(
            f"SELECT * FROM jobs WHERE session_key = ?1 AND {OPEN} AND state != 'joined'"
            " AND (?2 IS NULL OR seq < (SELECT seq FROM jobs WHERE id = ?2))"
            " AND iif(?3 IS NULL, NOT immediate,"
            " id = (SELECT coalesce(joined_to, id) FROM jobs WHERE id = ?3))",
            session_key, before, only,
        )  # fmt: skip
        for job in jobs:
            if job["state"] == "running":
                self.run("UPDATE jobs SET stopped = 1 WHERE id = ?", job["id"])
            else:
                self.end_job(job, storing.aborted_outcome(job), [])
        return [job["id"] for job in jobs]
