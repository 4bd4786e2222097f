"""What can be known of a plugin without importing it: its `plugin.json`, or else its source."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from openclaw import API_VERSION, ConfigError
from openclaw.config.keys import split
from openclaw.config.schema import check_shape

GUARD_HOOKS = ("authorize", "before_tool", "format_reply")
_FIELDS: dict[str, type] = {
    "id": str, "api": int, "version": str, "description": str, "kind": str, "guard": bool,
    "enabledByDefault": bool, "hooks": list, "services": list, "tools": list, "commands": dict,
    "config": dict, "settings": dict, "startsWith": dict,
}  # fmt: skip
_GROUP_PLACES = [
    f"channels.{channel}.{account}{entry}"
    for channel, entries in {
        "*": ("groups.*", "groups.*.topics.*", "guilds.*", "guilds.*.channels.*", "rooms.*"),
        "slack": ("channels.*",),  # IRC's `channels` is a list
    }.items()
    for account in ("", "accounts.*.")
    for entry in entries
]


@dataclass
class Found:
    """A plugin that discovery came across."""

    id: str
    origin: str
    """`path`, `extensions`, `checkout`, `installed` or `bundled`."""
    location: Path | None
    """Its file or package folder."""
    entry_point: str | None = None
    distribution: str | None = None
    root: Path | None = None
    """The file or folder that was dropped in or named, which may be a whole project."""
    manifest: dict[str, Any] = field(default_factory=dict)
    has_manifest: bool = False
    error: str | None = None
    off_because: str | None = None
    overrides: list[str] = field(default_factory=list)

    @property
    def enabled(self) -> bool:
        return self.off_because is None

    @property
    def guard(self) -> bool:
        return bool(
            self.manifest.get("guard") or set(self.manifest.get("hooks", ())) & {*GUARD_HOOKS}
        )

    @property
    def optional(self) -> bool:
        """Whether `plugins.allow` and `plugins.enabled` govern it."""
        return self.origin != "bundled" or self.manifest.get("kind") == "channel"

    @property
    def has_code(self) -> bool:
        """Whether a host has any use for it: CLI commands alone are none."""
        return not self.has_manifest or any(map(self.manifest.get, ("hooks", "services", "tools")))

    @property
    def sections(self) -> dict[str, dict[str, Any]]:
        """The schemas of the parts of the configuration that it owns, by path."""
        own = {f"plugins.entries.{self.id}.config": self.manifest.get("settings")}
        claimed = self.manifest.get("config", {}) | own
        return {_spelt_out(paths): one for paths, one in claimed.items() if one is not None}


def _spelt_out(paths: str) -> str:
    """`<group>` stands for each place where a group's entry can be written."""
    return re.sub(
        r"<group>([^|\s]*)",
        lambda found: " | ".join(place + found[1] for place in _GROUP_PLACES),
        paths,
    )


def examine(found: Found) -> Found:
    """Fill in the manifest, or the reason why the plugin cannot load."""
    location = found.location
    if found.has_manifest:
        return found
    if location is None:
        found.error = f"its module {found.entry_point} is missing; install it again"
        found.manifest = {"guard": True}  # it may have been one
    elif (location / "plugin.json").is_file():
        _read_manifest(found, location / "plugin.json")
    if location and not found.has_manifest:
        found.manifest = _from_source(location)
    return found


def _read_manifest(found: Found, file: Path) -> None:
    try:
        manifest = json.loads(file.read_bytes())
        if isinstance(manifest, dict) and re.fullmatch(r"[\w-]+", str(manifest.get("id", ""))):
            found.id = str(manifest["id"])  # one that was disabled stays so, however broken
        _check(manifest)
    except (OSError, ValueError, re.error, ConfigError) as error:
        found.error = f"{file} is not a valid manifest: {error}"
        return
    found.manifest, found.has_manifest = manifest, True
    if manifest["api"] != API_VERSION:
        found.error = f"it is written for plugin API {manifest['api']}, and this is {API_VERSION}"


def _check(manifest: Any) -> None:
    if not (isinstance(manifest, dict) and {"id", "api"} <= manifest.keys()):
        raise ValueError('it must be an object with an "id" and an "api"')
    for name, kind in _FIELDS.items():
        if not isinstance(value := manifest.get(name, kind()), kind):
            raise ValueError(f'"{name}" must be a {kind.__name__}')
        if kind is list and not _are_names(value):
            raise ValueError(f'"{name}" must be a list of names')
    if not re.fullmatch(r"[\w-]+", manifest["id"]):
        raise ValueError('"id" may have only letters, digits, - and _')
    for section in [manifest.get("settings", {}), *manifest.get("config", {}).values()]:
        check_shape(section if isinstance(section, dict) else repr(section))
    for command in manifest.get("commands", {}).values():
        if not (
            isinstance(command, dict) and _are_names([command.get("run"), command.get("help", "")])
        ):
            raise ValueError('each command needs a "run", such as "cli:main"')
    starts = manifest.get("startsWith", {})
    if starts.keys() - {"config", "env"} or not all(map(_are_names, starts.values())):
        raise ValueError('"startsWith" may have only the lists "config" and "env"')
    for path in starts.get("config", ()):
        split(path)


def _are_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _from_source(location: Path) -> dict[str, Any]:
    """Patterns, not a parse: a guard with a syntax error must still be known as a guard."""
    files = [location] if location.suffix == ".py" else sorted(location.rglob("*.py"))
    try:
        texts = [f.read_bytes().replace(b"\0", b"").decode("utf-8-sig", "replace") for f in files]
        described = (
            (location / "plugin.json").read_bytes() if (location / "plugin.json").is_file() else b""
        )
    except OSError:
        return {"guard": True}  # it may be one
    source = "\n".join(texts)
    defined = re.findall(r"@[\w.]*?(hookimpl|tool)\b.*?(?:\bdef\s+(\w+)|\Z)", source, re.DOTALL)
    defined = [(mark, name) for mark, name in defined if name]
    summary = re.match(r"(?:\s*#.*\n)*\s*(?:\"\"\"|''')\s*(.*?)(?:\"\"\"|'''|$)", source, re.M)
    return {
        "description": summary[1].strip() if summary else "",
        "hooks": list(dict.fromkeys(name for mark, name in defined if mark == "hookimpl")),
        "tools": [name for mark, name in defined if mark == "tool"],
        "guard": bool(re.search(rf"\b({'|'.join(GUARD_HOOKS)})\b", source))
        or b'"guard"' in described,
    }
