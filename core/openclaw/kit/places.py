"""Which paths of this computer are OpenClaw's own, its instructions, or the owner's memory."""

import glob
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal

from openclaw import Config
from openclaw.config.keys import leaves
from openclaw.discovery import CHECKOUT

__all__ = ["Places", "Region", "real_path"]

INSTRUCTIONS = (
    "AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "TOOLS.md", "BOOTSTRAP.md", "HEARTBEAT.md",
    "MEMORY.md", "memory.md",
)  # fmt: skip
SKILLS = ("skills", ".agents/skills")
# A workspace's git history holds all the others.
MEMORY = ("USER.md", "BOOTSTRAP.md", "MEMORY.md", "memory.md", "memory", ".git")
MOST_LINKS = 40
_SECRET_IN_STATE = (".env", "agents", "credentials", "devices", "identity", "python", "state")
_READABLE_IN_STATE = ("extensions", "skills", "python/exec", "python/logs", "python/media")
_OWN_SKILLS = "agents/{}/agent/workshop-skills"
_NAMES_SECRET_FILE = re.compile(r"(token|secret|password|key|account)File$", re.I)
_Kind = Literal["free", "readable", "secret"]


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` raises on a circle of links


def _folded(path: Path) -> str:
    """As a file system that ignores case sees it."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def _upwards(path: Path) -> Iterator[str]:
    name = _folded(path)
    while name:
        yield name
        name = name.rpartition("/")[0]
    yield "/"


def _spellings(paths: Iterable[Path]) -> Iterator[Path]:
    """A link counts as much as its target: whoever replaces it chooses the target."""
    for path in paths:
        spellings = {Path(os.path.normpath(path))}
        for _ in range(MOST_LINKS):
            spellings.add(path := Path(os.path.normpath(real_path(path.parent) / path.name)))
            try:
                path = path.parent / path.readlink()
            except OSError:
                break
        yield from spellings


def _links_in(folder: Path) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [Path(entry.path) for entry in entries if entry.is_symlink()]
    return []


class Region:
    """Some files and folders, whether they exist or not, with all that is in them."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.paths = sorted(set(_spellings(paths)))
        self._names = set(map(_folded, self.paths))

    def __contains__(self, path: Path) -> bool:
        return not self._names.isdisjoint(_upwards(path))

    def lies_below(self, folder: Path) -> bool:
        start = _folded(folder).rstrip("/") + "/"
        return any(name.startswith(start) for name in self._names)


class Places:
    """Give it paths with no links in them. It reads the disk: use it in a thread, for one call."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self.state = real_path(config.state_dir)
        self._usual_names: dict[Path, Path] = {}
        self.workspaces = {agent: config.workspace(agent) for agent in config.agents}

    def is_secret(self, path: Path) -> bool:
        """The config, credentials, the store, and the memory and environment of processes."""
        return self._kind(path) == "secret" or bool(re.match(r"/proc/\d+/", str(path)))

    def is_ours(self, path: Path) -> bool:
        """A secret, code that we run, or anything else that we keep."""
        return self._kind(path) != "free"

    def instructions(self, agents: Iterable[str]) -> Region:
        """What the model obeys: those agents' instruction files, and skills."""
        config, folders = self._config, [self.workspaces[agent] for agent in agents]
        skills = [folder / name for folder in folders for name in SKILLS]
        skills += [config.state_dir / "skills", config.home / ".agents/skills"]
        skills += map(config.resolve_path, config.get("skills.load.extraDirs", []))
        linked = [link for folder in skills for link in _links_in(folder)]
        return Region([*(f / name for f in folders for name in INSTRUCTIONS), *skills, *linked])

    def memory(self, agents: Iterable[str]) -> Region:
        """What only the owner may see of those agents' workspaces."""
        config, paths = self._config, []
        for agent in agents:
            holders = ("memory", f"agents.entries.{agent}.memory")
            extra = [name for at in holders for name in config.get(f"{at}.search.extraPaths", [])]
            named = [config.resolve_path(name) if name[:1] == "~" else name for name in extra]
            paths += [self.workspaces[agent] / name for name in (*MEMORY, *named)]
        return Region(paths)

    @cached_property
    def secrets(self) -> Region:
        """Workspaces and readable folders may lie in it: for one path, ask `is_secret`."""
        return Region([self._config.state_dir, *self._secret_files()])

    @cached_property
    def code(self) -> Region:
        config = self._config
        paths = [Path(__file__).parents[1], Path(sys.prefix)]
        paths += [CHECKOUT / "plugins", CHECKOUT / "extensions"] if CHECKOUT else []
        paths += map(config.resolve_path, config.get("plugins.load.paths", []))
        for found in config.plugins:
            if found.origin != "bundled":
                paths += filter(None, (found.root, found.location))
        return Region(paths)

    def _secret_files(self) -> list[Path]:
        config, state = self._config, self._config.state_dir
        named = [
            value
            for at, value in leaves(config.get("channels", {}))
            if isinstance(value, str) and value and _NAMES_SECRET_FILE.search(at[-1])
        ]
        named += filter(None, [config.get("gateway.tls.keyPath")])
        providers = config.get("secrets.providers", {}).values()
        named += [p["path"] for p in providers if isinstance(p, dict) and p.get("path")]
        others = {*self.workspaces.values(), *(state / name for name in _READABLE_IN_STATE)}
        return [
            config.path,
            *config.path.parent.glob(f"{glob.escape(config.path.name)}.*"),  # its backups
            *config.files,
            *map(config.resolve_path, named),
            *(state / name for name in _SECRET_IN_STATE),
            *(link for link in _links_in(state) if link not in others),
        ]

    @cached_property
    def _kinds(self) -> dict[str, _Kind]:
        state = self._config.state_dir
        weakest_first: list[tuple[Iterable[Path], _Kind]] = [
            (_spellings([state]), "secret"),
            (_spellings([*self.workspaces.values(), state / "python/sandboxes"]), "free"),
            (_spellings(state / name for name in _READABLE_IN_STATE), "readable"),
            (_spellings(state / _OWN_SKILLS.format(one) for one in self.workspaces), "readable"),
            (self.code.paths, "readable"),
            (_spellings(self._secret_files()), "secret"),
        ]
        return {_folded(path): kind for paths, kind in weakest_first for path in paths}

    def _kind(self, path: Path) -> _Kind:
        """The nearest folder decides: a workspace may be inside the state folder, or around it."""
        for name in _upwards(self._by_usual_name(path.parent) / path.name):
            if name in self._kinds:
                return self._kinds[name]
        return "free"

    def _by_usual_name(self, folder: Path) -> Path:
        """A bind mount, or macOS's data volume, gives the state folder a second name."""
        if folder not in self._usual_names:
            self._usual_names[folder] = folder
            for above in (folder, *folder.parents):
                with suppress(OSError):
                    if above.samefile(self.state):
                        self._usual_names[folder] = self.state / folder.relative_to(above)
        return self._usual_names[folder]
