"""A job's steps. The caller holds its session's lock."""

from collections.abc import Sequence

from openclaw import Outcome
from openclaw.kit import storing
from openclaw.kit.storing import to_json
from openclaw.services import Job, Lease

from . import sessions
from .server import Row
from .transaction import Transaction

HOLD_BACK = """
WITH lane AS (
    SELECT seq, state = 'waiting' AND voice = %(voice)s AND due_at > %(now)s AS pausing
    FROM open_jobs WHERE session_key = %(key)s AND NOT immediate
)
UPDATE jobs SET due_at = least(%(now)s + %(delay)s, created_at + %(longest)s)
WHERE seq IN (SELECT seq FROM lane WHERE pausing)
    AND (SELECT pausing FROM lane ORDER BY seq DESC LIMIT 1)
RETURNING id
"""
TO_STOP = """
SELECT * FROM open_jobs WHERE session_key = %(key)s AND state <> 'joined'
    AND (%(before)s::text IS NULL OR seq < (SELECT seq FROM jobs WHERE id = %(before)s))
    AND CASE WHEN %(only)s::text IS NULL THEN NOT immediate
        ELSE id = (SELECT coalesce(joined_to, id) FROM jobs WHERE id = %(only)s) END
ORDER BY seq
"""
# The session goes to the back of the line, so that a busy one cannot starve the others.
MAKE_WAY = """
UPDATE jobs SET due_at = greatest(due_at, %(now)s)
WHERE seq = (SELECT min(seq) FROM open_jobs WHERE session_key = %(key)s AND NOT immediate)
"""
OTHERS_WAIT = "EXISTS (SELECT FROM open_jobs WHERE session_key = %(key)s AND worker <> %(me)s)"


def add(db: Transaction, job: Job, message_key: str) -> None:
    key, delay = job.route.session_key, job.route.delay
    longest = delay * storing.LONGEST_DEBOUNCE
    if job.route.queue == "interrupt":
        stop(db, key, None, None)
    elif delay and db.rows(
        HOLD_BACK, key=key, voice=storing.voice_of(job), delay=delay, longest=longest
    ):
        job = storing.sharing_a_turn(job)
    db.insert("jobs", message_key=message_key, worker=db.worker, **storing.job_columns(job, db.now))


def lease(db: Transaction, job_id: str) -> Lease:
    [row] = db.rows("SELECT * FROM jobs WHERE id = %(id)s", id=job_id)
    job, key = Job.model_validate_json(row["body"]), row["session_key"]
    if not (session := row["session_id"] and sessions.by_id(db, row["session_id"])):
        session = sessions.current(db, key) or sessions.begin(db, key, row["agent"])
        session = sessions.reset(db, session) if storing.is_stale(session, job) else session
    calls = db.rows("SELECT body FROM calls WHERE job_id = %(id)s", id=job_id)
    granted = storing.next_lease(row, job, session, calls)
    db.rows(
        "UPDATE jobs SET (state, worker, token, crashes, session_id) ="
        " ('running', %(me)s, %(token)s, %(crashes)s, %(session)s) WHERE id = %(id)s",
        token=granted.token, crashes=granted.crashes, session=session.id, id=job_id,
    )  # fmt: skip
    return granted


def end(db: Transaction, job: Row, outcome: Outcome, trace: Sequence[Row]) -> Outcome:
    outcome = storing.with_usage(outcome, job)
    for row in db.rows(
        "WITH forgotten AS (DELETE FROM calls WHERE job_id = %(id)s), ended AS ("
        " UPDATE open_jobs SET (state, outcome, body) = ('done', %(outcome)s, NULL)"
        " WHERE %(id)s IN (id, joined_to) RETURNING *) SELECT * FROM ended ORDER BY seq",
        id=job["id"], outcome=to_json(outcome),
    ):  # fmt: skip
        db.tell("turn.finished", storing.ending_facts(row, outcome, trace), row)
    db.rows(MAKE_WAY, key=job["session_key"])
    db.wake_others(OTHERS_WAIT, key=job["session_key"])
    return outcome


def stop(db: Transaction, key: str, before: str | None, only: str | None) -> list[str]:
    db.wake_others(OTHERS_WAIT, key=key)
    doomed = db.rows(TO_STOP, key=key, before=before, only=only)
    for job in doomed:
        if job["state"] == "running":
            db.rows("UPDATE jobs SET stopped = true WHERE id = %(id)s", id=job["id"])
        else:
            end(db, job, storing.aborted_outcome(job), [])
    return [job["id"] for job in doomed]
