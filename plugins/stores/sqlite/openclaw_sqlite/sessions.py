"""Sessions and their entries."""

from collections.abc import Sequence
from typing import Any

from openclaw import Entry, Session
from openclaw.kit import storing
from openclaw.kit.storing import to_json

from .database import Database, Row, erases, reads, scans, writes


class Sessions(Database):
    @reads
    def session(self, key_or_id: str) -> Session | None:
        return self.current_session(key_or_id) or self.session_by_id(key_or_id)

    @scans
    def sessions(
        self, *, agent: str | None = None, since: float = 0, limit: int = 100, offset: int = 0
    ) -> Sequence[Session]:
        rows = self.rows(
            "SELECT body FROM sessions WHERE current AND updated_at >= ?"
            " AND agent = coalesce(?, agent) ORDER BY updated_at DESC LIMIT ? OFFSET ?",
            since, agent, limit, offset,
        )  # fmt: skip
        return [Session.model_validate_json(row["body"]) for row in rows]

    @reads
    def session_counts(self, *, since: float = 0) -> dict[str, int]:
        counted = "SELECT agent, count(*) AS n FROM sessions WHERE current AND updated_at >= ?"
        return {row["agent"]: row["n"] for row in self.rows(f"{counted} GROUP BY agent", since)}

    @reads
    def history(self, session_id: str) -> Sequence[Entry]:
        row = self.row("SELECT summary FROM sessions WHERE id = ?", session_id)
        summary = self._entries(session_id, row["summary"] - 1, 1) if row and row["summary"] else []
        kept = self._entries(session_id, summary[0].replaces if summary else 0, -1)
        return [*summary, *(entry for entry in kept if entry.role != "summary")]

    @reads
    def entries(
        self, session_id: str, *, after: int = 0, limit: int | None = None
    ) -> Sequence[Entry]:
        return self._entries(session_id, after, -1 if limit is None else limit)

    @writes
    def configure_session(self, key: str, agent: str, settings: dict[str, Any]) -> Session:
        session = self.current_session(key) or self.new_session(key, agent)
        return self.save_session(storing.configured_session(session, settings))

    @writes
    def reset_session(self, key: str) -> Session | None:
        session = self.current_session(key)
        return session and self.reset(session)

    @writes
    def create_session(
        self, key: str, agent: str, entries: Sequence[Entry], *, active_at: float | None = None
    ) -> Session:
        if self.current_session(key):
            raise storing.taken_error(key)
        session = self.new_session(key, agent)
        self.add_entries(session, entries, None)
        return self.save_session(
            storing.grown_session(session, entries, active_at or self.now(), None)
        )

    @erases
    def delete_session(self, key: str) -> bool:
        jobs = self.rows(
            "SELECT state, worker FROM jobs WHERE session_key = ? AND state != 'done'", key
        )
        if any(
            j["worker"] == self.presence.id or self.presence.is_another_alive(j["worker"])
            for j in jobs
        ):
            raise storing.busy_error(key)
        if not (session := self.current_session(key)):
            return False
        ids = [row["id"] for row in self.rows("SELECT id FROM sessions WHERE key = ?", key)]
        self.connection.pragma("secure_delete", "on")
        # Each state is spelt as in its index.
        done, unfinished = (
            f"FROM jobs WHERE session_key = ?1 AND state {sign} 'done'" for sign in ("=", "!=")
        )
        for statement in (
            "DELETE FROM entries WHERE session_id IN (SELECT id FROM sessions WHERE key = ?1)",
            "DELETE FROM events WHERE session_key IS NULL AND message_key IN ("
            f"SELECT message_key {done} UNION SELECT message_key {unfinished}"
            " UNION SELECT message_key FROM events WHERE session_key = ?1)",
            "DELETE FROM events WHERE session_key = ?1",
            f"DELETE FROM calls WHERE job_id IN (SELECT id {unfinished})",
            f"DELETE {done}",
            f"DELETE {unfinished}",
            *(
                f"DELETE FROM parts WHERE session_key = ?1 AND state {state}"
                for state in ("= 'sent'", "= 'dead'", "IN ('unsent', 'sending')")
            ),
            "DELETE FROM sessions WHERE key = ?1",
        ):
            self.run(statement, key)
        self.connection.pragma("secure_delete", "fast")
        self.record_event(
            "session.deleted", {"session_ids": ids}, **storing.session_columns(session)
        )
        return True

    def current_session(self, key: str) -> Session | None:
        row = self.row("SELECT body FROM sessions WHERE key = ? AND current = 1", key)
        return Session.model_validate_json(row["body"]) if row else None

    def session_by_id(self, session_id: str) -> Session | None:
        row = self.row("SELECT body FROM sessions WHERE id = ?", session_id)
        return Session.model_validate_json(row["body"]) if row else None

    def new_session(self, key: str, agent: str, **kept: Any) -> Session:
        session = storing.new_session(key, agent, self.now(), **kept)
        self.insert(
            "sessions",
            id=session.id,
            key=key,
            current=1,
            agent=agent,
            updated_at=session.updated_at,
            body=to_json(session),
        )
        return session

    def reset(self, old: Session) -> Session:
        self.run("UPDATE sessions SET current = 0 WHERE id = ?", old.id)
        session = self.new_session(old.key, old.agent, settings=old.settings, chat=old.chat)
        self.record_event(
            "session.reset", {"previous_id": old.id}, **storing.session_columns(session)
        )
        return session

    def save_session(self, session: Session) -> Session:
        self.run(
            "UPDATE sessions SET body = ?, updated_at = ? WHERE id = ?",
            to_json(session),
            session.updated_at,
            session.id,
        )
        return session

    def add_entries(
        self, session: Session, entries: Sequence[Entry], job: Row | None
    ) -> list[Entry]:
        """Gives them as a later turn will read them. The caller saves the grown session."""
        stored = []
        for number, body in storing.numbered_entries(session, entries):
            self.insert("entries", session_id=session.id, number=number, body=body)
            self.record_event(
                "entry.appended", {}, job, entry_number=number, **storing.session_columns(session)
            )
            stored.append(Entry.model_validate_json(body))
            if stored[-1].role == "summary":
                self.run("UPDATE sessions SET summary = ? WHERE id = ?", number, session.id)
        return stored

    def _entries(self, session_id: str, after: int, limit: int) -> list[Entry]:
        found = self.connection.execute(
            "SELECT body FROM entries WHERE session_id = ? AND number > ? ORDER BY number LIMIT ?",
            (session_id, after, limit),
        )
        return [Entry.model_validate_json(body) for (body,) in found]
