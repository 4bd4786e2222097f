"""The files as one turn reaches them. Every path goes through its `Reach`."""

import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self, TypeVar, TypeVarTuple

import trio

from openclaw import Config, Host, OpenClawError, Turn
from openclaw.errors import did_you_mean
from openclaw.kit.reach import FolderEntry, OutOfReach, Reach

T = TypeVar("T")
Ts = TypeVarTuple("Ts")
LARGEST_EDITABLE = 16 * 2**20
_REMEDIES = {
    errno.EACCES: "Use another path, or ask the user for access.",
    errno.EPERM: "Use another path, or ask the user for access.",
    errno.EROFS: "Use another path.",
    errno.ENOSPC: "Free some space first.",
    errno.EDQUOT: "Free some space first.",
    errno.ENOTDIR: "The path has a file where a folder is needed.",
}


class Missing(OpenClawError):
    """There is nothing at a path."""


class Content(NamedTuple):
    data: bytes
    status: os.stat_result | None = None
    """Of the file that it was read from."""

    @property
    def is_link(self) -> bool:
        return bool(self.status and stat.S_ISLNK(self.status.st_mode))


class Disk:
    """Its plain methods block: call them through `run`."""

    def __init__(self, config: Config, reach: Reach) -> None:
        self.reach, self.workspace, self.redact = reach, reach.start, config.redact

    @classmethod
    async def of(cls, host: Host, turn: Turn) -> Self:
        return cls(host.config, await Reach.of(host, turn))

    async def run(self, work: "Callable[[Disk, *Ts], T]", *arguments: *Ts) -> T:
        """Do work that changes nothing. A stopped turn does not wait for it."""
        return await trio.to_thread.run_sync(work, self, *arguments, abandon_on_cancel=True)

    def locate(self, name: str) -> Path:
        if not name or "\0" in name:
            raise OpenClawError(f"{name!r} is not a path. Name a file or a folder.")
        if not self.reach.walls:
            with self.explained("make", self.workspace):
                self.workspace.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.reach.locate(name)

    def name(self, path: Path) -> str:
        """What the model should call a path."""
        inside = path.is_relative_to(self.workspace)
        name = str(path.relative_to(self.workspace) if inside else path)
        return f"./{name}" if name.startswith("~") else name

    def real(self, path: Path) -> Path:
        with self.explained("find", path):
            return self.reach.resolve(path)

    def link(self, path: Path) -> tuple[Path, Content] | None:
        """The link itself, if the path ends in one."""
        with suppress(OSError):
            place = self.reach.resolve(path.parent) / path.name
            if path.name != ".." and stat.S_ISLNK((status := self.reach.status(place)).st_mode):
                return place, Content(b"", status)
        return None

    def status(self, path: Path) -> os.stat_result:
        with self.explained("find", path):
            return self.reach.status(self.reach.resolve(path))

    def kind(self, folder: Path, entry: FolderEntry) -> str:
        """Of a link, that of its target, if that is within reach."""
        if entry.kind == "link":
            with suppress(OSError):
                mode = self.reach.status(self.reach.resolve(folder / entry.name)).st_mode
                return "folder" if stat.S_ISDIR(mode) else "file" if stat.S_ISREG(mode) else "other"
        return entry.kind

    def entries(self, folder: Path) -> Iterator[FolderEntry]:
        with self.explained("list", folder):
            yield from self.reach.entries(folder)

    @contextmanager
    def open(self, path: Path, *, secrets: bool = False) -> Iterator[BinaryIO]:
        """A regular file, for reading."""
        with (
            self.explained("read", path),
            self.reach.open(path, secrets=secrets) as descriptor,
            os.fdopen(descriptor, "rb", closefd=False) as file,
        ):
            yield file

    def load(self, path: Path, *, secrets: bool = False) -> Content:
        with self.open(path, secrets=secrets) as file:
            status = os.fstat(file.fileno())
            if status.st_size > LARGEST_EDITABLE:
                raise OpenClawError(
                    f"{self.name(path)} is over {LARGEST_EDITABLE >> 20} MiB, too large to change "
                    "here. Use a command, such as sed."
                )
            return Content(file.read(LARGEST_EDITABLE), status)

    @contextmanager
    def explained(self, verb: str, path: Path) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            hint = ""
            with suppress(OSError):
                hint = did_you_mean(path.name, [e.name for e in self.reach.entries(path.parent)])
            hint = hint or " Look for it with ls or glob."
            raise Missing(f"{self.name(path)} does not exist.{hint}") from error
        except IsADirectoryError as error:
            raise OpenClawError(f"{self.name(path)} is a folder. See its files with ls.") from error
        except OutOfReach as error:
            raise OpenClawError(f"Cannot {verb} {self.name(path)}: {error.strerror}.") from error
        except OSError as error:
            remedy = _REMEDIES.get(error.errno or 0, "Check the path.")
            raise OpenClawError(
                f"Cannot {verb} {self.name(path)}: {error.strerror}. {remedy}"
            ) from error
