"""Offers the chat command /uptime."""

from collections.abc import AsyncIterator

from openclaw import Host, Turn, hookimpl
from openclaw.services import Command


@hookimpl
async def lifespan(host: Host) -> AsyncIterator[Command]:
    started = host.now()

    async def uptime(turn: Turn) -> str:
        return f"Up for {(host.now() - started) // 3600:.0f} hours."

    yield Command(name="uptime", description="Say how long I have been up.", run=uptime)
