"""A skill's files, held in memory: what is reviewed is then exactly what is written. It blocks."""

import hashlib
import io
import os
import posixpath
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from openclaw import OpenClawError

MOST_FILES, MOST_BYTES, DEEPEST = 2000, 30 * 2**20, 20
RECORD = ".origin.json"
LEFT_OUT = {".git", ".clawhub", ".clawdhub", ".ds_store", "__macosx", "__pycache__", RECORD}
ASK_AUTHOR = "Nothing was installed. Tell its author."


class File(NamedTuple):
    data: bytes
    executable: bool = False


class Package:
    def __init__(self, files: dict[str, File]) -> None:
        self.files = dict(sorted(files.items()))

    @cached_property
    def digest(self) -> str:
        lines = (
            f"{hashlib.sha256(file.data).hexdigest()} {file.executable:d} {name}\n"
            for name, file in self.files.items()
        )
        return hashlib.sha256("".join(lines).encode()).hexdigest()

    def write(self, folder: Path) -> None:
        for name, file in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("xb") as stream:
                stream.write(file.data)
            (folder / name).chmod(0o755 if file.executable else 0o644)


class Packer:
    """Collects files within the limits. A link that stays inside becomes a copy."""

    def __init__(self) -> None:
        self._files: dict[str, File] = {}
        self._links: dict[str, str] = {}
        self._folded: set[str] = set()
        self._size = 0

    def admit(self, name: str, size: int) -> bool:
        """Call it before reading a file. False for one that is left out."""
        parts = name.split("/")
        if {"", ".", ".."} & {*parts} or "\\" in name or not name.isprintable():
            raise OpenClawError(f"The path {name[:80]!r} is not a plain one inside. {ASK_AUTHOR}")
        if LEFT_OUT & {part.lower() for part in parts}:
            return False
        if (folded := unicodedata.normalize("NFC", name).casefold()) in self._folded:
            raise OpenClawError(f"It has two files called {name[:80]!r}. {ASK_AUTHOR}")
        self._folded.add(folded)
        self._size += size
        if len(self._folded) > MOST_FILES or self._size > MOST_BYTES or len(parts) > DEEPEST:
            raise OpenClawError(
                f"It has more than {MOST_FILES} files, {MOST_BYTES >> 20} MB or {DEEPEST} levels. "
                "Name only the skill's own folder."
            )
        return True

    def add(self, name: str, data: bytes, mode: int) -> None:
        """A link's `data` is its target."""
        if stat.S_ISLNK(mode):
            self._links[name] = data.decode(errors="replace")
        else:
            self._files[name] = File(data, bool(mode & stat.S_IXUSR))

    def finish(self) -> Package:
        plain = dict(self._files)
        for name, target in self._links.items():
            goal = posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
            copied = [path for path in plain if f"{path}/".startswith(f"{goal}/")]
            if not copied:
                raise OpenClawError(
                    f"The link {name[:80]!r} leads to no file inside the skill. {ASK_AUTHOR}"
                )
            self._folded.discard(unicodedata.normalize("NFC", name).casefold())
            for path in copied:
                if self.admit(copy := name + path.removeprefix(goal), len(plain[path].data)):
                    self._files[copy] = plain[path]
        return Package(self._files)


def from_folder(folder: Path) -> Package:
    packer = Packer()
    for path in _walk(folder):
        name, status = path.relative_to(folder).as_posix(), path.lstat()
        if not packer.admit(name, status.st_size):
            continue
        if stat.S_ISLNK(status.st_mode):
            target = os.path.relpath(os.path.realpath(path), os.path.realpath(path.parent))
            packer.add(name, os.fsencode(target), status.st_mode)
        elif stat.S_ISREG(status.st_mode):
            packer.add(name, path.read_bytes(), status.st_mode)
        else:
            raise OpenClawError(f"{path} is a pipe, socket or device. Remove it from the skill.")
    return packer.finish()


def _walk(folder: Path, depth: int = 0) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.is_symlink() or not path.is_dir() or depth > DEEPEST:
            yield path
        elif path.name.lower() not in LEFT_OUT:
            yield from _walk(path, depth + 1)


def from_zip(data: bytes, subfolder: str = "") -> Package:
    """If all files lie in one folder, that is the top."""
    packer = Packer()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [m for m in archive.infolist() if not m.filename.endswith("/")]
            named = [(member.filename.removeprefix("./"), member) for member in members]
            top = _only_folder([name for name, _ in named])
            top += f"{subfolder}/" if subfolder else ""
            for name, member in named:
                inner = name.removeprefix(top)
                if name.startswith(top) and packer.admit(inner, member.file_size):
                    packer.add(inner, _unpacked(archive, member), member.external_attr >> 16)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
        raise OpenClawError(
            f"The archive is damaged or not a plain zip ({type(error).__name__}). Get it again."
        ) from error
    return packer.finish()


def _only_folder(names: list[str]) -> str:
    tops = {"".join(name.partition("/")[:2]) for name in names} - {"__MACOSX/"}
    top = tops.pop() if len(tops) == 1 else ""
    return top if top.endswith("/") and top not in ("/", "../") else ""


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile  # the other methods cannot be stopped at a size
    with archive.open(member) as stream:
        return stream.read(member.file_size)
