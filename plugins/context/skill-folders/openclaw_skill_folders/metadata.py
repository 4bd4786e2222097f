"""`metadata.openclaw`: what a skill needs, and how its author would have that installed."""

import re
from typing import Any

from openclaw.services import SkillNeeds

from .values import MOST_ITEMS, flag, line, names

NAMESPACES = ("openclaw", "clawdbot", "moltbot", "clawdis")
SYSTEMS = {"macos": "darwin", "mac": "darwin", "osx": "darwin", "windows": "win32"}
INSTALLER_LABELS = ("id", "label", "description")
VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def read_metadata(metadata: Any, warnings: list[str]) -> dict[str, Any]:
    """Fields of `Skill`."""
    metadata = _table(metadata, "metadata", warnings)
    namespace = next((name for name in NAMESPACES if metadata.get(name)), NAMESPACES[0])
    own = _table(metadata.get(namespace), f"metadata.{namespace}", warnings)
    if "requires" in metadata and "requires" not in own:
        warnings.append("metadata.requires is ignored. Move it under metadata.openclaw.")
    requires = _table(own.get("requires"), f"metadata.{namespace}.requires", warnings)
    if (primary := line(own.get("primaryEnv"))) and not VARIABLE.fullmatch(primary):
        warnings.append("primaryEnv is ignored. Give the name of one variable.")
        primary = ""
    systems = names(own, "os", warnings) or names(requires, "os", warnings)
    needs = SkillNeeds(
        os=tuple(SYSTEMS.get(name.lower(), name.lower()) for name in systems),
        bins=names(requires, "bins", warnings),
        any_bins=names(requires, "anyBins", warnings),
        env=names(requires, "env", warnings),
        config=names(requires, "config", warnings),
        always=flag(own, "always", False, warnings),
    )
    install = own.get("install") or []
    installers = map(_installer, install[:MOST_ITEMS] if isinstance(install, list) else [install])
    fields = {"needs": needs, "primary_env": primary, "installers": tuple(filter(None, installers))}
    fields |= {"key": line(own.get("skillKey")), "emoji": line(own.get("emoji"), 8)}
    return fields | ({"homepage": line(own["homepage"])} if own.get("homepage") else {})


def _table(value: Any, name: str, warnings: list[str]) -> dict[str, Any]:
    if value and not isinstance(value, dict):
        warnings.append(f"{name} is ignored. Write it as keys with values.")
    return value if isinstance(value, dict) else {}


def _installer(entry: Any) -> str:
    if not isinstance(entry, dict):
        return line(entry)
    facts = (line(value) for key, value in entry.items() if key not in INSTALLER_LABELS)
    return line(" ".join(facts), 400) or line(entry.get("label"))
