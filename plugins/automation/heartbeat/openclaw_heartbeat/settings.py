"""One agent's heartbeat, as the configuration has it."""

from dataclasses import dataclass
from typing import Any

from openclaw import Config
from openclaw.kit import times
from openclaw.kit.chats import account_id, known_agent

SHORTEST_SECONDS = 60


@dataclass(frozen=True)
class Settings:
    config: Config
    agent: str

    def __getitem__(self, key: str) -> Any:
        return self.config.for_agent(self.agent, f"heartbeat.{key}")

    @property
    def every(self) -> float:
        """Seconds between regular beats; 0 if it has none."""
        seconds = times.seconds(self["every"]) if self.agent in _beating(self.config) else 0
        return seconds and max(seconds, SHORTEST_SECONDS)

    def session_key(self, name: str | None = None) -> str:
        name = name or self["session"]
        return name if name.startswith("agent:") else f"agent:{self.agent}:{name.lower()}"

    @property
    def zone_name(self) -> str | None:
        name = self["activeHours.timezone"]
        usual = self.config.for_agent(self.agent, "userTimezone")
        return None if name == "local" else name if name != "user" and times.zone(name) else usual

    def is_active(self, now: float) -> bool:
        local = times.local(now, self.zone_name)
        start, end = (self[f"activeHours.{edge}"].zfill(5) for edge in ("start", "end"))
        clock = f"{local:%H:%M}"
        return start <= clock < end if start <= end else not end <= clock < start


def agent_for(config: Config, name: str | None) -> str:
    """The one that is named; else the default, or the first that beats."""
    usual = config.default_agent or _beating(config)[0]
    return known_agent(config, account_id(name) if name else usual)


def _beating(config: Config) -> list[str]:
    own = [
        a for a in config.agents if config.get(("agents", "entries", a, "heartbeat")) is not None
    ]
    chosen = config.get("agents.defaults.heartbeat.agentId") or config.default_agent
    return own or ([account_id(chosen)] if chosen else config.agents)
