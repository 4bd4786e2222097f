"""Shows the next request, and what each part of it costs."""

from collections.abc import AsyncIterator
from typing import Any

from openclaw import Host, Message, OpenClawError, Turn, hookimpl
from openclaw.services import Command, RequestError, RpcCall, RpcMethod, Service

from .wording import worded

VIEWS = ("list", "detail")
PARAMS = {
    "type": "object",
    "properties": {"sessionKey": {"type": "string"}, "agentId": {"type": "string"}},
}


async def preview(
    host: Host, session: str | None, agent: str | None, like: Message | None = None
) -> dict[str, Any]:
    from .measuring import measure
    from .quiet import unlogged
    from .rehearsal import rehearse

    with unlogged():
        rehearsed = await rehearse(host, session, agent, like)
    return measure(host.config, rehearsed)


@hookimpl
async def lifespan(host: Host) -> AsyncIterator[list[Service]]:
    async def command(turn: Turn) -> str:
        if (view := turn.message.text.strip().lower() or "list") not in VIEWS:
            return "Send /context, or /context detail for every section and tool."
        report = await preview(host, turn.session.key, turn.agent, like=turn.message)
        return worded(report, detail=view == "detail")

    async def method(call: RpcCall) -> dict[str, Any]:
        try:
            return await preview(host, call.params.get("sessionKey"), call.params.get("agentId"))
        except OpenClawError as error:
            raise RequestError(str(error)) from error

    yield [
        Command(name="context", description="Show what the next request holds", run=command),
        RpcMethod(name="context.preview", handle=method, params=PARAMS),
    ]
