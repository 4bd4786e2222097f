"""Hosts with state folders of their own on one database, and moving there from SQLite."""

from pathlib import Path

import apsw
import pytest
import trio

from openclaw import Ask, ModelResponse, Text, Usage, hookimpl, tool
from openclaw.testing import Installation, calls, until
from openclaw.testing.channel import MemoryChannel

pytestmark = pytest.mark.slow

FORMAT_1 = Path(__file__).parent.parent / "store" / "format-1.sql"
FORMAT_1_WRITTEN_AT = 1_800_000_000


class Bank:
    def __init__(self):
        self.paid, self.waiting = [], trio.Event()

    @tool
    async def pay(self, amount: int):
        """Pay."""
        self.paid.append(amount)

    @tool
    async def wait(self):
        """Wait."""
        self.waiting.set()
        await trio.sleep_forever()

    @hookimpl
    async def before_tool(self, call):
        return Ask(reason="it costs") if call.arguments.get("amount") == 5 else None


@pytest.fixture
def pair(claw, postgres, database, tmp_path):
    both = claw, Installation(tmp_path / "other")
    for one in both:
        one.set("plugins.entries.postgres.config.url", postgres.url(database))
        one.set("plugins.slots.store", "postgres")
    return both


async def test_approvals_stops_and_events_cross_between_gateways(pair):
    first, second = pair
    first.model.script += [calls("pay", amount=5), "paid", calls("wait")]
    bank = Bank()
    async with first.run({"bank": bank}) as here, second.run(serve="all") as there:
        turn = await here.say("pay")
        [approval] = await until(there.host.store.approvals)
        await there.host.answer(approval.id, allowed=True, by="owner")
        outcome = await there.host.outcome(turn)
        assert (outcome.reply.text, bank.paid) == ("paid", [5])

        turn = await here.say("wait")
        await bank.waiting.wait()
        await there.host.stop(outcome.session_key)
        assert (await here.host.outcome(turn)).status == "aborted"
    for one in pair:  # each has had every event
        [transcript] = one.state.rglob(f"{outcome.session_id}.jsonl")
        assert "paid" in transcript.read_text()


async def test_one_gateway_polls_an_account_and_pairing_holds_for_the_next(pair):
    first, second = pair
    chats = MemoryChannel(), MemoryChannel()
    for one in pair:
        one.set("channels.memory.token", "t")
    async with trio.open_nursery() as nursery:
        leave = trio.Event()

        async def serve_first():
            async with first.run({"memory": chats[0]}, serve="all"):
                await leave.wait()

        nursery.start_soon(serve_first)
        await chats[0].say("ann", "hello")
        code = (await until(lambda: chats[0].shown("ann")))[0].split("`")[1]
        async with second.run({"memory": chats[1]}, serve="all") as there:
            await trio.to_thread.run_sync(second.cli, "pairing", "approve", code)
            await there.host.send(chats[1].chat("bob"), (await there.ask("hi")).reply)
            await until(lambda: chats[1].shown("bob"))  # it can send without listening
            assert chats[1].asked("listen") == []
            leave.set()
            assert (await chats[1].say("ann", "hello again", id="later")).status == "accepted"


async def test_a_copied_store_goes_on_where_it_was(claw, database, cli):
    assert "There is no" in await cli("store", "copy", code=1)
    file = claw.config().data_dir() / "store.sqlite"
    old = apsw.Connection(str(file))
    old.execute(FORMAT_1.read_text("utf-8")).fetchall()
    old.close()
    bank, clock = Bank(), {"now": lambda: FORMAT_1_WRITTEN_AT}
    async with claw.run(serve=None, **clock) as before:
        store = before.host.store
        had = await store.sessions(), await store.events(), await store.parts("dead")
        cursors = await before.host.persisted()
        assert "A chat or a command is using" in await cli("store", "copy", code=1)

    assert (await cli("store", "copy", "--json"))["copied"]["events"] == len(had[1])
    assert "in use already" in await cli("store", "copy", code=1)
    assert (file.parent / "site").stat().st_mode & 0o077 == 0
    file.unlink()
    async with claw.run(serve=None, **clock) as after:
        store = after.host.store
        assert sorted(await store.sessions(), key=str) == sorted(had[0], key=str)
        assert (await store.events(), await store.parts("dead")) == had[1:]
        assert all(seq >= cursors[name] for name, seq in (await after.host.persisted()).items())
    async with claw.run({"bank": bank}, serve="all", **clock) as chat:
        [approval] = await chat.host.store.approvals()
        await chat.host.answer(approval.id, allowed=True, by="ann")
        await until(lambda: [part.text for part in chat.delivered].count("ok") >= 3)
    second, third, question, *answers = (part.text for part in chat.delivered)
    assert (second, third, answers) == ("text of second", "text of third", ["ok"] * 3)
    assert approval.id in question and bank.paid == [7] and not file.exists()


async def test_what_one_gateway_spends_the_other_lacks(pair):
    first, second = pair
    for one in pair:
        one.set("plugins.entries.budget.config.overall.dailyTokens", 50_000)
    first.model.script.append(ModelResponse(content=[Text(text="hi")], usage=Usage(input=50_000)))
    async with first.run() as here, second.run() as there:
        assert (await here.ask("hi")).status == "answered"
        assert "budget" in (await there.ask("hi")).reply.text
    assert second.model.requests == []
