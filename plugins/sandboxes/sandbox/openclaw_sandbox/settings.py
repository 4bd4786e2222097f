"""What the configuration says about one turn's sandbox."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from openclaw import Config, OpenClawError, Turn
from openclaw.services import Mount

GRANTS = ("memory", "instructions")
_SIZE = re.compile(r"(\d+(?:\.\d+)?) ?([kmgt]?)i?b?", re.I)
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)


class Settings:
    def __init__(self, config: Config, turn: Turn) -> None:
        self.config, self.turn = config, turn
        self.own = config.settings("sandbox")

    def get(self, key: str) -> Any:
        return self.config.for_agent(self.turn.agent, f"sandbox.{key}")

    def is_written(self, key: str) -> bool:
        """By a person, rather than a default."""
        section, _, name = key.partition(".")
        return any(name in (found or {}) for found in self._layers(section))

    @property
    def confines(self) -> bool:
        if not self.turn.message.is_private:
            return True
        if (mode := self.get("mode")) == "non-main":
            return self.turn.session.key != f"agent:{self.turn.agent}:main"
        return bool(mode == "all")

    @property
    def access(self) -> str:
        return str(self.get("workspaceAccess"))

    @property
    def grants(self) -> set[str]:
        if self.turn.message.is_private:
            return set(GRANTS)
        table = self.own["grants"]
        return set(table.get(self.turn.agent, table.get("*", ())))

    @property
    def folder_name(self) -> str:
        """The same for all turns that share a folder. Folders are kept, so it must not change."""
        turn, chat, scope = self.turn, self.turn.message.chat, self.get("scope")
        whose = "owner" if turn.message.is_private else "others"
        facts = {"shared": [], "session": [turn.session.key], "agent": [turn.agent]}[scope]
        if scope == "agent" and not turn.message.is_private:
            facts += [chat.channel, chat.account, chat.id, turn.sender.role, turn.sender.id]
        return f"{whose}-{hashlib.sha256(json.dumps([scope, *facts]).encode()).hexdigest()[:32]}"

    @property
    def network(self) -> str | None:
        name = str(self.get("docker.network"))
        if name == "host" or name.startswith(("container:", "ns:")):
            raise OpenClawError(f'sandbox.docker.network may not be "{name}". Use "bridge".')
        return None if name == "none" else name

    @property
    def memory(self) -> int:
        if not (size := _SIZE.fullmatch(str(self.get("docker.memory")).strip())):
            raise OpenClawError('sandbox.docker.memory is not a size. Write one such as "512m".')
        return int(float(size[1]) * 1024 ** " kmgt".index(size[2].lower() or " "))

    @property
    def env(self) -> dict[str, str]:
        env = {k: str(v) for found in self._layers("docker.env") for k, v in (found or {}).items()}
        for name, value in env.items():
            if not _NAME.fullmatch(name) or re.search(r"[\0\r\n]", value):
                raise OpenClawError(
                    f"sandbox.docker.env cannot pass {name!r}. Use a plain name and one line."
                )
        return env

    @property
    def binds(self) -> list[Mount]:
        """Their sources are as written, links and all."""
        return [self._bind(bind) for found in self._layers("docker.binds") for bind in found or ()]

    def _bind(self, bind: str) -> Mount:
        parts = re.fullmatch(r"([^:\0]+):/++([^:\0]+)(?::(ro|rw))?", bind)
        if not parts or ".." in Path(parts[2]).parts:
            raise OpenClawError(
                f'sandbox.docker.binds has "{bind}". Write it as "/here:/inside:ro", or with rw.'
            )
        source, target = self.config.resolve_path(parts[1]), Path("/", parts[2])
        return Mount(source=source, target=target, writable=parts[3] != "ro")

    def _layers(self, key: str) -> list[Any]:
        holders = ("agents.defaults", f"agents.entries.{self.turn.agent}")
        return [self.config.get(f"{holder}.sandbox.{key}") for holder in holders]
