"""Parts that wait to be delivered."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

from openclaw import Chat, Part
from openclaw.kit import storing
from openclaw.kit.storing import to_json

from .database import Database, Row, firsts, scans, writes

OPEN = "state IN ('unsent', 'sending')"
DUE = f"SELECT * FROM parts WHERE due_at <= ? AND seq IN ({firsts('parts', 'chat_key', OPEN)})"


class Outbox(Database):
    @writes
    def enqueue(self, parts: Sequence[Part]) -> None:
        self.add_parts(parts)

    @writes
    def claim_parts(self, busy: Collection[str]) -> Sequence[Part]:
        claimed = []
        for row in self.rows(DUE, self.now()):
            if (
                row["id"] in busy
                or not self._serves(row["channel"])
                or self.presence.is_another_alive(row["worker"])
            ):
                continue
            part = storing.part_to_send(row)
            self.run(
                "UPDATE parts SET state = 'sending', worker = ?, body = ? WHERE id = ?",
                self.presence.id, to_json(part), part.id,
            )  # fmt: skip
            claimed.append(part)
        return claimed

    @writes
    def settle(
        self,
        part: Part,
        state: Literal["sent", "retry", "dead"],
        data: dict[str, Any],
        retry_at: float = 0,
    ) -> None:
        body = None if state == "sent" else to_json(storing.attempted_part(part))
        row = self.row(
            "UPDATE parts SET state = ?, body = ?, due_at = ?, error = ?"
            " WHERE id = ? AND state = 'sending' AND worker = ? RETURNING *",
            state.replace("retry", "unsent"), body, retry_at, data.get("error", ""),
            part.id, self.presence.id,
        )  # fmt: skip
        if row:
            self.record_event(**storing.part_event(state, part, data, row))

    @writes
    def expire_parts(self, chat: Chat, before: float) -> int:
        rows = self.rows(
            "UPDATE parts SET state = 'dead', error = trim('expired. ' || error)"
            f" WHERE {OPEN} AND chat_key = ? AND created_at < ? RETURNING *",
            chat.key, before,
        )  # fmt: skip
        for row in rows:
            part = Part.model_validate_json(row["body"])
            self.record_event(**storing.part_event("dead", part, {"error": row["error"]}, row))
        return len(rows)

    @scans
    def parts(self, state: Literal["unsent", "dead"]) -> Sequence[tuple[Part, str]]:
        wanted = "state = 'dead'" if state == "dead" else OPEN
        rows = self.rows(f"SELECT body, error FROM parts WHERE {wanted} ORDER BY +seq")
        return [(Part.model_validate_json(row["body"]), row["error"]) for row in rows]

    @writes
    def revive(self, part_id: str) -> bool:
        return bool(
            self.run(
                "UPDATE parts SET state = 'unsent', due_at = 0, worker = NULL, created_at = ?1,"
                " body = json_set(body, '$.created_at', ?1) WHERE id = ?2 AND state = 'dead'",
                self.now(), part_id,
            )
        )  # fmt: skip

    @writes
    def discard(self, part_id: str) -> bool:
        return bool(self.run("DELETE FROM parts WHERE id = ? AND state = 'dead'", part_id))

    def add_parts(
        self, parts: Sequence[Part], message_key: str | None = None, job: Row | None = None
    ) -> None:
        for part in parts:
            self.insert(
                "parts",
                verb="INSERT OR IGNORE",
                message_key=message_key,
                worker=self.presence.id if self._serves(part.chat.channel) else None,
                **storing.part_columns(part, job),
            )

    def _serves(self, channel: str) -> bool:
        return self.channels is None or channel in self.channels
