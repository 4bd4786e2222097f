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
    if isinstance(config.get(path), str):
        config.edit({path: {"primary": _as_written(config, path), "fallbacks": names}})
        return
    path = (*path, "fallbacks")
    written = dict(zip(config.get(path, []), _as_written(config, path) or [], strict=True))
    config.edit({path: [written.get(name, name) for name in names]})


def _as_written(config: Config, path: tuple[str, ...]) -> Any:
    """With each `${VAR}` still in place, unless the key has an older spelling."""
    node: Any = config.written
    for key in path:
        node = node.get(key) if isinstance(node, dict) else None
    return node or config.get(path)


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
