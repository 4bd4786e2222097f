"""Answers guests with the last model in the fallback chain, taking it to be the cheapest."""

from openclaw import Model, Next, Turn, hookimpl


@hookimpl
async def select_model(turn: Turn, call_next: Next) -> tuple[Model, ...] | None:
    models: tuple[Model, ...] | None = await call_next()
    return models[-1:] if models and turn.sender.role == "guest" else models
