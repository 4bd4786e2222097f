"""Hides card numbers in every tool's result, before the model sees it."""

import re

from openclaw import Next, ToolResult, hookimpl


@hookimpl
async def run_tool(call_next: Next) -> ToolResult | None:
    result: ToolResult | None = await call_next()
    if result is None:
        return None
    text = re.sub(r"\b\d{4}(?: \d{4}){3}\b", "[a card number]", result.text)
    return result.model_copy(update={"text": text})
