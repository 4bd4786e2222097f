"""A workspace's files, for a client. No path or link leads out of it. It blocks."""

import hashlib
import os
import stat
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from openclaw import Config
from openclaw.files import decode_text
from openclaw.kit.places import Places, real_path
from openclaw.services import RequestError

Json = dict[str, Any]
LARGEST_FILE = 2 * 2**20
_WRITING = threading.Lock()


class Folder:
    def __init__(self, config: Config, agent: str) -> None:
        self._config, self._places = config, Places(config)
        self.root = real_path(config.workspace(agent))

    def entries(self, name: str) -> list[Json]:
        """Folders first. A link is shown as what it leads to, or else with its `problem`."""
        path = self._inside(name)
        if path == self.root and not path.exists():
            return []
        with _explained(name or "The workspace"), self._opened(path) as folder:
            names = [one.name for one in os.scandir(folder) if one.name.isprintable()]
        entries = [self.facts(f"{name}/{one}".lstrip("/")) for one in names]
        entries = [one | {"path": one["name"], "name": Path(one["name"]).name} for one in entries]
        return sorted(entries, key=lambda one: (one["kind"] != "directory", one["name"].casefold()))

    def facts(self, name: str) -> Json:
        facts = {"name": name, "path": str(self.root / name), "kind": "file", "missing": False}
        try:
            status = self._inside(name).stat()
        except RequestError as refusal:
            return facts | {"problem": str(refusal)}
        except OSError:
            return facts | {"missing": True}
        kind = "directory" if stat.S_ISDIR(status.st_mode) else "file"
        return facts | {
            "kind": kind,
            "size": status.st_size,
            "updatedAtMs": int(status.st_mtime * 1e3),
        }

    def read(self, name: str) -> Json:
        """With its byte order mark and line ends. `readOnly` says why it cannot be saved."""
        path = self._file(name)
        with _explained(name), suppress(FileNotFoundError), self._opened(path.parent) as folder:
            data, _ = _contents(folder, path.name, name)
            text, encoding = decode_text(data)
            facts = {"hash": hashlib.sha256(data).hexdigest(), "encoding": encoding}
            if reason := self._why_read_only(name, text):
                facts["readOnly"] = reason
            content = self._config.redact(text).encode(errors="replace").decode()
            return self.facts(name) | facts | {"content": content}
        return self.facts(name) | {"content": ""}

    def write(self, name: str, text: str, expected: str | None, *, as_utf8: bool) -> Json:
        """`expected` is the hash that it must have; empty if it must not exist."""
        path = self._file(name)
        with _WRITING, _explained(name), self._opened(path.parent, make=True) as folder:
            old, status, encoding = None, None, "utf-8"
            with suppress(FileNotFoundError):
                old, status = _contents(folder, path.name, name)
            if expected not in (None, "" if old is None else hashlib.sha256(old).hexdigest()):
                raise RequestError(
                    f"{name} has changed since it was read, so nothing was saved. Read it again.",
                    details={"code": "CONFLICT"},
                )
            if old is not None:
                before, encoding = decode_text(old)
                if reason := self._why_read_only(name, before):
                    raise RequestError(reason)
            data = _encoded(name, text, "utf-8" if as_utf8 else encoding)
            _replace(folder, path.name, data, status)
        return self.read(name)

    def _why_read_only(self, name: str, text: str) -> str | None:
        if "\0" in text:
            raise RequestError(f"{name} is not text. Open it on the gateway's computer.")
        if self._config.redact(text) != text:
            return (
                f"{name} holds a secret, which is masked here. Edit it on the gateway's computer."
            )
        if text.encode(errors="ignore").decode() != text:
            return f"{name} has bytes that are not text, which saving would lose. Mend it first."
        return None

    def _file(self, name: str) -> Path:
        if (path := self._inside(name)) == self.root or name.endswith("/"):
            raise RequestError("That is a folder. Name a file, such as memory/notes.md.")
        return path

    def _inside(self, name: str) -> Path:
        if name.startswith("/") or ".." in name.split("/") or not name.isprintable():
            raise RequestError("Give a path within the workspace, such as memory/notes.md.")
        if not (path := real_path(self.root / name)).is_relative_to(self.root):
            raise RequestError(f"{name} is a link out of the workspace. Open its target itself.")
        if self._places.is_secret(path):
            raise RequestError(f"{name} holds OpenClaw's own secrets. Open it on its computer.")
        return path

    @contextmanager
    def _opened(self, path: Path, *, make: bool = False) -> Iterator[int]:
        """Step by step, since the agent may put a link in the way after the path was checked."""
        if make:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with ExitStack() as held:
            folder = None
            for step in (str(self.root), *path.relative_to(self.root).parts):
                if make:
                    with suppress(FileExistsError):
                        os.mkdir(step, dir_fd=folder)
                folder = os.open(step, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
                held.callback(os.close, folder)
            assert folder is not None
            yield folder


def _contents(folder: int, file: str, name: str) -> tuple[bytes, os.stat_result]:
    descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise RequestError(f"{name} is not a regular file. Name one that is.")
        if status.st_nlink > 1:
            raise RequestError(f"{name} is a hard link, maybe to a file outside. Use a copy.")
        if status.st_size > LARGEST_FILE:
            raise RequestError(f"{name} is larger than 2 MB. Open it on the gateway's computer.")
        return os.read(descriptor, LARGEST_FILE), status
    finally:
        os.close(descriptor)


def _encoded(name: str, text: str, encoding: str) -> bytes:
    try:
        data = text.encode(encoding)
    except UnicodeEncodeError as error:
        raise RequestError(
            f"{name} is in {encoding}, which has no {text[error.start]}. "
            "Take that out, or save the file as UTF-8.",
            details={"code": "ENCODING"},
        ) from None
    if len(data) > LARGEST_FILE or "\0" in text:
        raise RequestError("Only text of up to 2 MB can be saved. Shorten it, or split it.")
    return data


def _replace(folder: int, file: str, data: bytes, old: os.stat_result | None) -> None:
    """`write_atomically` would follow a link that has appeared meanwhile."""
    scratch = f".{os.urandom(6).hex()}.tmp"
    descriptor = os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            if old:
                with suppress(PermissionError):
                    os.fchown(descriptor, old.st_uid, old.st_gid)
                os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
            stream.write(data)
            stream.flush()
            os.fsync(descriptor)
        os.replace(scratch, file, src_dir_fd=folder, dst_dir_fd=folder)
        os.fsync(folder)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(scratch, dir_fd=folder)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RequestError(f"{name}: {error.strerror}. Check its path and mode.") from error
