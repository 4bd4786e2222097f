"""The changes that `openclaw models` makes to the configuration."""

from typing import Any

from openclaw import Config

from .choices import Choices


def _model_path(agent: str | None) -> tuple[str, ...]:
    return ("agents", "entries", agent, "model") if agent else ("agents", "defaults", "model")


def set_primary(config: Config, agent: str | None, ref: str) -> None:
    path = _model_path(agent)
    config.edit({path if isinstance(config.get(path), str) else (*path, "primary"): ref})


def set_fallbacks(config: Config, agent: str | None, names: list[str]) -> None:
    path = _model_path(agent)
    if isinstance(primary := config.get(path), str):
        config.edit({path: {"primary": primary, "fallbacks": names}})
    else:
        config.edit({(*path, "fallbacks"): names})


def set_alias(choices: Choices, ref: str, alias: str | None) -> Config:
    written = choices.config.get("agents.defaults.models", {})
    key = next((key for key in written if choices.spelled(key) == ref), ref)
    changes: dict[str | tuple[str, ...], Any] = {
        ("agents", "defaults", "models", key, "alias"): alias
    }
    if alias and not choices.allowed:
        # Without a list of its own, the keys of `models` are read as the only models allowed.
        changes["agents.defaults.modelPolicy.allow"] = []
    return choices.config.edit(changes)
