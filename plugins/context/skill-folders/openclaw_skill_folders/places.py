"""The folders in which skills are looked for."""

from pathlib import Path
from typing import NamedTuple

from openclaw import Config

BUNDLED = "bundled"


class Root(NamedTuple):
    source: str
    folder: Path


def roots(config: Config, agent: str) -> list[Root]:
    """Strongest first."""
    workspace, state = config.workspace(agent), config.state_dir
    outside = [found for found in config.plugins if found.enabled and found.origin != "bundled"]
    return [
        Root("workspace", workspace / "skills"),
        Root("project", workspace / ".agents/skills"),
        Root("personal", config.home / ".agents/skills"),
        Root("managed", state / "skills"),
        Root("workshop", state / "agents" / agent / "agent/workshop-skills"),
        Root(BUNDLED, Path(__file__).with_name("bundled")),
        *(Root("extra", config.resolve_path(name)) for name in config.get("skills.load.extraDirs")),
        *(Root("plugin", found.location / "skills") for found in outside if found.location),
    ]
