"""What the inbox and the turns both do to jobs."""

from collections.abc import Sequence

from openclaw import Outcome, Reply, Usage

from .database import Row, dump
from .outbox import Outbox
from .sessions import Sessions

OPEN = "state != 'done'"  # spelt as in the index, or SQLite does not use it


class Jobs(Sessions, Outbox):
    def end_job(self, job: Row, outcome: Outcome, trace: Sequence[Row]) -> Outcome:
        outcome = outcome.model_copy(update={"usage": Usage.model_validate_json(job["usage"])})
        ended = self.rows(
            "UPDATE jobs SET state = 'done', outcome = ?1, body = NULL"
            f" WHERE session_key = ?2 AND {OPEN} AND ?3 IN (id, joined_to) RETURNING *",
            dump(outcome), job["session_key"], job["id"],
        )  # fmt: skip
        self.run("DELETE FROM calls WHERE job_id = ?", job["id"])
        for row in ended:
            own = (
                {"joined_to": job["id"]}
                if row["joined_to"]
                else {"trace": trace, "usage": outcome.usage}
            )
            self.record_event(
                "turn.finished", {"status": outcome.status, "model": outcome.model} | own, row
            )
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
                continue
            aborted = Outcome(
                status="aborted",
                reply=Reply(),
                stop_reason="aborted",
                session_key=session_key,
                session_id=job["session_id"] or "",
            )
            self.end_job(job, aborted, [])
        return [job["id"] for job in jobs]
