"""Warns a model that repeats its tool calls, and then ends the turn."""

from collections.abc import Awaitable, Callable, Sequence

from openclaw import Entry, Host, ModelRequest, ModelResponse, OpenClawError, Turn, hookimpl

from .steps import repeats, steps_of

WARNING = (
    "You have made the same tool call {count} times and got the same result. "
    "Do something else, or tell the user what is in the way."
)
CHANGING_RESULTS_FACTOR = 4


@hookimpl(tryfirst=True)
async def call_model(
    turn: Turn,
    request: ModelRequest,
    host: Host,
    call_next: Callable[..., Awaitable[ModelResponse | None]],
) -> ModelResponse | None:
    if request.purpose != "turn":
        return None
    history: Sequence[Entry] = request.history
    if any(entry.role == "summary" and entry.turn_id == turn.id for entry in history[:1]):
        # The steps that a summary stands for count too.
        history = await host.store.entries(turn.session.id, after=turn.session.entries)
    if not (steps := steps_of(history, turn.id)):
        return None
    if len(steps) >= (most := host.config.settings("loop-guard")["maxSteps"]):
        raise OpenClawError(
            f"I stopped after {most} rounds of tool calls. Tell me to go on, "
            "or raise plugins.entries.loop-guard.config.maxSteps."
        )
    enabled, warn_at, stop_at = (
        host.config.get(("tools", "loopDetection", key))
        for key in ("enabled", "warningThreshold", "criticalThreshold")
    )
    if not enabled or steps[-1].waited:
        return None
    whole = [(step.calls, step.results) for step in steps]
    exact, loose = repeats(whole), repeats([step.calls for step in steps])
    if exact >= stop_at or loose >= stop_at * CHANGING_RESULTS_FACTOR:
        raise OpenClawError(
            f"I stopped because the model was in a loop: it repeated the same call to "
            f"{steps[-1].tools} {max(exact, loose)} times. "
            "Say what to try instead, or switch the model."
        )
    if not repeats(whole[:-1]) < warn_at <= exact or request.history[-1].role != "tool":
        return None
    await host.append(turn, [Entry(role="user", notes=(WARNING.format(count=exact),))])
    return await call_next(request=request.model_copy(update={"history": await host.history(turn)}))
