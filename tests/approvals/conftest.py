from contextlib import asynccontextmanager

import pytest

from openclaw import Allow, Ask, hookimpl, tool
from openclaw.services import Approvals
from openclaw.testing import calls, until
from openclaw.testing.channel import MemoryChannel


class Guard:
    """Asks about `pay`. With `checks`, it honours allow-always."""

    def __init__(self, reason="it costs money", binding="", checks=True):
        self.ask, self.checks = Ask(reason=reason, binding=binding), checks

    @hookimpl
    async def before_tool(self, turn, call, host):
        if call.name != "pay" or not self.ask:
            return None
        if self.checks and await host.service(Approvals).is_standing(turn, call, self.ask):
            return None
        return self.ask


class Bank:
    def __init__(self):
        self.paid = []

    @tool(guest_safe=True)
    async def pay(self, amount: int, note: str = "") -> str:
        """Pay."""
        self.paid.append(amount)
        return "paid"

    @hookimpl
    async def before_tool(self, call):
        return Allow() if call.name == "pay" else None


class World:
    """A platform on which `ann` is the owner, and `bob` and `cy` are guests."""

    def __init__(self, claw):
        self.claw, self.bank, self.guard = claw, Bank(), Guard()
        self.platform = MemoryChannel(buttons=True, edits=False)
        self.plugins = {"memory": self.platform, "bank": self.bank, "guard": self.guard}
        self.say, self.shown = self.platform.say, self.platform.shown
        people = ["ann", "bob", "cy"]
        account = {"token": "t", "allowFrom": people, "groupAllowFrom": people}
        claw.set("channels.memory", account | {"groups": {"*": {"requireMention": False}}})
        claw.set("commands.ownerAllowFrom", ["memory:ann"])

    def add_guard(self, **options):
        self.plugins["second"] = guard = Guard(**options)
        return guard

    @asynccontextmanager
    async def run(self):
        async with self.claw.run(self.plugins, serve="all") as running:
            self.host = running.host
            yield running

    async def start(self, sender="ann", amount=1, note="", **fields):
        """A turn that calls `pay`. Gives its id."""
        self.claw.model.script = [calls("pay", amount=amount, **({"note": note} if note else {}))]
        return (await self.say(sender, "pay", **fields)).turn_ids[0]

    async def park(self, *arguments, **fields):
        """Such a turn's approval, once everyone has been told of it."""
        turn = await self.start(*arguments, **fields)
        approval = await self.ends_or_asks(turn)
        assert approval, self.claw.model.results
        await self.settled()
        return approval

    async def ends_or_asks(self, turn):
        async def look():
            waiting = [a for a in await self.host.store.approvals() if a.turn_id == turn]
            return waiting or (await self.host.store.outcome(turn) and [None])

        return (await until(look))[0]

    async def command(self, sender, text, **fields):
        outcome = await self.host.outcome((await self.say(sender, text, **fields)).turn_ids[0])
        return outcome.reply.text

    async def answer(self, approval, decision):
        said = await self.command("ann", f"/approve {approval.id} {decision}")
        await self.host.outcome(approval.turn_id)
        return said

    async def settled(self):
        """Every event so far has been read, and every message sent."""
        [last] = await self.host.store.events(newest_first=True, limit=1)

        async def done():
            read = (await self.host.persisted())["approvals"] >= last.seq
            return read and not (await self.host.store.backlog())["unsent"]

        await until(done)


@pytest.fixture
def world(claw):
    return World(claw)
