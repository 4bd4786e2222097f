"""What allow-always covers."""

from pathlib import Path

import pytest

from openclaw import Ask, Options, hookimpl
from openclaw.services import Confinement, Walls


async def asks(world, *arguments, **fields):
    if approval := await world.ends_or_asks(await world.start(*arguments, **fields)):
        await world.answer(approval, "deny")
    return bool(approval)


@pytest.mark.slow
async def test_it_covers_only_that_call_agent_role_and_binding(claw, world):
    claw.set("agents.entries", {"main": {}, "other": {}})
    claw.set("agents.defaults.systemAgent.agentId", "main")
    async with world.run():
        assert "from now on" in await world.answer(await world.park(), "allow-always")
    async with world.run():
        assert not await asks(world)
        assert await asks(world, amount=2)
        assert await asks(world, note="more")
        assert await asks(world, options=Options(agent="other"))
        assert await asks(world, "bob")
        assert await asks(world, chat="-1")
        world.guard.ask = Ask(reason="it costs money", binding="another script")
        assert await asks(world)
        await world.settled()
        assert await world.host.store.records("approvals.offers.1") == {}
    assert world.bank.paid == [1, 1]


async def test_it_covers_only_the_same_walls(claw, world):
    class Walled(Confinement):
        now = Walls(folder=Path("/one"))

        async def walls(self, turn):
            return self.now

        @hookimpl
        async def lifespan(self):
            yield self

    world.plugins["sandbox"] = walled = Walled()
    async with world.run():
        await world.answer(await world.park(), "allow-always")
        assert not await asks(world)
        for walled.now in (None, Walls(folder=Path("/one"), network="bridge")):
            assert await asks(world)


async def test_it_covers_each_of_several_guards_that_asked_together(world):
    world.guard.ask = Ask(reason="it costs money", binding="one")
    second = world.add_guard(reason="it is late; very", binding="two")
    async with world.run():
        await world.answer(await world.park(), "allow-always")
        assert not await asks(world)
        second.ask = Ask(reason="it is late; very", binding="three")
        approval = await world.park()
        assert approval.ask.reason == "it is late; very"
        await world.answer(approval, "allow-once")
    assert world.bank.paid == [1, 1, 1]


async def test_it_is_not_offered_while_a_guard_would_ask_again(world):
    world.add_guard(reason="it is late", checks=False)
    async with world.run():
        approval = await world.park()
        assert [b.label for b in world.platform.asked("send")[0][0].buttons] == [
            "Allow once",
            "Deny",
        ]
        assert "once. The rule that asked" in await world.answer(approval, "allow-always")
        assert "it costs money" in (await world.park()).ask.reason
    assert world.bank.paid == [1]


async def test_a_change_after_the_request_is_not_covered(world):
    async with world.run():
        approval = await world.park()
        world.guard.ask = Ask(reason="it costs money", binding="edited")
        await world.answer(approval, "allow-always")
        assert "has changed" in world.claw.model.results[0]
        assert await asks(world)
    assert world.bank.paid == []


@pytest.mark.slow
async def test_the_command_line_answers_lists_and_removes(claw, world, cli):
    claw.set("plugins.entries.untrusted.config.askFirst", False)  # or a guest's call always asks
    async with world.run():
        approval = await world.park("bob", note="a\x1b[2J")
        text = await cli("approvals", "pending")
        assert approval.id in text and "guest bob" in text and "\x1b" not in text
        await cli("approvals", "resolve", approval.id, "allow-always")
        await world.host.outcome(approval.turn_id)
        assert "No approval" in await cli("approvals", "resolve", approval.id, "deny", code=1)
        [grant] = (await cli("approvals", "standing", "list", "--json"))["standing"]
        assert (grant["id"], grant["role"], grant["by"]) == (approval.id, "guest", "cli")
        assert abs(grant["at"] / 1000 - world.host.now()) < 3600
        assert not await asks(world, "bob", note="a\x1b[2J")
        await cli("approvals", "standing", "remove", approval.id)
        assert await asks(world, "bob", note="a\x1b[2J")
        assert "standing list" in await cli("approvals", "standing", "remove", "x", code=1)


async def test_get_shows_the_rules_that_are_not_set_too(claw, cli):
    claw.set("tools.exec.ask", "always")
    lines = (await cli("approvals", "get")).splitlines()
    assert lines[:3] == ["mode: not set", "security: not set", "ask: always"]
