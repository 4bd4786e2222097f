"""Sessions and their entries."""

from collections.abc import Sequence
from typing import Any

from openclaw import Entry, Session
from openclaw.kit import storing
from openclaw.kit.storing import to_json

from .database import Database, operation
from .server import Row
from .transaction import Transaction

OWN = "hashtextextended(session_key, 0) = hashtextextended(%(key)s, 0) AND session_key = %(key)s"
ERASE = f"""
WITH own AS (DELETE FROM sessions WHERE key = %(key)s RETURNING id),
    work AS (DELETE FROM jobs WHERE {OWN} RETURNING id, message_key),
    said AS (DELETE FROM entries WHERE session_id = ANY(ARRAY(TABLE own))),
    journal AS (DELETE FROM calls WHERE job_id IN (SELECT id FROM work)),
    sent AS (DELETE FROM parts WHERE {OWN}),
    unlocked AS (DELETE FROM locks WHERE id = hashtextextended(%(key)s, 0)),
    told AS (DELETE FROM events WHERE {OWN} RETURNING message_key),
    received AS (
        DELETE FROM events WHERE session_key IS NULL
        AND message_key = ANY(ARRAY(SELECT message_key FROM work UNION TABLE told))
    )
TABLE own
"""


class Sessions(Database):
    @operation
    def session(self, db: Transaction, key_or_id: str) -> Session | None:
        return current(db, key_or_id) or by_id(db, key_or_id)

    @operation
    def sessions(
        self,
        db: Transaction,
        *,
        agent: str | None = None,
        since: float = 0,
        limit: int = 100,
        offset: int = 0,
    ) -> Sequence[Session]:
        return _select(
            db,
            "current AND updated_at >= %(since)s AND agent = coalesce(%(agent)s, agent)"
            " ORDER BY updated_at DESC, id LIMIT nullif(%(limit)s, -1) OFFSET %(offset)s",
            since=since, agent=agent, limit=limit, offset=offset,
        )  # fmt: skip

    @operation
    def session_counts(self, db: Transaction, *, since: float = 0) -> dict[str, int]:
        counted = "SELECT agent, count(*) FROM sessions WHERE current AND updated_at >= %(since)s"
        return {r["agent"]: r["count"] for r in db.rows(f"{counted} GROUP BY agent", since=since)}

    @operation
    def history(self, db: Transaction, session_id: str) -> Sequence[Entry]:
        latest = "number = (SELECT summary FROM sessions WHERE id = %(id)s)"
        summary = _entries(db, latest, id=session_id)
        after = summary[0].replaces if summary else 0
        kept = _entries(db, "number > %(after)s", id=session_id, after=after)
        return [*summary, *(entry for entry in kept if entry.role != "summary")]

    @operation
    def entries(
        self, db: Transaction, session_id: str, *, after: int = 0, limit: int | None = None
    ) -> Sequence[Entry]:
        return _entries(db, "number > %(after)s", limit, id=session_id, after=after)

    @operation
    def configure_session(self, db: Transaction, key: str, agent: str, settings: Row) -> Session:
        db.lock(key)
        return save(
            db, storing.configured_session(current(db, key) or begin(db, key, agent), settings)
        )

    @operation
    def reset_session(self, db: Transaction, key: str) -> Session | None:
        db.lock(key)
        session = current(db, key)
        return session and reset(db, session)

    @operation
    def create_session(
        self,
        db: Transaction,
        key: str,
        agent: str,
        entries: Sequence[Entry],
        *,
        active_at: float | None = None,
    ) -> Session:
        db.lock(key)
        if current(db, key):
            raise storing.taken_error(key)
        session = begin(db, key, agent)
        add_entries(db, session, entries, None)
        return save(db, storing.grown_session(session, entries, active_at or db.now, None))

    @operation
    def delete_session(self, db: Transaction, key: str) -> bool:
        db.lock(key)
        if db.rows(
            "SELECT FROM open_jobs WHERE session_key = %(key)s"
            " AND (worker = %(me)s OR worker IN (TABLE living))",
            key=key,
        ):
            raise storing.busy_error(key)
        if session := current(db, key):
            erased = [row["id"] for row in db.rows(ERASE, key=key)]
            db.tell("session.deleted", {"session_ids": erased}, **storing.session_columns(session))
        return session is not None


def current(db: Transaction, key: str) -> Session | None:
    return next(iter(_select(db, "key = %(key)s AND current", key=key)), None)


def by_id(db: Transaction, session_id: str) -> Session | None:
    return next(iter(_select(db, "id = %(id)s", id=session_id)), None)


def begin(db: Transaction, key: str, agent: str, **kept: Any) -> Session:
    return save(db, storing.new_session(key, agent, db.now, **kept))


def reset(db: Transaction, old: Session) -> Session:
    db.rows("UPDATE sessions SET current = false WHERE id = %(id)s", id=old.id)
    session = begin(db, old.key, old.agent, settings=old.settings, chat=old.chat)
    db.tell("session.reset", {"previous_id": old.id}, **storing.session_columns(session))
    return session


def save(db: Transaction, session: Session) -> Session:
    db.rows(
        "INSERT INTO sessions (id, key, agent, updated_at, body)"
        " VALUES (%(id)s, %(key)s, %(agent)s, %(at)s, %(body)s)"
        " ON CONFLICT (id) DO UPDATE SET updated_at = excluded.updated_at, body = excluded.body",
        id=session.id, key=session.key, agent=session.agent, at=session.updated_at,
        body=to_json(session),
    )  # fmt: skip
    return session


def add_entries(
    db: Transaction, session: Session, entries: Sequence[Entry], job: Row | None
) -> list[Entry]:
    """Gives them as a later turn will read them. The caller saves the grown session."""
    stored = []
    for number, body in storing.numbered_entries(session, entries):
        db.insert("entries", session_id=session.id, number=number, body=body)
        db.tell("entry.appended", {}, job, entry_number=number, **storing.session_columns(session))
        stored.append(Entry.model_validate_json(body))
    if summaries := [entry.number for entry in stored if entry.role == "summary"]:
        marked = "UPDATE sessions SET summary = %(number)s WHERE id = %(id)s"
        db.rows(marked, number=summaries[-1], id=session.id)
    return stored


def _select(db: Transaction, where: str, /, **values: Any) -> list[Session]:
    rows = db.rows(f"SELECT body FROM sessions WHERE {where}", **values)
    return [Session.model_validate_json(row["body"]) for row in rows]


def _entries(db: Transaction, where: str, limit: int | None = None, **values: Any) -> list[Entry]:
    sql = f"SELECT body FROM entries WHERE session_id = %(id)s AND {where} ORDER BY number"
    rows = db.rows(f"{sql} LIMIT %(limit)s", limit=limit, **values)
    return [Entry.model_validate_json(row["body"]) for row in rows]
