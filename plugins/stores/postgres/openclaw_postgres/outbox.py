"""Parts that wait to be delivered."""

from collections.abc import Collection, Sequence
from typing import Literal

from openclaw import Chat, Part
from openclaw.kit import storing
from openclaw.kit.storing import to_json

from .database import Database, operation
from .server import Row
from .transaction import Transaction

DUE = """
SELECT * FROM open_parts
WHERE seq IN (SELECT min(seq) FROM open_parts GROUP BY chat_key)
    AND due_at <= %(now)s AND id <> ALL(%(busy)s::text[])
    AND (%(channels)s::text[] IS NULL OR channel = ANY(%(channels)s::text[]))
    AND (worker IS NULL OR worker = %(me)s OR worker NOT IN (TABLE living))
ORDER BY seq FOR UPDATE SKIP LOCKED
"""
OTHERS_WAIT = "EXISTS (SELECT FROM open_parts WHERE chat_key = %(chat)s AND worker <> %(me)s)"


class Outbox(Database):
    @operation
    def enqueue(self, db: Transaction, parts: Sequence[Part]) -> None:
        self.add_parts(db, parts)

    @operation
    def claim_parts(self, db: Transaction, busy: Collection[str]) -> Sequence[Part]:
        channels = None if self.channels is None else [*self.channels]
        claimed = [
            storing.part_to_send(row) for row in db.rows(DUE, busy=[*busy], channels=channels)
        ]
        for part in claimed:
            db.rows(
                "UPDATE parts SET (state, worker, body) = ('sending', %(me)s, %(body)s)"
                " WHERE id = %(id)s",
                id=part.id, body=to_json(part),
            )  # fmt: skip
        return claimed

    @operation
    def settle(
        self,
        db: Transaction,
        part: Part,
        state: Literal["sent", "retry", "dead"],
        data: Row,
        retry_at: float = 0,
    ) -> None:
        for row in db.rows(
            "UPDATE parts SET (state, body, due_at, error) = (%(state)s, %(body)s, %(at)s, %(why)s)"
            " WHERE id = %(id)s AND state = 'sending' AND worker = %(me)s RETURNING *",
            state=state.replace("retry", "unsent"), at=retry_at, why=data.get("error", ""),
            body=None if state == "sent" else to_json(storing.attempted_part(part)), id=part.id,
        ):  # fmt: skip
            db.tell(**storing.part_event(state, part, data, row))
            db.wake_others(OTHERS_WAIT, chat=part.chat.key)

    @operation
    def expire_parts(self, db: Transaction, chat: Chat, before: float) -> int:
        expired = db.rows(
            "UPDATE open_parts SET state = 'dead', error = trim('expired. ' || error)"
            " WHERE chat_key = %(chat)s AND created_at < %(before)s RETURNING *",
            chat=chat.key, before=before,
        )  # fmt: skip
        for row in expired:
            part = Part.model_validate_json(row["body"])
            db.tell(**storing.part_event("dead", part, {"error": row["error"]}, row))
        return len(expired)

    @operation
    def parts(
        self, db: Transaction, state: Literal["unsent", "dead"]
    ) -> Sequence[tuple[Part, str]]:
        source = "parts WHERE state = 'dead'" if state == "dead" else "open_parts"
        rows = db.rows(f"SELECT body, error FROM {source} ORDER BY seq")
        return [(Part.model_validate_json(row["body"]), row["error"]) for row in rows]

    @operation
    def revive(self, db: Transaction, part_id: str) -> bool:
        dead = "SELECT body FROM parts WHERE id = %(id)s AND state = 'dead' FOR UPDATE"
        if row := db.row(dead, id=part_id):
            part = Part.model_validate_json(row["body"]).model_copy(update={"created_at": db.now})
            db.rows(
                "UPDATE parts SET (state, due_at, worker, created_at, body) ="
                " ('unsent', 0, NULL, %(now)s, %(body)s) WHERE id = %(id)s",
                id=part_id, body=to_json(part),
            )  # fmt: skip
            db.wake_others()
        return row is not None

    @operation
    def discard(self, db: Transaction, part_id: str) -> bool:
        dead = "DELETE FROM parts WHERE id = %(id)s AND state = 'dead' RETURNING id"
        return bool(db.rows(dead, id=part_id))

    def add_parts(
        self,
        db: Transaction,
        parts: Sequence[Part],
        message_key: str | None = None,
        job: Row | None = None,
    ) -> None:
        if parts:  # or two replies to one chat could interleave
            db.rows(
                "SELECT pg_advisory_xact_lock(1, hashtext(key)) FROM unnest(%(keys)s::text[]) key",
                keys=sorted({part.chat.key for part in parts}),
            )
        for part in parts:
            ours = self.channels is None or part.chat.channel in self.channels
            columns = storing.part_columns(part, job)
            db.insert_if_new(
                "parts", message_key=message_key, worker=db.worker if ours else None, **columns
            )
            if not ours:
                db.wake_others()
