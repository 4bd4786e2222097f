"""What the config, exec-approvals.json and a call itself ask for."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, NamedTuple, Self

from openclaw import Config, Turn
from openclaw.kit.chats import is_listed

from . import approvals_file
from .approvals_file import CHOICES, Listed, Stored
from .programs import runs_other_code
from .safe_bins import USAGES

MODES = {
    "deny": {"security": "deny"},
    "allowlist": {"security": "allowlist", "ask": "off"},
    "ask": {"security": "allowlist", "ask": "on-miss"},
    "auto": {"security": "allowlist", "ask": "on-miss"},
    "full": {"security": "full", "ask": "off"},
}
UNSET = {"security": "full", "ask": "on-miss"}


class Level(NamedTuple):
    value: str
    because: str


@dataclass(frozen=True)
class Settings:
    config: Config
    agent: str
    stored: Stored

    @classmethod
    def for_the_host(cls, config: Config, agent: str) -> Self:
        """It blocks."""
        return cls(config, agent, approvals_file.read(config, agent))

    def get(self, key: str) -> Any:
        own = self.config.get(("agents", "entries", self.agent, "tools", "exec", key))
        return self.config.get(("tools", "exec", key)) if own is None else own

    def level(self, key: str, arguments: dict[str, Any]) -> Level:
        """`security` or `ask`: the strictest that any source names."""
        found = self._configured(key)
        if value := self.stored.levels.get(key):
            found.append(Level(value, f'{key} is "{value}" in {approvals_file.NAME}'))
        found = found or [Level(UNSET[key], f"tools.exec.{key} is not set")]
        if value := arguments.get(key):
            found.append(Level(value, f'the call itself says {key} "{value}"'))
        return max(found, key=lambda level: CHOICES[key].index(level.value))

    def _configured(self, key: str) -> list[Level]:
        """An agent's own word stands in for the global one."""
        for path in (f"agents.entries.{self.agent}.tools.exec", "tools.exec"):
            scope = self.config.get(path, {})
            said = {key: scope.get(key), "mode": MODES.get(scope.get("mode"), {}).get(key)}
            if found := [Level(v, f'{path}.{k} is "{scope[k]}"') for k, v in said.items() if v]:
                return found
        return []

    @property
    def allowlist(self) -> list[Listed]:
        ours = self.config.settings("exec-policy")
        patterns = [*ours["allowlist"], *ours["agents"].get(self.agent, {}).get("allowlist", ())]
        return [*(Listed(pattern.strip()) for pattern in patterns), *self.stored.allowlist]

    def warnings(self) -> Iterator[str]:
        listed, safe = [one.pattern for one in self.allowlist], self.get("safeBins")
        for names, place in ((listed, "the exec allow list"), (safe, "tools.exec.safeBins")):
            if open_ended := [n for n in names if runs_other_code(PurePath(n).name.rstrip("*"))]:
                yield (
                    f"What runs whatever it is given is never approved automatically, though "
                    f"{place} has it. Remove {_quoted(open_ended)}."
                )
        if idle := [n for n in safe if n not in USAGES and not runs_other_code(PurePath(n).name)]:
            yield (
                f"Only {', '.join(USAGES)} can be kept to their input, so others have no effect "
                f"in tools.exec.safeBins. Move {_quoted(idle)} to the exec allow list."
            )

    def why_not_elevated(self, turn: Turn) -> str | None:
        """The agent's `elevated` only narrows the global one."""
        if turn.sender.role != "owner":
            return "a guest's command never leaves the sandbox"
        message, channel = turn.message, turn.message.chat.channel
        for path in ("tools.elevated", f"agents.entries.{self.agent}.tools.elevated"):
            scope, required = self.config.get(path, {}), path == "tools.elevated"
            if scope.get("enabled") is False:
                return f"{path}.enabled is false"
            listed = is_listed(self.config, scope.get("allowFrom", {}).get(channel, ()), message)
            # A terminal or a client has no id on a platform that a list could name.
            if message.vouched and not listed and required and not scope.get("enabled"):
                return f"leaving the sandbox needs {path}.enabled"
            if not (message.vouched or listed) and (required or "allowFrom" in scope):
                return f"{path}.allowFrom.{channel} does not list the sender"
        return None


def _quoted(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
