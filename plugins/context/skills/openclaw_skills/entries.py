"""A skill's place under `skills.entries`, and the variables that it is given."""

import json
import re
from typing import Any

from openclaw import Config, ConfigError
from openclaw.services import Skill

_OUR_KEYS = re.compile(
    r"OPENCLAW_.*|(ANTHROPIC|AWS|AZURE|CEREBRAS|COHERE|DASHSCOPE|DEEPSEEK|DISCORD|FIREWORKS|GEMINI"
    r"|GOOGLE|GROQ|HF|MINIMAX|MISTRAL|MOONSHOT|OPENAI|OPENROUTER|SLACK|TELEGRAM|TOGETHER|XAI|ZAI)"
    r"_.*(KEYS?|TOKEN)(_\w+)?"
)
_SECTIONS_WITH_KEYS = ("models", "channels", "gateway")


class Entry:
    def __init__(self, config: Config, skill: Skill) -> None:
        self._config, self._skill = config, skill
        key = skill.key or skill.name
        self.path = f"skills.entries.{key}" if "." not in key else f'skills.entries["{key}"]'
        written = config.get(("skills", "entries", key), {})
        self.enabled = written.get("enabled") is not False
        given = {skill.primary_env: written.get("apiKey")} | written.get("env", {})
        self._given = {k: v for k, v in given.items() if k and v not in (None, "")}

    @property
    def names(self) -> list[str]:
        """The variables that have a value for this skill."""
        declared = (*self._skill.needs.env, self._skill.primary_env)
        return list(dict.fromkeys([*self._given, *filter(self._may_inherit, declared)]))

    async def variables(self) -> dict[str, str]:
        values = {}
        for name in self.names:
            try:
                values[name] = await self._value(name)
            except ConfigError as error:
                raise ConfigError(f"{name} for the skill {self._skill.name}: {error}") from error
        return values

    def why_lacking(self, name: str) -> str | None:
        place = "apiKey" if name == self._skill.primary_env else f"env.{name}"
        if name in self._given:
            unset = _unset_variable(self._config, self._given[name])
            return unset and f"{self.path}.{place} names {unset}, which is not set. Put it in .env."
        if self._may_inherit(name):
            return None
        if self._config.env.get(name):
            remedy = f'To share it, set {self.path}.{place} to "${{{name}}}".'
            return f"{name} is a key of OpenClaw's own, which no skill gets by asking. {remedy}"
        return f"the variable {name} is not set. Set {self.path}.{place}."

    async def _value(self, name: str) -> str:
        if name not in self._given:
            return self._config.env[name]
        value = self._given[name]
        if isinstance(value, bool | int | float):
            return json.dumps(value)
        if isinstance(value, str) and value.startswith("/") and "${" not in value:
            return value  # hiding a path everywhere would garble ordinary output
        return await self._config.secret(value) or ""

    def _may_inherit(self, name: str) -> bool:
        config = self._config
        if not (value := config.env.get(name)):
            return False
        if config.redact(value) == value:
            return True
        in_use = json.dumps([config.get(section) for section in _SECTIONS_WITH_KEYS])
        return not (_OUR_KEYS.fullmatch(name) or value in in_use or f'"{name}"' in in_use)


def _unset_variable(config: Config, value: Any) -> str | None:
    if isinstance(value, dict):
        is_unset = value.get("source") == "env" and not config.env.get(str(value.get("id")))
        return str(value.get("id")) if is_unset else None
    found = re.search(r"\$\{(\w+)\}", str(value))
    return found[1] if found and not config.env.get(found[1]) else None
