"""Has the owner confirm a command that mentions `git push`."""

from openclaw import Ask, ToolCall, hookimpl


@hookimpl
async def before_tool(call: ToolCall) -> Ask | None:
    if call.name == "exec" and "git push" in call.arguments["command"]:
        return Ask(reason="it would publish commits", detail=call.arguments["command"])
    return None
