import json

import pytest
import trio

from openclaw import Entry, Event, Image, Text, ToolCall
from openclaw.testing import calls


def folder(claw):
    return claw.state / "python" / "transcripts"


def read(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


async def talk(claw, *texts, **fields):
    async with claw.run() as running:
        outcomes = [await running.ask(text, **fields) for text in texts]
    return folder(claw) / f"{outcomes[-1].session_id}.jsonl"


@pytest.fixture
async def persist(claw):
    """The hook itself, to be given events as a crash or a second process would give them."""
    async with claw.run(serve=None):
        from openclaw_transcripts import persist
    return persist


async def test_a_turn_is_written_readably_and_privately(claw):
    claw.model.script = [calls("nothing", city="北京"), "done"]
    path = await talk(claw, "天气\u2028如何")
    header, *entries = read(path)
    assert header == {
        "type": "header", "version": 1, "id": path.stem, "key": "agent:main:main", "agent": "main",
    }  # fmt: skip
    assert [(e["number"], e["role"]) for e in entries] == [
        (1, "user"), (2, "assistant"), (3, "tool"), (4, "assistant"),
    ]  # fmt: skip
    assert entries[0]["content"] == [{"type": "text", "text": "天气\u2028如何"}]
    assert entries[1]["content"][0]["id"] == entries[2]["call_id"]
    assert "北京" in path.read_text("utf-8")
    assert path.stat().st_mode & 0o777 == 0o600


async def test_keys_that_differ_in_punctuation_get_files_of_their_own(claw):
    keys = ["a/b", "a:b", "../../a", "x" * 400]
    async with claw.run() as running:
        for key in keys:
            await running.host.store.create_session(key, "main", [Entry(role="user")])
    assert sorted(read(path)[0]["key"] for path in folder(claw).iterdir()) == sorted(keys)


async def test_secrets_and_image_data_are_left_out(claw):
    secret = claw.env["SOME_API_KEY"] = 'sk-"quoted"\\0123456789'
    content = (
        Text(text=f"use {secret}"),
        ToolCall(id="1", name="x", arguments={"deep": [{secret: secret}]}),
        Image(media_type="image/png", data="QUJD" * 100),
    )
    async with claw.run() as running:
        entry = Entry(role="assistant", content=content, notes=(secret,))
        session = await running.host.store.create_session("k", "main", [entry])
    text = (folder(claw) / f"{session.id}.jsonl").read_text()
    assert "0123456789" not in text and "QUJD" not in text
    assert text.count("[redacted]") == 4 and "image/png" in text


async def test_events_that_come_again_or_from_several_writers_are_written_once(claw, persist):
    path = await talk(claw, *(f"message {n}" for n in range(5)))
    whole = path.read_bytes()
    async with claw.run(serve=None) as running:
        events = await running.host.store.events()
        await persist(events, running.host)
        assert path.read_bytes() == whole
        path.unlink()
        async with trio.open_nursery() as nursery:  # each takes the file's lock in its own thread
            for start in range(0, len(events), 2):
                nursery.start_soon(persist, events[start:], running.host)
    assert path.read_bytes() == whole


@pytest.mark.parametrize("kept", [-1, -20, 10, 0])
async def test_a_torn_file_is_mended(claw, kept):
    path = await talk(claw, "第一", "second")
    whole = path.read_bytes()
    path.write_bytes(whole[:kept])
    await talk(claw, "third")
    assert path.read_bytes().startswith(whole)
    assert [line.get("number") for line in read(path)] == [None, 1, 2, 3, 4, 5, 6]


async def test_a_line_that_someone_added_stays(claw):
    path = await talk(claw, "first")
    path.write_text(edited := f"{path.read_text()}my remark\n")
    await talk(claw, "second")
    added = path.read_text().removeprefix(edited).splitlines()
    assert [json.loads(line)["number"] for line in added] == [3, 4]


async def test_a_reset_begins_a_file_and_a_delete_removes_them_for_good(claw, persist):
    other, first = await talk(claw, "hello", session="other"), await talk(claw, "hello")
    async with claw.run(serve=None) as running:
        await running.host.store.reset_session("agent:main:main")
    second = await talk(claw, "again")
    assert len({other, first, second} & set(folder(claw).iterdir())) == 3
    async with claw.run(serve=None) as running:
        stale = await running.host.store.events()
        await running.host.store.delete_session("agent:main:main")
    assert list(folder(claw).iterdir()) == [other]
    async with claw.run(serve=None) as running:
        await persist(stale, running.host)  # a slower process read these before the delete
    assert list(folder(claw).iterdir()) == [other]


async def test_another_stores_session_id_cannot_name_a_file_elsewhere(claw, persist):
    (outside := claw.config().data_dir() / "outside.jsonl").write_text("mine\n")
    event = Event(seq=1, at=0, kind="session.deleted", data={"session_ids": ["../outside"]})
    async with claw.run(serve=None) as running:
        await persist([event], running.host)
    assert outside.read_text() == "mine\n"
