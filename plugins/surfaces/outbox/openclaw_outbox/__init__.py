"""Shows undelivered messages to the owner, and sends them again."""

from collections.abc import AsyncIterator
from functools import partial

from openclaw import Host, OpenClawError, Turn, hookimpl
from openclaw.kit.chats import is_private
from openclaw.services import Command

from .letters import letters, settle

LISTED = 20


@hookimpl
async def lifespan(host: Host) -> AsyncIterator[Command]:
    yield Command(
        name="outbox", description="Show undelivered messages", run=partial(_outbox, host)
    )


async def _outbox(host: Host, turn: Turn) -> str:
    if not is_private(turn):
        return "The outbox holds other chats' messages. Ask me in a direct chat."
    match turn.message.text.split():
        case [("retry" | "discard") as action, which]:
            try:
                return await settle(host, action, which)
            except OpenClawError as error:
                return str(error)
        case []:
            found = await letters(host)
            lines = [
                f"- `{one['id']}` {one['state']}, to {one['to']}: {one['excerpt']} "
                f"({one['error'] or 'not tried yet'})"
                for one in found[:LISTED]
            ]
            head = f"{len(found)} undelivered. Send /outbox retry ID|all or discard ID|all."
            return "\n".join([head, *lines]) if found else "Everything was delivered."
    return "Send /outbox, /outbox retry ID or /outbox discard ID."
