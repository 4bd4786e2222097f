"""What goes into a backup, and under which name. Names are paths in the restored state folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from openclaw import Config
from openclaw.kit.places import real_path

CONFIG, STORE, DUMP = "openclaw.json", "python/store.sqlite", "python/postgres.sql"
SET_ASIDE = "python/set-aside"
DOWNLOADS = ("python/models", "python/speech", "python/voices")
LOCK, WORKERS = "python/gateway/lock", "python/workers"
LEFT_OUT = {
    *DOWNLOADS, DUMP, LOCK, SET_ASIDE, WORKERS, "python/bubblewrap", "python/docker", "python/exec",
    "python/gateway/running.json", "python/logs", "python/memory", "python/migrating",
    "python/seatbelt", "python/site", "python/transcripts",
}  # fmt: skip
REBUILT = re.compile(
    r"(.*/)?(__pycache__|node_modules)|python/browser/.*/(\w* ?Cache|Singleton\w+)", re.S
)
MARKS_OF_REBUILT = ("CACHEDIR.TAG", "pyvenv.cfg")
LINKS_FOLLOWED_IN = ("", "python", "extensions", "skills")
"""Only the owner makes links there: to a larger disk, or to a plugin in the works."""
NAMES_SECRET_FILE = re.compile(r"(token|secret|password|key)(File|Path)$", re.I)
Keys = tuple[str, ...]


class Contents:
    def __init__(self, config: Config, *, workspaces: bool, only_config: bool) -> None:
        self.roots = {CONFIG: real_path(config.path)}
        """The files and folders to go through, by name."""
        self.settings: list[tuple[list[str], str]] = []
        self.notes: list[str] = []
        self._skipped: set[Path] = set()
        self._workspaces = {real_path(config.workspace(agent)) for agent in config.agents}
        if not only_config:
            self._add_state(real_path(config.state_dir))
        for file in config.files[1:]:
            self._add_included(file, real_path(config.path.parent))
        if only_config:
            return
        if not workspaces:
            self._skipped = self._workspaces
        for keys, written in _named_paths(config):
            path = real_path(config.resolve_path(written))
            if path.exists() and path not in self._skipped:
                self.settings.append(([*keys], self.name_of(path) or self._add_outside(path)))
        self.roots = {name: path for name, path in self.roots.items() if path not in self._skipped}

    def name_of(self, path: Path) -> str | None:
        holders = [name for name, root in self.roots.items() if path.is_relative_to(root)]
        nearest = max(holders, key=lambda name: len(self.roots[name].parts), default=None)
        return nearest if nearest is None else str(nearest / path.relative_to(self.roots[nearest]))

    def walk(self) -> Iterator[tuple[str, Path]]:
        """The store comes first, so that every file which it speaks of is there already."""
        if "" in self.roots and (store := real_path(self.roots[""] / STORE)).exists():
            yield STORE, store
        for name, root in self.roots.items():
            if root.exists():
                yield from (found for found in self._below(name, root) if found[0] != STORE)

    def _below(self, name: str, path: Path) -> Iterator[tuple[str, Path]]:
        yield name, path
        if path.is_symlink() or not path.is_dir():
            return
        try:
            children = sorted(path.iterdir())
        except OSError as error:
            self.notes.append(f"{path} is left out: {error.strerror}.")
            return
        for child in children:
            own = f"{name}/{child.name}".lstrip("/")
            elsewhere = own in self.roots or child in self._skipped or child == self.roots.get("")
            # A virtual environment may have been made right in a workspace.
            if not elsewhere and (child in self._workspaces or not _is_left_out(own, child)):
                yield from self._below(own, child)

    def _add_state(self, state: Path) -> None:
        self.roots[""] = state
        for folder in LINKS_FOLLOWED_IN:
            for link in sorted((state / folder).glob("*")):
                name = str(link.relative_to(state))
                outside = link.is_symlink() and link.exists() and not self.name_of(real_path(link))
                if outside and name not in LEFT_OUT and name not in self.roots:
                    self.roots[name] = real_path(link)

    def _add_included(self, file: Path, config_folder: Path) -> None:
        if not file.is_relative_to(config_folder):
            name = self.name_of(file) or self._add_outside(file)
            self.notes.append(f"{file} is kept as {name}. After a restore, see to its $include.")
        elif self.name_of(file) != (name := str(file.relative_to(config_folder))):
            self.roots[name] = file

    def _add_outside(self, path: Path) -> str:
        name, state = f"restored/{path.name or 'root'}", self.roots.get("")
        while name in self.roots or (state and (state / name).exists()):
            name = f"restored/_{name.removeprefix('restored/')}"
        self.roots[name] = path
        return name


def _is_left_out(name: str, path: Path) -> bool:
    marked = any(os.path.exists(path / mark) for mark in MARKS_OF_REBUILT)  # noqa: PTH110
    return name in LEFT_OUT or bool(REBUILT.fullmatch(name)) or marked


def _named_paths(config: Config) -> Iterator[tuple[Keys, str]]:
    """Workspaces, plugins, skills and files of secrets."""
    for keys, value in _texts(config.get(())):
        match keys:
            case (
                ("agents", "defaults", "workspace")
                | ("agents", "entries", _, "workspace")
                | ("plugins", "load", "paths", _)
                | ("skills", "load", "extraDirs", _)
                | ("secrets", "providers", _, "path")
                | ("gateway", "tls", "certPath" | "keyPath")
            ):
                yield keys, value
            case ("channels", *_, last) if NAMES_SECRET_FILE.search(last):
                yield keys, value


def _texts(node: Any, at: Keys = ()) -> Iterator[tuple[Keys, str]]:
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _texts(child, (*at, str(key)))
    elif isinstance(node, str) and node:
        yield at, node
