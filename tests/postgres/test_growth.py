"""A turn and a deletion read no large table from end to end, and a claim no long line."""

import re

import pytest

from openclaw.testing.conformance.store import Backend, make

pytestmark = pytest.mark.slow

PAST = """
CREATE TEMP TABLE past AS SELECT n::text FROM generate_series(1, 5000) n;
INSERT INTO messages SELECT n, 0, '{}' FROM past;
INSERT INTO jobs (id, message_key, agent, session_key, immediate, state, created_at, due_at, worker)
    SELECT n, n, 'main', n, false, 'done', 0, 0, '' FROM past;
INSERT INTO sessions (id, key, agent, updated_at, body) SELECT n, n, 'main', 0, '{}' FROM past;
INSERT INTO entries SELECT n, 1, '{}' FROM past;
INSERT INTO parts (id, channel, chat_key, session_key, state, created_at)
    SELECT n, 'test', n, n, 'sent', 0 FROM past;
INSERT INTO events (at, kind, message_key, session_key, data)
    SELECT 0, 'turn.finished', n, n, '{}' FROM past;
ANALYZE
"""
LINE = """
INSERT INTO jobs (id, message_key, agent, session_key, immediate, created_at, due_at, worker)
    SELECT n, n, 'main', 'flooded', false, 0, 0, '' FROM generate_series(1, 5000) n;
"""
JOBS_READ = """
SELECT seq_tup_read + idx_tup_fetch AS jobs FROM pg_stat_xact_user_tables WHERE relname = 'jobs'
"""


async def test_every_plan_uses_an_index(claw, postgres, database, monkeypatch):
    async with Backend(claw, "postgres").open() as store:
        from openclaw_postgres.transaction import Transaction

        postgres.query(PAST, database)
        plans, rows = [], Transaction.rows

        def explained(db, sql, /, **values):
            if ";" not in sql and re.match(r"\s*(SELECT|WITH|UPDATE|DELETE)", sql):
                plans.extend(row["QUERY PLAN"] for row in rows(db, f"EXPLAIN {sql}", **values))
            return rows(db, sql, **values)

        monkeypatch.setattr(Transaction, "rows", explained)
        await make.job(store, "new")
        [lease] = await store.claim(1, ["1"])
        await store.history(lease.session.id)
        await make.finish(store, lease, [make.entry("hello")], [make.part("reply")])
        assert await store.owed(make.message("next")) == (0, 1)
        [part] = await store.claim_parts(())
        await store.settle(part, "sent", {})
        await store.backlog("s")
        assert await store.delete_session("s")
    assert any("events_by_session" in line for line in plans)
    large = "Seq Scan on (messages|jobs|sessions|entries|parts|events)"
    assert not [line for line in plans if re.search(large, line)]


@pytest.mark.parametrize("then", ["", "ANALYZE"], ids=["sudden", "known to the planner"])
async def test_a_long_line_costs_a_claim_nothing(then, claw, postgres, database, monkeypatch):
    async with Backend(claw, "postgres").open() as store:
        from openclaw_postgres.transaction import Transaction

        await make.job(store, "first", "flooded")
        await store.claim(1, ())
        postgres.query(LINE + then, database)
        await make.job(store, "other", "quiet", "bob")
        read, rows = [], Transaction.rows

        def counted(db, sql, /, **values):
            before = rows(db, JOBS_READ)[0]["jobs"]
            found = rows(db, sql, **values)
            read.append(rows(db, JOBS_READ)[0]["jobs"] - before if "jobs" in sql else 0)
            return found

        monkeypatch.setattr(Transaction, "rows", counted)
        assert not await store.claim(0, ["first"])
        assert sum(read) == 0
        assert [lease.job.id for lease in await store.claim(1, ["first"])] == ["other"]
    assert 0 < sum(read) < 50
