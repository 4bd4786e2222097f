"""Shows undelivered messages to the owner, and sends them again."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from openclaw import Host, OpenClawError, Turn, hookimpl
from openclaw.services import Command, RequestError, RpcCall, RpcMethod, Service

from .letters import letters, settle

LISTED = 20
LIMIT = {"properties": {"limit": {"type": "integer", "minimum": 1, "maximum": 1000}}}
WHICH = {"required": ["id"], "properties": {"id": {"type": "string", "maxLength": 512}}}


@hookimpl
async def lifespan(host: Host) -> AsyncIterator[list[Service]]:
    list_ = partial(_list, host)
    retry, discard = (partial(_settle, host, action) for action in ("retry", "discard"))
    yield [
        Command(name="outbox", description="Show undelivered messages", run=partial(_outbox, host)),
        RpcMethod(name="outbox.list", scope="operator.read", handle=list_, params=LIMIT),
        RpcMethod(name="outbox.retry", scope="operator.write", handle=retry, params=WHICH),
        RpcMethod(name="outbox.discard", scope="operator.admin", handle=discard, params=WHICH),
    ]


async def _list(host: Host, call: RpcCall) -> dict[str, Any]:
    found = await letters(host)
    return {"parts": found[: int(call.params.get("limit", LISTED))], "total": len(found)}


async def _settle(host: Host, action: str, call: RpcCall) -> dict[str, Any]:
    try:
        return {"ok": True, "message": await settle(host, action, call.params["id"])}
    except OpenClawError as error:
        raise RequestError(str(error)) from None


async def _outbox(host: Host, turn: Turn) -> str:
    if not turn.message.is_private:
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
