"""`openclaw audit`."""

from functools import partial

import pytest

from openclaw import Deny, hookimpl
from openclaw.testing import Answer, calls


@pytest.fixture
def module(module_of):
    return partial(module_of, "audit")


@pytest.mark.slow
async def test_each_call_has_its_cause_its_outcome_and_who_decided(claw, world, cli, module):
    class Strict:
        @hookimpl
        async def before_tool(self, call):
            return Deny(reason="that is too much") if call.arguments.get("amount") == 99 else None

    world.plugins["strict"] = Strict()
    async with world.run():
        await world.answer(await world.park(), "allow-always")
        await world.host.outcome(await world.start())
        await world.answer(await world.park("bob", amount=2, note="\x1b[2J\u202e"), "deny")
        await world.host.outcome(await world.start(amount=99))
        await world.host.outcome(await world.start(amount="many"))
        claw.model.script = [calls("read", path="absent.txt")]
        await world.command("ann", "read it")
        late = await world.park("cy", amount=3)
        claw.clock.advance(1800)
        world.host.wake()
        await world.host.outcome(late.turn_id)
        await world.host.stop((await world.park("cy", amount=4)).session_key)
        await world.park(amount=5)

    listed = (await cli("audit", "--json"))["calls"]
    assert [(c["sender"]["id"], c["outcome"], (c["approval"] or {}).get("by")) for c in listed] == [
        ("ann", "ok", "memory:ann"),
        ("ann", "ok", None),
        ("bob", "denied", "memory:ann"),
        ("ann", "denied", None),
        ("ann", "invalid", None),
        ("ann", "error", None),
        ("cy", "expired", None),
        ("cy", "withdrawn", None),
        ("ann", "waiting", None),
    ]
    assert (listed[3]["decidedBy"], listed[3]["reason"]) == (["strict"], "that is too much")
    text = await cli("audit", "--limit", "8")
    assert "the owner, always" in text and "denied by memory:ann" in text and "earlier" in text
    assert "\x1b" not in text and "\u202e" not in text
    flags = ["--sender", "guest", "--outcome", "denied", "--outcome", "expired", "--since", "1d"]
    assert (await cli("audit", *flags, "--json"))["calls"] == [listed[2], listed[6]]
    assert "is not a time" in await cli("audit", "--since", "yesterday", code=1)

    find, where = module("calls").find, module("calls").Filters
    just_before = [(call["at"] - 1) / 1000 for call in listed]
    async with claw.run(serve=None) as store_only:
        for filters, wanted in [
            (where(tool="r*"), [5]),
            (where(sender="memory:bob"), [2]),
            (where(session=late.session_key), [6, 7]),
            (where(agent="other"), []),
            (where(since=just_before[6]), [6, 7, 8]),
            (where(since=just_before[5], until=just_before[6]), [5]),
        ]:
            assert await find(store_only.host, filters, 0) == [listed[n] for n in wanted]


async def test_a_long_log_is_read_only_as_far_as_needed(claw, world, module, monkeypatch):
    for name, size in (("PAGE", 3), ("FIRST_WINDOW", 5), ("LARGEST_WINDOW", 20)):
        monkeypatch.setattr(module("reading"), name, size)
    find, where = module("calls").find, module("calls").Filters
    world.guard.ask, read = None, []
    claw.model.script = [Answer(calls=[("pay", {"amount": n}) for n in range(40)])]
    async with world.run():
        await world.command("ann", "pay them all")
    async with claw.run(serve=None) as running:
        host, events = running.host, running.host.store.events
        assert [c["arguments"]["amount"] for c in await find(host, where(), 0)] == [*range(40)]

        async def counted(**query):
            read.extend(found := await events(**query))
            return found

        monkeypatch.setattr(host.store, "events", counted)
        assert [c["arguments"]["amount"] for c in await find(host, where(), 2)] == [38, 39]
    assert len(read) < 40
