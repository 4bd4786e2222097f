"""Erasing what is old, a window of rows at a time."""

from typing import Any

from openclaw.kit import storing
from openclaw.kit.storing import PRUNED_AT_ONCE, PRUNING_MARKS

from .database import erases
from .jobs import OPEN
from .outbox import OPEN as UNSENT
from .records import Records

UNFINISHED = (
    f"SELECT message_key FROM jobs WHERE {OPEN}"
    f" UNION SELECT message_key FROM parts WHERE {UNSENT} AND message_key IS NOT NULL"
)
# In this order, since a message's key stays for as long as its jobs. ?3 is `before`, ?4 `taken`.
RECEIPTS = [
    (
        "jobs",
        "seq",
        f"created_at < ?3 AND message_key NOT IN ({UNFINISHED}) AND NOT EXISTS (SELECT 1 FROM"
        " events WHERE message_key = jobs.message_key AND (at >= ?3 OR seq > ?4))",
    ),
    ("parts", "seq", "state = 'sent' AND created_at < ?3 AND ?4 IS NOT NULL"),
    (
        "messages",
        "key",
        "received_at < ?3 AND ?4 IS NOT NULL AND NOT EXISTS (SELECT 1 FROM"
        " json_each(admission, '$.turn_ids') turn JOIN jobs ON jobs.id = turn.value)",
    ),
]


class Pruning(Records):
    _swept: tuple[int, Any] = (0, 0)
    """Which of `RECEIPTS` is being gone through, and up to which key. Any text is above 0."""

    @erases
    def prune(self, what: str, before: float, taken: int) -> bool:
        self.connection.pragma("secure_delete", "on")
        try:
            if what == "receipts":
                return self._prune_receipts(before, taken)
            return self._prune_events(what, before, taken)
        finally:
            self.connection.pragma("secure_delete", "fast")

    def _prune_events(self, what: str, before: float, taken: int) -> bool:
        last = mark = self._get(PRUNING_MARKS, what) or 0
        for event in self.rows(
            "SELECT seq, at, kind, data, EXISTS (SELECT 1 FROM events own WHERE"
            " own.message_key = events.message_key AND +own.kind = 'entry.appended') AS in_history,"
            f" message_key IN ({UNFINISHED}) OR seq = (SELECT max(seq) FROM events) AS held"
            " FROM events WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?",
            mark, taken, PRUNED_AT_ONCE,
        ):  # fmt: skip
            if event["at"] >= before or (event["held"] and what == "traces"):
                break
            last = event["seq"]
            if (data := storing.pruned_data(what, event)) is None:
                self.run("DELETE FROM events WHERE seq = ?", last)
            elif data != event["data"]:
                self.run("UPDATE events SET data = ? WHERE seq = ?", data, last)
        if last != mark:
            self.insert(
                "records", verb="REPLACE", namespace=PRUNING_MARKS, key=what, value=str(last)
            )
        return bool(last != mark)

    def _prune_receipts(self, before: float, taken: int) -> bool:
        step, after = self._swept
        table, key, spent = RECEIPTS[step]
        window = f"SELECT {key} FROM {table} WHERE {key} > ? ORDER BY {key} LIMIT ?"
        if rows := self.rows(window, after, PRUNED_AT_ONCE):
            self.run(
                f"DELETE FROM {table} WHERE {key} > ?1 AND {key} <= ?2 AND {spent}",
                after, rows[-1][key], before, taken,
            )  # fmt: skip
        self._swept = (step, rows[-1][key]) if rows else ((step + 1) % len(RECEIPTS), 0)
        return self._swept != (0, 0)
