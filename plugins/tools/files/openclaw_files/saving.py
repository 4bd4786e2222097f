"""Writes changes to the disk, each relative to a descriptor of its folder."""

import errno
import fcntl
import os
import stat
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import trio

from openclaw import Config, OpenClawError
from openclaw.kit.reach import OutOfReach, Reach

from .disk import Content, Disk


class Change(NamedTuple):
    path: Path
    """With no links in it, unless it is a link that is to be deleted."""
    before: Content | None
    after: Content | None


@asynccontextmanager
async def alone(config: Config) -> AsyncIterator[None]:
    """While no other turn of any process changes files."""
    lock = os.open(config.data_dir("files") / "lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        while not _try_lock(lock):  # noqa: ASYNC110
            await trio.sleep(0.01)
        yield
    finally:
        os.close(lock)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def save(disk: Disk, changes: Sequence[Change]) -> None:
    """If one fails, the others are put back."""
    with ExitStack() as descriptors:
        deleted = []
        with ExitStack() as undo:
            for change in changes:
                with disk.explained("change", change.path):
                    folder = _folder_for(disk.reach, change.path, descriptors, undo)
                    if not change.after:
                        deleted.append((_set_aside(folder, change.path.name, undo), folder))
                    elif change.before and not change.before.is_link:
                        _update(disk, folder, change, descriptors, undo)
                    else:
                        if change.before:
                            deleted.append((_set_aside(folder, change.path.name, undo), folder))
                        _create(folder, change.path.name, change.after, undo)
            undo.pop_all()
        for name, folder in deleted:
            os.unlink(name, dir_fd=folder)


def _folder_for(reach: Reach, path: Path, descriptors: ExitStack, undo: ExitStack) -> int:
    """The folder that holds a path, made if need be."""
    reach.source(path, writing=True)
    try:
        return descriptors.enter_context(reach.holder(path))
    except FileNotFoundError:
        above = _folder_for(reach, path.parent, descriptors, undo)
        os.mkdir(path.parent.name, dir_fd=above)
        undo.callback(os.rmdir, path.parent.name, dir_fd=above)
        return descriptors.enter_context(reach.holder(path))


def _set_aside(folder: int, name: str, undo: ExitStack) -> str:
    aside = f".{os.urandom(6).hex()}.tmp"
    os.rename(name, aside, src_dir_fd=folder, dst_dir_fd=folder)
    undo.callback(os.rename, aside, name, src_dir_fd=folder, dst_dir_fd=folder)
    return aside


def _create(folder: int, name: str, content: Content, undo: ExitStack) -> None:
    with suppress(FileNotFoundError):
        if stat.S_ISDIR(os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode):
            raise IsADirectoryError
        raise OutOfReach("it appeared meanwhile. Read it, and try again")
    _write_by_renaming(folder, name, content.data, like=content.status)
    undo.callback(os.unlink, name, dir_fd=folder)


def _update(
    disk: Disk, folder: int, change: Change, descriptors: ExitStack, undo: ExitStack
) -> None:
    path, before, after = change
    assert before and before.status and after
    # Renaming would get past a file's own protection.
    if not (before.status.st_mode & 0o222 and os.access(path.name, os.W_OK, dir_fd=folder)):
        raise OpenClawError(
            f"{disk.name(path)} is read-only. If it is meant to change, make it writable first."
        )
    file = descriptors.enter_context(disk.reach.open(path, secrets=True))
    status = os.fstat(file)
    is_same = os.path.samestat(status, before.status) and status.st_nlink == before.status.st_nlink
    with os.fdopen(file, "rb", closefd=False) as present:
        if not is_same or present.read(len(before.data) + 1) != before.data:
            raise OutOfReach("it changed meanwhile. Read it, and try again")

    def replace(old: bytes, new: bytes) -> None:
        """By renaming, unless that would part hard links or change the owner, or cannot be done."""
        if status.st_nlink == 1 and os.geteuid() in (0, status.st_uid):
            try:
                return _write_by_renaming(folder, path.name, new, like=status)
            except OSError as error:
                if error.errno not in (errno.EACCES, errno.EBUSY):  # a closed folder, a mount
                    raise
        with disk.reach.open(path, secrets=True, writing=True) as descriptor:
            if not os.path.samestat(os.fstat(descriptor), status):
                raise OutOfReach("it changed meanwhile. Read it, and try again")
            try:
                _fill(descriptor, new)
            except OSError:
                _fill(descriptor, old)
                raise

    replace(before.data, after.data)
    undo.callback(replace, after.data, before.data)


def _write_by_renaming(folder: int, name: str, data: bytes, like: os.stat_result | None) -> None:
    temporary = f".{name[:40]}.{os.urandom(6).hex()}.tmp"
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    descriptor = os.open(temporary, flags, 0o600 if like else 0o666, dir_fd=folder)
    try:
        _fill(descriptor, data)
        if like:
            with suppress(PermissionError):  # only root can give a file away
                os.fchown(descriptor, like.st_uid if os.geteuid() == 0 else -1, like.st_gid)
            os.fchmod(descriptor, stat.S_IMODE(like.st_mode))
        os.rename(temporary, name, src_dir_fd=folder, dst_dir_fd=folder)
    except BaseException:
        os.unlink(temporary, dir_fd=folder)
        raise
    finally:
        os.close(descriptor)
    with suppress(PermissionError):  # a folder can be writable and yet not readable
        listing = os.open(".", os.O_RDONLY, dir_fd=folder)
        try:
            os.fsync(listing)
        finally:
            os.close(listing)


def _fill(descriptor: int, data: bytes) -> None:
    with os.fdopen(descriptor, "wb", closefd=False) as file:
        file.seek(0)
        file.write(data)
        file.truncate()
    os.fsync(descriptor)
