"""Fits a request to a model with a small window.

What is cut depends only on the thing itself, the window and the settings, never on how long the
conversation is, so each request still begins with the one before.
"""

from collections.abc import Awaitable, Callable

from openclaw import Host, ModelError, ModelRequest, ModelResponse, hookimpl

from .text import clipped_result, fewest_tokens, short_prompt
from .tools import few_tools, short_tool

Next = Callable[..., Awaitable[ModelResponse | None]]
BYTES_A_TOKEN = 3  # about right for Chinese and code; English comes out a little under budget


@hookimpl(tryfirst=True)  # outermost, so that other wrappers measure what is really sent
async def call_model(request: ModelRequest, call_next: Next, host: Host) -> ModelResponse | None:
    window = _small_window(request, host)
    # A plugin that makes a call of its own has chosen each word of it.
    if not window or request.purpose != "turn":
        return None
    settings, room = host.config.settings("small-models"), window * BYTES_A_TOKEN
    tools = few_tools(request.tools, settings["tools"], settings["maxTools"])
    fitted = {
        "sections": short_prompt(request.sections, int(room * settings["promptShare"])),
        "tools": tuple(short_tool(tool, settings["parameters"].get(tool.name)) for tool in tools),
        "history": tuple(
            clipped_result(entry, int(room * settings["resultShare"])) for entry in request.history
        ),
    }
    return await call_next(request=request.model_copy(update=fitted))


@hookimpl(specname="call_model", trylast=True)  # innermost, so that a wrapper may compact and retry
async def refuse_overflow(
    request: ModelRequest, call_next: Next, host: Host
) -> ModelResponse | None:
    """Some servers would read it for minutes, or drop its start without a word."""
    window = _small_window(request, host)
    if window and fewest_tokens(request) > window:
        raise ModelError(
            f"the conversation is too long for the model's window of {window} tokens. "
            "Start a new session, or choose a model with a larger window",
            kind="overflow",
        )
    return await call_next()


def _small_window(request: ModelRequest, host: Host) -> int | None:
    window = request.model.context_window
    return (
        window if window and window <= host.config.settings("small-models")["maxWindow"] else None
    )
