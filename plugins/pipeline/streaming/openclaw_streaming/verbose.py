"""Shows a turn's tool calls, and their results, in its chat."""

import json
import logging
from collections.abc import Awaitable, Callable

from openclaw import Host, OpenClawError, Reply, ToolCall, ToolResult, Turn

log = logging.getLogger("openclaw.streaming")
ARGUMENT_CHARS, RESULT_CHARS = 200, 1500


def verbosity(host: Host, turn: Turn) -> str:
    chosen = turn.message.options.verbose or turn.session.settings.get("verbose")
    return str(chosen or host.config.for_agent(turn.agent, "verboseDefault"))


async def run_shown(
    host: Host, turn: Turn, call: ToolCall, run: Callable[[], Awaitable[ToolResult | None]]
) -> ToolResult | None:
    """Within the turn, so that the lines are in the outbox ahead of the answer."""

    async def show(what: str, text: str, limit: int) -> None:
        text = host.config.redact(text).replace("```", "'''")
        reply = Reply(text=f"```\n{text[:limit]}{'…' * (len(text) > limit)}\n```", silent=True)
        try:
            await host.send(turn.message.chat, reply, turn=turn, key=f"{what}-{turn.id}-{call.id}")
        except OpenClawError as error:
            log.debug("A tool's %s was not shown: %s", what, error)

    arguments = json.dumps(call.arguments, ensure_ascii=False)
    await show("call", f"{call.name} {arguments}", ARGUMENT_CHARS)
    if verbosity(host, turn) != "full":
        return await run()
    try:
        result = await run()
    except OpenClawError as error:
        await show("result", str(error), RESULT_CHARS)
        raise
    if result and result.text.strip():
        await show("result", result.text, RESULT_CHARS)
    return result
