"""The one place where this plugin touches the file system."""

import errno
import fcntl
import os
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar, TypeVarTuple

import trio

from openclaw import Config, OpenClawError, Turn
from openclaw.errors import did_you_mean
from openclaw.files import write_atomically

T = TypeVar("T")
Ts = TypeVarTuple("Ts")
LARGEST_EDITABLE = 16 * 2**20


class Missing(OpenClawError):
    """There is nothing at a path."""


class Content(NamedTuple):
    data: bytes
    mode: int | None = None
    """What a moved file takes along."""


class Disk:
    """The files as one turn reaches them. Its plain methods block: call them through `run`."""

    def __init__(self, config: Config, turn: Turn) -> None:
        self.workspace, self.redact, self._config = turn.workspace, config.redact, config

    async def run(self, work: "Callable[[Disk, *Ts], T]", *arguments: *Ts) -> T:
        """Do work that changes nothing. A stopped turn does not wait for it."""
        return await trio.to_thread.run_sync(work, self, *arguments, abandon_on_cancel=True)

    async def run_alone(self, work: "Callable[[Disk, *Ts], T]", *arguments: *Ts) -> T:
        """Do work that changes files, while no other turn of any process does."""
        lock = os.open(self._config.data_dir("files") / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            while not _try_lock(lock):  # noqa: ASYNC110
                await trio.sleep(0.01)
            return await trio.to_thread.run_sync(work, self, *arguments)
        finally:
            os.close(lock)

    def locate(self, name: str) -> Path:
        if not name or "\0" in name:
            raise OpenClawError(f"{name!r} is not a path. Name a file or a folder.")
        if name == "~" or name.startswith("~/"):
            return self._config.home / name[2:].lstrip("/")
        with self._explained("make", self.workspace):
            self.workspace.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.workspace / name

    def name(self, path: Path) -> str:
        """What the model should call a path."""
        inside = path.is_relative_to(self.workspace)
        name = str(path.relative_to(self.workspace) if inside else path)
        return f"./{name}" if name.startswith("~") else name

    def real(self, path: Path) -> Path:
        return Path(os.path.realpath(path))  # `resolve` raises on a circle of links

    def is_link(self, path: Path) -> bool:
        with self._explained("find", path):
            return path.is_symlink()

    def status(self, path: Path) -> os.stat_result:
        with self._explained("find", path):
            return path.stat()

    def entries(self, folder: Path) -> Iterator[os.DirEntry[str]]:
        with self._explained("list", folder), os.scandir(folder) as found:
            yield from found

    @contextmanager
    def open(self, path: Path) -> Iterator[BinaryIO]:
        """A regular file, for reading."""
        with self._explained("read", path):
            self._require_regular(path, path.stat())  # merely opening a device can have effects
            with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY), "rb") as file:
                self._require_regular(path, os.fstat(file.fileno()))
                yield file

    def load(self, path: Path) -> Content:
        with self.open(path) as file:
            status = os.fstat(file.fileno())
            if status.st_size > LARGEST_EDITABLE:
                raise OpenClawError(
                    f"{self.name(path)} is over {LARGEST_EDITABLE >> 20} MiB, too large to change "
                    "here. Use a command, such as sed."
                )
            return Content(file.read(), stat.S_IMODE(status.st_mode))

    def commit(self, changes: Mapping[Path, Content | None]) -> None:
        """Write each `real` path, or delete it for None. If one fails, the others are put back."""
        deleted = []
        with ExitStack() as undo:
            for path, content in changes.items():
                with self._explained("change", path):
                    if content:
                        self._write(path, content, undo)
                    else:
                        deleted.append(path.rename(path.with_name(f".{os.urandom(6).hex()}.tmp")))
                        undo.callback(deleted[-1].rename, path)
            undo.pop_all()
        for path in deleted:
            path.unlink()

    def _write(self, path: Path, content: Content, undo: ExitStack) -> None:
        if not path.exists():
            for folder in reversed([parent for parent in path.parents if not parent.exists()]):
                folder.mkdir()
                undo.callback(folder.rmdir)
            write_atomically(path, content.data, mode=content.mode or 0o666)
            undo.callback(path.unlink)
            if content.mode:  # in spite of the umask
                path.chmod(content.mode)
            return
        before = self.load(path).data
        # Renaming would get past a file's own protection.
        if not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
            raise OpenClawError(
                f"{self.name(path)} is read-only. If it is meant to change, make it writable first."
            )
        _replace(path, before, content.data)
        undo.callback(_replace, path, content.data, before)

    def _require_regular(self, path: Path, status: os.stat_result) -> None:
        if stat.S_ISDIR(status.st_mode):
            raise OpenClawError(f"{self.name(path)} is a folder. See its files with ls.")
        if not stat.S_ISREG(status.st_mode):
            raise OpenClawError(
                f"{self.name(path)} is a pipe, socket or device. Name a regular file."
            )

    @contextmanager
    def _explained(self, verb: str, path: Path) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            hint = ""
            with suppress(OSError):
                hint = did_you_mean(path.name, [other.name for other in path.parent.iterdir()])
            hint = hint or " Look for it with ls or glob."
            raise Missing(f"{self.name(path)} does not exist.{hint}") from error
        except OSError as error:
            remedy = _REMEDIES.get(error.errno or 0, "Check the path.")
            raise OpenClawError(
                f"Cannot {verb} {self.name(path)}: {error.strerror}. {remedy}"
            ) from error


_REMEDIES = {
    errno.EACCES: "Use another path, or ask the user for access.",
    errno.EPERM: "Use another path, or ask the user for access.",
    errno.EROFS: "Use another path.",
    errno.ENOSPC: "Free some space first.",
    errno.EDQUOT: "Free some space first.",
    errno.ENOTDIR: "The path has a file where a folder is needed.",
}


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _replace(path: Path, before: bytes, data: bytes) -> None:
    """By renaming, unless that would part hard links or change the owner, or cannot be done."""
    status = path.stat()
    if status.st_nlink == 1 and os.geteuid() in (0, status.st_uid):
        try:
            write_atomically(path, data)
            return
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EBUSY):  # a closed folder, a mounted file
                raise
    try:
        _overwrite(path, data)
    except OSError:
        _overwrite(path, before)
        raise


def _overwrite(path: Path, data: bytes) -> None:
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())
