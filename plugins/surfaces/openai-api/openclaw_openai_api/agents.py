"""The agents, under the names of models."""

import re

from openclaw import Config

from .errors import ApiError
from .fields import shown

DEFAULT = ("openclaw", "openclaw/default")


def model_names(config: Config) -> list[str]:
    named = [f"openclaw/{agent}" for agent in config.agents]
    return list(dict.fromkeys([*(DEFAULT if config.default_agent else ()), *named]))


def agent_named(config: Config, model: str) -> str | None:
    """None when the name leaves the choice open."""
    folded = model.strip().lower()
    if (found := re.fullmatch(r"(?:openclaw[/:]|agent:)(.+)", folded)) and found[
        1
    ] in config.agents:
        return found[1]
    if folded in DEFAULT:
        return None
    raise ApiError(
        f"There is no model {shown(model)}: here it names an agent. "
        f"Use one of {', '.join(model_names(config))}; x-openclaw-model picks its model.",
        code="model_not_found",
        param="model",
    )
