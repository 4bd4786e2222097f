"""The contract, and what is SQLite's own: the file, its format, and what can go wrong with it."""

import os
import shutil
import stat
import sys
from contextlib import closing
from pathlib import Path

import apsw
import pytest
import trio

from openclaw import OpenClawError, Usage, tool
from openclaw.testing import until
from openclaw.testing.conformance.store import Backend, StoreSuite, make

FORMAT_1 = Path(__file__).with_name("format-1.sql")
"""What a crash leaves, which tests/compatibility/states lack: a tool begun, a part half sent.

It also has a summary. Never change it: stores like this one are on people's disks.
"""
FORMAT_1_WRITTEN_AT = 1_800_000_000


class TestTheContract(StoreSuite):
    plugin = "sqlite"


@pytest.fixture
def sqlite(claw):
    return Backend(claw, "sqlite")


@pytest.fixture
def file(claw):
    return claw.config().data_dir() / "store.sqlite"


def query(file, sql):
    with closing(apsw.Connection(str(file))) as connection:
        return connection.execute(sql).get


def pragma(store, *arguments):
    return store.connection.pragma(*arguments)


async def refusal(sqlite):
    with pytest.raises(OpenClawError) as raised:
        async with sqlite.open():
            pass
    return str(raised.value)


async def test_commits_are_durable_and_the_files_private(sqlite, file):
    usual = os.umask(0)
    try:
        async with sqlite.open() as store:
            await make.job(store, "a")
            settings = [pragma(store, name) for name in ("journal_mode", "synchronous")]
            modes = {p.name: stat.S_IMODE(p.stat().st_mode) for p in file.parent.rglob("*")}
    finally:
        os.umask(usual)
    assert settings == ["wal", 2]  # 2 is FULL
    assert {"store.sqlite", "store.sqlite-wal", "store.sqlite-shm"} < modes.keys()
    assert (modes.pop("workers"), {*modes.values()}) == (0o700, {0o600})
    assert list((file.parent / "workers").iterdir()) == []


async def test_a_newer_format_is_refused_untouched(sqlite, file):
    query(file, "CREATE TABLE future (x); PRAGMA user_version = 99")
    before = file.read_bytes(), file.stat().st_mtime_ns
    assert "written by a newer OpenClaw (format 99" in await refusal(sqlite)
    assert (file.read_bytes(), file.stat().st_mtime_ns) == before


@pytest.mark.parametrize(
    "damage", [lambda data: b"not a database" * 99, lambda data: data[:6000]], ids=["junk", "cut"]
)
async def test_a_damaged_file_is_named_and_left_alone(damage, sqlite, file):
    async with sqlite.open() as store:
        await make.job(store, "a")
    file.write_bytes(damaged := damage(file.read_bytes()))
    assert f"{file} is damaged" in await refusal(sqlite)
    assert file.read_bytes() == damaged


async def test_a_file_that_cannot_be_opened_is_named(sqlite, file):
    file.mkdir()
    assert f"Cannot write {file}" in await refusal(sqlite)


async def test_a_last_commit_cut_short_loses_only_itself(sqlite, file):
    log = file.with_name("store.sqlite-wal")
    async with sqlite.open() as store:
        lease = await make.lease(store)
        for text in ("whole", "torn"):
            await store.append(lease, [make.entry(text)])
        for path in (file, log):
            shutil.copy(path, path.with_name(f"{path.name}.copy"))
    for path in (file, log):
        path.with_name(f"{path.name}.copy").replace(path)
    os.truncate(log, log.stat().st_size - 100)
    async with sqlite.open() as store:
        [lease] = await store.claim(1, ())
        await make.finish(store, lease, [make.entry("next")])
        assert [entry.text for entry in await store.entries(lease.session.id)] == ["whole", "next"]


async def test_a_full_disk_acknowledges_nothing_and_loses_nothing(claw):
    async with claw.run() as chat:
        store, message = chat.host.store, chat.message("long " * 50_000)
        pragma(store, "max_page_count", pragma(store, "page_count"))
        with pytest.raises(OpenClawError, match=r"Cannot write .*store.sqlite.*free space"):
            await chat.host.receive(message)
        assert (await store.seen(message), await store.events()) == (None, [])
        pragma(store, "max_page_count", 10**6)
        [turn] = (await chat.host.receive(message)).turn_ids
        assert (await chat.host.outcome(turn)).status == "answered"


async def test_migrations_apply_once_and_all_or_none(sqlite, file, tmp_path, monkeypatch):
    async with sqlite.open() as store:
        await store.put("mine", "x", 1)
    database, present = sys.modules["openclaw_sqlite.file"], query(file, "PRAGMA user_version")
    scripts = shutil.copytree(database.MIGRATIONS, tmp_path / "migrations")
    monkeypatch.setattr(database, "MIGRATIONS", scripts)
    (scripts / "998.sql").write_text("UPDATE records SET value = value + 1")
    (scripts / "999.sql").write_text("UPDATE nothing SET x = 1")
    assert "syntax error" in await refusal(sqlite)
    assert query(file, "PRAGMA user_version; SELECT value FROM records") == [present, "1"]
    (scripts / "999.sql").write_text("UPDATE records SET value = value * 10")
    for _ in range(2):
        async with sqlite.open() as store:
            assert await store.get("mine", "x") == 20
    assert query(file, "PRAGMA user_version") == present + 2


async def test_a_store_of_format_1_opens_whole_and_its_work_goes_on(claw, sqlite, file):
    query(file, FORMAT_1.read_text("utf-8"))
    paid = []

    class Bank:
        @tool
        async def pay(self, amount: int):
            """Pay."""
            paid.append(amount)

    sqlite.now = FORMAT_1_WRITTEN_AT
    async with sqlite.open() as store:
        sessions = {session.key: session for session in await store.sessions()}
        talk, events = sessions["talk"], await store.events()
        [reset] = await store.events(kind="session.reset")
        [approval] = await store.approvals()
        assert sorted(sessions) == ["crashed", "parked", "talk"]
        assert (talk.settings, talk.usage) == ({"model": "test/main"}, Usage(input=9, cost=0.25))
        assert [e.text for e in await store.history(talk.id)] == ["They said hello.", "Köln 🦞"]
        assert [e.text for e in await store.entries(reset.data["previous_id"])] == ["Long ago"]
        assert [event.seq for event in events] == list(range(1, 19))
        assert (await store.outcome("done")).reply.text == "done"
        assert [(p.id, error) for p, error in await store.parts("dead")] == [("lost", "blocked")]
        assert await store.records("notes") == {"ann": {"likes": ["tea"]}}
    async with claw.run({"bank": Bank}, serve="all", now=lambda: FORMAT_1_WRITTEN_AT) as chat:
        await chat.host.answer(approval.id, allowed=True, by="ann")
        await until(lambda: len(chat.delivered) == 5)
    assert paid == [7]
    assert [(part.text, part.possible_repeat) for part in chat.delivered] == [
        ("text of second", True), ("text of third", False), *[("ok", False)] * 3,
    ]  # fmt: skip
    assert any("Outcome unknown" in str(request.history) for request in claw.model.requests)


async def test_a_state_folder_that_cannot_be_written_is_explained(claw, sqlite):
    (claw.config().data_dir() / "workers").touch()  # root may write anywhere, so block it otherwise
    said = await refusal(sqlite)
    assert f"Cannot write {claw.state}" in said and "Check its free space and mode" in said


async def test_a_loop_of_reads_lets_other_tasks_run_and_can_be_cancelled(sqlite):
    async def cancel(scope):
        scope.cancel()

    async with sqlite.open() as store, trio.open_nursery() as nursery:
        with trio.CancelScope() as scope:
            nursery.start_soon(cancel, scope)
            for _ in range(100_000):
                await store.get("mine", "key")
        assert scope.cancelled_caught
        with trio.CancelScope() as scope:
            scope.cancel()
            await store.get("mine", "key")
        assert scope.cancelled_caught
