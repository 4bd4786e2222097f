"""Writes a backup. It has its name only once it is whole and on the disk."""

import os
import posixpath
import shutil
import stat
import tempfile
import time
from pathlib import Path

import apsw

from openclaw import Config, OpenClawError
from openclaw.kit.places import real_path

from . import archive, databases
from .archive import Manifest, Writer
from .contents import CONFIG, DUMP, STORE, Contents

IN_MEMORY = 2**23


def store_of(config: Config) -> str:
    return str(config.get("plugins.slots.store") or "sqlite")


def create(config: Config, contents: Contents, output: Path, *, database: bool) -> Manifest:
    manifest = Manifest(
        created_at=time.time(),
        state_dir=str(config.state_dir),
        store=store_of(config),
        only_config="" not in contents.roots,
        settings=contents.settings,
    )
    output.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".openclaw-backup-", dir=output.parent) as folder:
        scratch, whole = Path(folder), Path(folder, "archive")
        whole.touch(mode=0o600)
        with whole.open("wb") as file:
            with archive.writing(file, manifest) as writer:
                packer = _Packer(writer, contents, scratch)
                if manifest.store == "postgres" and database and not manifest.only_config:
                    databases.dump_postgres(config, scratch / "dump")
                    packer.add_copy(DUMP, scratch / "dump")
                elif manifest.store != "sqlite":
                    contents.notes.append(
                        f"The conversations are in {manifest.store}, and NOT in this backup."
                    )
                for name, path in contents.walk():
                    packer.add(name, path)
            file.flush()
            os.fsync(file.fileno())
        whole.rename(output)
    return manifest


class _Packer:
    def __init__(self, writer: Writer, contents: Contents, scratch: Path) -> None:
        self._writer, self._contents, self._scratch = writer, contents, scratch
        self._in_snapshots: set[str] = set()

    def add(self, name: str, path: Path) -> None:
        if name in self._in_snapshots:
            return
        try:
            found = path.lstat()
            if stat.S_ISDIR(found.st_mode):
                self._writer.folder(name)
            elif stat.S_ISLNK(found.st_mode):
                self._writer.link(name, self._target(name, path))
            elif stat.S_ISREG(found.st_mode):
                self._add_file(name, path, found)
        except (FileNotFoundError, PermissionError) as error:
            if name in (CONFIG, STORE):
                raise
            if isinstance(error, PermissionError):  # the other was removed meanwhile
                self._contents.notes.append(f"{path} is left out: {error.strerror}.")

    def add_copy(self, name: str, copy: Path) -> None:
        with copy.open("rb") as content:
            self._writer.file(name, content, copy.stat())
        copy.unlink()

    def _target(self, name: str, link: Path) -> str:
        """Relative, if it leads to something that is in the backup too."""
        if (inside := self._contents.name_of(real_path(link))) is None:
            return str(link.readlink())
        return posixpath.relpath(f"/{inside}", posixpath.dirname(f"/{name}"))

    def _add_file(self, name: str, path: Path, found: os.stat_result) -> None:
        with open(path, "rb", opener=_unless_replaced) as file:
            is_database = file.read(len(databases.SQLITE_HEADER)) == databases.SQLITE_HEADER
        if (is_database or name == STORE) and self._add_snapshot(name, path):
            return
        with (
            open(path, "rb", opener=_unless_replaced) as file,
            tempfile.SpooledTemporaryFile(IN_MEMORY, dir=str(self._scratch)) as copy,
        ):
            shutil.copyfileobj(file, copy)
            self._writer.file(name, copy, found)

    def _add_snapshot(self, name: str, path: Path) -> bool:
        copy = self._scratch / "snapshot"
        try:
            databases.snapshot(path, copy)
            if name == STORE:
                databases.require_sound(copy)
        except (apsw.FullError, apsw.IOError) as error:
            raise OpenClawError(
                f"Cannot copy {path} to {self._scratch.parent}. "
                "Free some space there, or choose another --output."
            ) from error
        except apsw.Error as error:
            if name == STORE:
                raise OpenClawError(
                    f"{path} is damaged or locked ({error}), so no backup was made. "
                    "Try again; if that fails too, restore an earlier one."
                ) from error
            self._contents.notes.append(
                f"{path} is copied as a plain file, and may be torn: {error}."
            )
            return False
        self.add_copy(name, copy)
        self._in_snapshots |= {name + ending for ending in databases.SIDE_FILES}
        return True


def _unless_replaced(path: str, flags: int) -> int:
    """An agent may put a link or a pipe in its place meanwhile."""
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
