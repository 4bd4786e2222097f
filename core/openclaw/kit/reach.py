"""The files that a turn can reach, opened so that no link or race leads anywhere else.

Links are followed here, not by the system. The path that results is checked, and then opened one
folder at a time with links forbidden. So the file that is opened is the one that was checked.
"""

import errno
import math
import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from openclaw import Config, Host, OpenClawError, Turn
from openclaw.kit.places import MOST_LINKS, Places, real_path
from openclaw.services import Confinement, Mount, Walls

__all__ = ["FolderEntry", "OutOfReach", "Reach", "is_confined", "walls_for"]

# A sandbox can build what would take us hours to go through.
MOST_DEPTH, MOST_STEPS, MOST_SEARCHED = 200, 1000, 50_000
SECRET = (
    "OpenClaw's own files may hold secrets, so they are not handed over. "
    "Settings are shown by `openclaw config get`"
)
_PASSING = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
_QUIETLY = os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY  # a pipe would block
_MADE_UP_FOLDER = os.stat_result((stat.S_IFDIR | 0o555, *[0] * 9))
_Names = dict[tuple[int, int], set[Path]]


class OutOfReach(PermissionError):
    """Its `strerror` is a cause and a remedy, to follow `Cannot read x: `."""

    def __init__(self, why: str) -> None:
        super().__init__(errno.EACCES, why)


@dataclass(frozen=True, order=True)
class FolderEntry:
    name: str
    kind: Literal["folder", "file", "link", "other"]


async def walls_for(host: Host, turn: Turn) -> Walls | None:
    """`Confinement.walls`. Without that service, only the owner's direct chats get the host."""
    if found := host.services(Confinement):
        return await found[0].walls(turn)
    if turn.message.is_private:
        return None
    raise OpenClawError(
        "Guests and groups reach files and commands only in a sandbox, and no plugin provides one. "
        "The owner can run: openclaw plugins enable sandbox"
    )


async def is_confined(host: Host, turn: Turn) -> bool:
    """Whether the turn is kept from the host. No sandbox is tried."""
    found = host.services(Confinement)
    return await found[0].confines(turn) if found else not turn.message.is_private


class Reach:
    """Paths are the turn's own: a sandbox's, if it has one. Methods block, and raise `OSError`."""

    def __init__(self, config: Config, turn: Turn, walls: Walls | None) -> None:
        self._config, self._workspace, self.walls = config, turn.workspace, walls
        self.start = walls.inside(walls.folder) if walls else turn.workspace
        """Where relative paths start."""
        own = config.get(("agents", "entries", turn.agent, "tools", "fs", "workspaceOnly"))
        self._workspace_only = config.get("tools.fs.workspaceOnly") if own is None else own

    @classmethod
    async def of(cls, host: Host, turn: Turn) -> Self:
        """For one call. Raises `OpenClawError` if the turn needs a sandbox and has none."""
        return cls(host.config, turn, await walls_for(host, turn))

    @cached_property
    def places(self) -> Places:
        return Places(self._config)

    # From a name to a place

    def locate(self, name: str) -> Path:
        if name == "~" or name.startswith("~/"):
            return (self.start if self.walls else self._config.home) / name[2:].lstrip("/")
        return self.start / name

    def resolve(self, path: Path) -> Path:
        """Without links and `..`. It need not exist, nor be within reach."""
        if ".." not in path.parts and len(path.parts) <= MOST_DEPTH and path.root == "/":
            with suppress(OSError):  # most paths have no link, and this finds out at once
                if not stat.S_ISLNK(self._status(self._on_host(path)).st_mode):
                    return path
        resolved, waiting, links = Path("/"), list(reversed(path.parts[1:])), 0
        for _ in range(MOST_STEPS):
            if not waiting:
                return resolved
            step = resolved.parent if (name := waiting.pop()) == ".." else resolved / name
            if len(step.parts) > MOST_DEPTH:
                break
            if (target := self._link_at(step)) is None:
                resolved = step
                continue
            if (links := links + 1) > MOST_LINKS:
                raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
            resolved = Path("/") if target.root else resolved
            waiting += reversed(target.parts[bool(target.root) :])
        raise OSError(errno.ENAMETOOLONG, os.strerror(errno.ENAMETOOLONG))

    def source(self, resolved: Path, *, writing: bool = False) -> Path:
        """Where a resolved path is on this computer, if it is within reach."""
        source = self._on_host(resolved)
        if self.walls and writing and not self._mount_of(resolved).writable:
            raise OutOfReach(f"the sandbox can only read it. Write in {self.start}")
        if self._workspace_only and not self._is_allowed(source, writing=writing):
            raise OutOfReach("tools.fs.workspaceOnly is set. Use a path in the workspace")
        return source

    def is_granted(self, source: Path) -> bool:
        """Whether it is in the workspace, or in a folder that the config gives for writing."""
        return self._is_allowed(source, writing=True)

    def is_secret(self, resolved: Path, status: os.stat_result | None = None) -> bool:
        """With its `status`, also if it is a hard link to a secret. A sandbox is given none."""
        if self.walls:
            return False
        names = {resolved}
        if status and status.st_nlink > 1:
            names |= self._secret_names.get((status.st_dev, status.st_ino), set())
        return any(map(self.places.is_secret, names))

    # Opening

    @contextmanager
    def open(self, path: Path, *, secrets: bool = False, writing: bool = False) -> Iterator[int]:
        """A descriptor of a regular file. Our secrets are refused, unless asked for."""
        source = self.source(self.resolve(path), writing=writing)
        if not secrets and any(map(self.is_secret, {Path(os.path.normpath(path)), source})):
            raise OutOfReach(SECRET)
        with _folder(source.parent) as folder:
            # Merely opening a device can have effects.
            _require_regular(os.stat(source.name or ".", dir_fd=folder, follow_symlinks=False))
            access = os.O_RDWR if writing else os.O_RDONLY
            descriptor = os.open(source.name, access | _QUIETLY, dir_fd=folder)
        try:
            _require_regular(status := os.fstat(descriptor))
            if status.st_nlink > 1 and not secrets and self.is_secret(source, status):
                raise OutOfReach(SECRET)
            if status.st_nlink > 1 and (self.walls or self._workspace_only):
                self._require_all_names(status, writing=writing)
            yield descriptor
        finally:
            os.close(descriptor)

    def folder(self, resolved: Path) -> AbstractContextManager[int]:
        """A descriptor of a folder, for `dir_fd`."""
        return _folder(self.source(resolved))

    def holder(self, resolved: Path) -> AbstractContextManager[int]:
        """A descriptor of the folder in which to make, replace or delete the path's last name."""
        source = self.source(resolved, writing=True)
        if source.name != resolved.name:
            raise OutOfReach("it is mounted under another name. Change it with a command")
        return _folder(source.parent)

    def status(self, resolved: Path) -> os.stat_result:
        """Of a link, if that is what the path ends in."""
        if self._mounts_below(resolved):
            return _MADE_UP_FOLDER
        return self._status(self.source(resolved))

    def entries(self, path: Path) -> Iterator[FolderEntry]:
        if mounts := self._mounts_below(resolved := self.resolve(path)):
            for name in dict.fromkeys(m.target.relative_to(resolved).parts[0] for m in mounts):
                with suppress(OSError):
                    is_folder = stat.S_ISDIR(self.status(resolved / name).st_mode)
                    yield FolderEntry(name, "folder" if is_folder else "file")
            return
        with self.folder(resolved) as passing:
            descriptor = os.open(".", os.O_RDONLY, dir_fd=passing)
        try:
            with os.scandir(descriptor) as found:
                yield from map(_entry, found)
        finally:
            os.close(descriptor)

    def hard_links(self, status: os.stat_result, *, writing: bool) -> set[Path]:
        """The names that a file has in the walls or allowed folders, as paths of this computer."""
        names = self._writable_names if writing else self._readable_names
        return names.get((status.st_dev, status.st_ino), set())

    # The rules

    def _on_host(self, resolved: Path) -> Path:
        if not self.walls:
            return resolved
        mount = self._mount_of(resolved)
        return mount.source / resolved.relative_to(mount.target)

    def _mount_of(self, resolved: Path) -> Mount:
        for folder in (resolved, *resolved.parents):
            if folder in self._mounts:
                return self._mounts[folder]
        raise OutOfReach(f"it is outside the sandbox's folders. Use a path in {self.start}")

    def _mounts_below(self, resolved: Path) -> list[Mount]:
        """A folder that is above mounts has nothing but them."""
        return [mount for target, mount in self._mounts.items() if resolved in target.parents]

    @cached_property
    def _mounts(self) -> dict[Path, Mount]:
        return {mount.target: mount for mount in self.walls.mounts} if self.walls else {}

    @cached_property
    def _writable_folders(self) -> list[Path]:
        own = [self.walls.folder] if self.walls else []
        return [real_path(self._workspace), *own, *self._listed("folders")]

    @cached_property
    def _readable_folders(self) -> list[Path]:
        handed = [self.places.state / "python" / name for name in ("exec", "media")]
        if self.walls:
            handed = [self.walls.inbox] if self.walls.inbox else []
        return [*self._writable_folders, *handed, *self._listed("readOnlyFolders")]

    def _listed(self, key: str) -> list[Path]:
        names = self._config.settings("files").get(key, [])
        return [real_path(self._config.resolve_path(name)) for name in names]

    def _is_allowed(self, source: Path, *, writing: bool) -> bool:
        folders = self._writable_folders if writing else self._readable_folders
        return any(source.is_relative_to(folder) for folder in folders)

    def _require_all_names(self, status: os.stat_result, *, writing: bool) -> None:
        if len(self.hard_links(status, writing=writing)) < status.st_nlink:
            raise OutOfReach("it is a hard link to a file outside the allowed folders. Use a copy")

    @cached_property
    def _readable_names(self) -> _Names:
        mounted = [mount.source for mount in self._mounts.values()]
        return _linked_files(mounted or self._readable_folders)

    @cached_property
    def _writable_names(self) -> _Names:
        mounted = [mount.source for mount in self._mounts.values() if mount.writable]
        return _linked_files(mounted or self._writable_folders)

    @cached_property
    def _secret_names(self) -> _Names:
        return _linked_files(self.places.secrets.paths, self.places.is_secret, math.inf)

    def _link_at(self, resolved: Path) -> Path | None:
        with suppress(OSError):
            source = self._on_host(resolved)
            with _folder(source.parent) as folder:
                return Path(os.readlink(source.name, dir_fd=folder))
        return None

    def _status(self, source: Path) -> os.stat_result:
        with _folder(source.parent) as folder:
            return os.stat(source.name or ".", dir_fd=folder, follow_symlinks=False)


@contextmanager
def _folder(source: Path) -> Iterator[int]:
    descriptor = os.open("/", _PASSING)
    try:
        for name in source.parts[1:]:
            above, descriptor = descriptor, os.open(name, _PASSING, dir_fd=descriptor)
            os.close(above)
        yield descriptor
    finally:
        os.close(descriptor)


def _require_regular(status: os.stat_result) -> None:
    if stat.S_ISDIR(status.st_mode):
        raise IsADirectoryError(errno.EISDIR, "It is a folder, not a regular file")
    if not stat.S_ISREG(status.st_mode):
        raise OutOfReach("it is a pipe, socket or device, not a regular file. Name another")


def _entry(entry: os.DirEntry[str]) -> FolderEntry:
    if entry.is_symlink():
        return FolderEntry(entry.name, "link")
    if entry.is_dir(follow_symlinks=False):
        return FolderEntry(entry.name, "folder")
    return FolderEntry(entry.name, "file" if entry.is_file(follow_symlinks=False) else "other")


def _linked_files(
    roots: Iterable[Path], enters: Callable[[Path], bool] = bool, most: float = MOST_SEARCHED
) -> _Names:
    """The files that have several names, by identity, among the first so many."""
    names: _Names = defaultdict(set)
    waiting, seen = list(roots), set[Path]()
    while waiting and len(seen) < most:
        if (path := waiting.pop()) in seen:
            continue
        seen.add(path)
        with suppress(OSError), _folder(path.parent) as folder:
            status = os.stat(path.name or ".", dir_fd=folder, follow_symlinks=False)
            if stat.S_ISDIR(status.st_mode):
                waiting += path.iterdir() if len(path.parts) < MOST_DEPTH and enters(path) else ()
            elif status.st_nlink > 1:
                names[status.st_dev, status.st_ino].add(path)
    return names
