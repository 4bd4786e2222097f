"""Messages, and the queue of jobs that they become."""

import json
from collections.abc import Collection, Sequence

from openclaw import Admission, Message, Outcome, Part
from openclaw.kit import storing
from openclaw.kit.storing import to_json
from openclaw.services import Job, Lease

from . import jobs as queue
from .database import operation
from .outbox import Outbox
from .server import Row
from .transaction import Transaction

HEAD = "seq, id, session_key, immediate, due_at, worker, voice"
LINE = "hashtextextended(session_key, 0)"
QUEUED = f"SELECT {HEAD}, {LINE} AS line FROM open_jobs WHERE NOT immediate"
# `firsts` hops along the index from one session to the next, however long their lines are.
# A parked command steps aside, or it would hold up the /approve that it waits for.
CLAIMABLE = f"""
WITH RECURSIVE firsts AS (
    ({QUEUED} AND %(has_room)s ORDER BY line, seq LIMIT 1)
    UNION ALL SELECT next.* FROM firsts,
        LATERAL ({QUEUED} AND {LINE} > firsts.line ORDER BY line, seq LIMIT 1) next
), open_commands AS (
    SELECT {HEAD}, state = 'parked' AS aside FROM open_jobs WHERE immediate
), commands AS (
    SELECT {HEAD} FROM open_commands WHERE aside AND due_at <= %(now)s
        OR seq IN (SELECT min(seq) FROM open_commands WHERE NOT aside GROUP BY session_key)
)
SELECT {HEAD} FROM (TABLE commands UNION ALL SELECT {HEAD} FROM firsts) head
WHERE due_at <= %(now)s AND id <> ALL(%(busy)s::text[])
    AND (immediate OR NOT EXISTS (
        SELECT FROM commands WHERE session_key = head.session_key AND seq < head.seq
    ))
    AND (worker = %(me)s OR worker NOT IN (TABLE living) AND (
        %(everything)s OR session_key IN (SELECT session_key FROM open_jobs WHERE worker = %(me)s)
    ))
ORDER BY due_at, seq
"""
RUNNING = "SELECT voice FROM jobs WHERE id = ANY(%(busy)s::text[]) AND NOT immediate"
OWED = """
SELECT (SELECT count(*) FROM open_jobs WHERE starts_with(voice, %(source)s)) AS jobs, (
    SELECT count(DISTINCT message_key) FROM open_parts part WHERE chat_key = %(chat)s AND (
        SELECT bool_or(starts_with(voice, %(source)s)) FROM jobs
        WHERE message_key = part.message_key
    )
) AS replies
"""
BACKLOG = """
SELECT name, count(*) FROM (
    SELECT state AS name, session_key FROM open_jobs WHERE state <> 'joined'
    UNION ALL SELECT 'unsent', session_key FROM open_parts
    UNION ALL SELECT 'dead', session_key FROM parts WHERE state = 'dead'
) owed WHERE %(key)s::text IS NULL OR session_key = %(key)s GROUP BY name
"""


class Inbox(Outbox):
    @operation
    def seen(self, db: Transaction, message: Message) -> Admission | None:
        return _seen(db, message)

    @operation
    def accept(
        self,
        db: Transaction,
        message: Message,
        admission: Admission,
        jobs: Sequence[Job],
        parts: Sequence[Part],
        trace: Sequence[Row],
    ) -> Admission:
        key, verdict = message.key, to_json(admission)
        db.lock(*(job.route.session_key for job in jobs))
        if not db.insert_if_new("messages", key=key, received_at=db.now, admission=verdict):
            db.tell("message.duplicate", {"trace": trace}, message_key=key)
            return storing.duplicate_of(_seen(db, message) or admission)
        facts = {"message": message, "admission": admission, "trace": trace}
        db.tell("message.received", facts, message_key=key)
        for job in jobs:
            queue.add(db, job, key)
        self.add_parts(db, parts, key)
        return admission

    @operation
    def forget(self, db: Transaction, channel: str, account: str) -> None:
        start = json.dumps([channel, account], ensure_ascii=False).removesuffix("]") + ","
        db.rows("DELETE FROM messages WHERE starts_with(key, %(start)s)", start=start)

    async def join(self, channels: Collection[str] | None) -> None:
        self.channels = channels

    @operation
    def claim(self, db: Transaction, limit: int, busy: Collection[str]) -> Sequence[Lease]:
        asked = {"busy": [*busy], "everything": self.channels is None, "has_room": limit > 0}

        def chosen(heads: Sequence[Row]) -> list[Row]:
            commands = [head for head in heads if head["immediate"]]
            due = [head for head in heads if not head["immediate"]]
            return commands + self.shares.choose(due, running, limit)

        if not (heads := db.rows(CLAIMABLE, **asked)):
            return []
        running = db.rows(RUNNING, busy=[*busy]) if busy else []
        if not (wanted := [head["session_key"] for head in chosen(heads)]):
            return []
        # Asked again under the locks, since another worker may have come first.
        locked = db.lock_those_free(wanted)
        taken = chosen([h for h in db.rows(CLAIMABLE, **asked) if h["session_key"] in locked])
        if queued := [head for head in taken if not head["immediate"]]:
            self.shares.note(heads, queued, db.now)
        return [queue.lease(db, head["id"]) for head in taken]

    @operation
    def renew(self, db: Transaction) -> Collection[str]:
        told = "SELECT id FROM open_jobs WHERE state = 'running' AND stopped AND worker = %(me)s"
        return [row["id"] for row in db.rows(told)]

    @operation
    def waiting(self, db: Transaction, lease: Lease) -> Sequence[Job]:
        line = db.rows(
            "SELECT body FROM open_jobs WHERE session_key = %(key)s AND NOT immediate"
            " AND state = 'waiting' ORDER BY seq LIMIT 100",
            key=lease.job.route.session_key,
        )
        return storing.joining_jobs(lease.job, (row["body"] for row in line))

    @operation
    def outcome(self, db: Transaction, turn_id: str) -> Outcome | None:
        row = db.row("SELECT outcome FROM jobs WHERE id = %(id)s", id=turn_id)
        return storing.outcome_in(row, turn_id)

    @operation
    def stop(
        self,
        db: Transaction,
        session_key: str,
        *,
        before: str | None = None,
        only: str | None = None,
    ) -> Sequence[str]:
        db.lock(session_key)
        return queue.stop(db, session_key, before, only)

    @operation
    def backlog(self, db: Transaction, session_key: str | None = None) -> dict[str, int]:
        counted = {row["name"]: row["count"] for row in db.rows(BACKLOG, key=session_key)}
        return dict.fromkeys(storing.BACKLOG_STATES, 0) | counted

    @operation
    def owed(self, db: Transaction, message: Message) -> tuple[int, int]:
        [row] = db.rows(OWED, source=storing.sender_key(message), chat=message.chat.key)
        return row["jobs"], row["replies"]


def _seen(db: Transaction, message: Message) -> Admission | None:
    row = db.row("SELECT admission FROM messages WHERE key = %(key)s", key=message.key)
    return Admission.model_validate_json(row["admission"]) if row else None
