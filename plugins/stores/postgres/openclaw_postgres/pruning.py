"""Erasing what is old, a few rows at a time."""

from openclaw.kit import storing
from openclaw.kit.storing import PRUNED_AT_ONCE, PRUNING_MARKS

from .database import Database, operation
from .transaction import Transaction

UNFINISHED = (
    "SELECT message_key FROM open_jobs"
    " UNION SELECT message_key FROM open_parts WHERE message_key IS NOT NULL"
)
# In this order, since a message's key stays for as long as its jobs.
RECEIPTS = {
    "jobs": f"created_at < %(before)s AND message_key NOT IN ({UNFINISHED}) AND NOT EXISTS (SELECT"
    " FROM events WHERE message_key = jobs.message_key AND (at >= %(before)s OR seq > %(taken)s))",
    "parts": "state = 'sent' AND created_at < %(before)s",
    "messages": "received_at < %(before)s"
    " AND NOT EXISTS (SELECT FROM jobs WHERE message_key = messages.key)",
}


class Pruning(Database):
    @operation
    def prune(self, db: Transaction, what: str, before: float, taken: int) -> bool:
        if what != "receipts":
            return _prune_events(db, what, before, taken)
        return any(
            db.rows(
                f"DELETE FROM {table} WHERE ctid = ANY (ARRAY(SELECT ctid FROM {table}"
                f" WHERE {spent} LIMIT {PRUNED_AT_ONCE} FOR UPDATE SKIP LOCKED)) RETURNING 1",
                before=before, taken=taken,
            )
            for table, spent in RECEIPTS.items()
        )  # fmt: skip


def _prune_events(db: Transaction, what: str, before: float, taken: int) -> bool:
    which = {"marks": PRUNING_MARKS, "what": what}
    row = db.row(
        "SELECT value FROM records WHERE (namespace, key) = (%(marks)s, %(what)s)", **which
    )
    last = mark = int(row["value"]) if row else 0
    for event in db.rows(
        "SELECT seq, at, kind, data, EXISTS (SELECT FROM events own WHERE"
        " own.message_key = events.message_key AND own.kind = 'entry.appended' OFFSET 0)"
        f" AS in_history, message_key IN ({UNFINISHED}) OR seq = (SELECT max(seq) FROM events)"
        " AS held FROM events WHERE seq > %(mark)s AND seq <= %(taken)s"
        f" ORDER BY seq LIMIT {PRUNED_AT_ONCE}",
        mark=mark, taken=taken,
    ):  # fmt: skip
        if event["at"] >= before or (event["held"] and what == "traces"):
            break
        last = event["seq"]
        if (data := storing.pruned_data(what, event)) is None:
            db.rows("DELETE FROM events WHERE seq = %(seq)s", seq=last)
        elif data != event["data"]:
            db.rows("UPDATE events SET data = %(data)s WHERE seq = %(seq)s", data=data, seq=last)
    if last != mark:
        db.rows(
            "INSERT INTO records VALUES (%(marks)s, %(what)s, %(last)s)"
            " ON CONFLICT (namespace, key) DO UPDATE SET value = excluded.value",
            last=str(last), **which,
        )  # fmt: skip
    return last != mark
