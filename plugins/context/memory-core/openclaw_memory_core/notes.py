"""An agent's Markdown notes. No link inside a folder of notes is followed."""

import errno
import os
import stat
from contextlib import ExitStack, suppress
from pathlib import Path

from openclaw import Config
from openclaw.files import decode_text
from openclaw.services import Memory

LARGEST = 16 * 1024 * 1024
SUFFIXES = (".md", ".markdown")


class Notes:
    def __init__(self, config: Config, agent: str) -> None:
        self._workspace = config.workspace(agent)
        self._roots = ["MEMORY.md", "memory.md", "memory"]
        for written in Memory.settings(config, agent).get("extraPaths", ()):
            root = config.resolve_path(written) if written.startswith("~") else written
            root = Path(os.path.normpath(self._workspace / root))
            inside = root.is_relative_to(self._workspace)
            self._roots.append(str(root.relative_to(self._workspace) if inside else root))

    def exist(self) -> bool:
        """Whether any place for notes does. Unlike the rest, it is quick enough for a task."""
        return any(os.path.lexists(self._workspace / root) for root in self._roots)

    def stamps(self) -> dict[str, int]:
        """For each note's path, a number that changes when the note does."""
        found: dict[str, int] = {}
        single_files = set()  # where case is ignored, MEMORY.md is memory.md
        for root in self._roots:
            place = self._workspace / root
            try:
                facts = place.stat()
            except OSError:
                continue
            if stat.S_ISDIR(facts.st_mode):
                _walk(str(place), "" if root == "." else f"{root}/", found)
            elif _is_note(os.path.realpath(place)) and facts.st_ino not in single_files:
                single_files.add(facts.st_ino)
                found[root] = _stamp(facts)
        return found

    def text(self, path: str) -> str:
        """Raises `OSError` for anything that is not a note."""
        file = self._locate(path)
        with os.fdopen(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as stream:
            facts = os.fstat(stream.fileno())
            # Checked once it is open, or a folder could be swapped for a link in between.
            if os.path.realpath(file) != str(file) or not os.path.samestat(facts, file.stat()):
                raise OSError(errno.ELOOP, "It lies behind a link")
            if not stat.S_ISREG(facts.st_mode):
                raise OSError(errno.EINVAL, "It is not a file")
            if facts.st_size > LARGEST:
                raise OSError(errno.EFBIG, f"It has over {LARGEST >> 20} MB; split it")
            text, _ = decode_text(stream.read())
        return storable(text.removeprefix("\ufeff"))

    def _locate(self, path: str) -> Path:
        wanted = Path(os.path.normpath(self._workspace / path))
        for root in sorted((self._workspace / root for root in self._roots), reverse=True):
            if wanted.is_relative_to(root) and "\0" not in path:
                file = os.path.realpath(root) / wanted.relative_to(root)
                if _is_note(file.name):
                    return file
        raise OSError(errno.ENOENT, "It is not a note")


def storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", " ")


def _walk(folder: str, prefix: str, found: dict[str, int]) -> None:
    """Every search runs this for every note, so it is kept lean."""
    with suppress(OSError), ExitStack() as closing:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        closing.callback(os.close, descriptor)
        for entry in closing.enter_context(os.scandir(descriptor)):
            if (name := entry.name)[0] == "." or name == "node_modules":
                continue
            if entry.is_dir(follow_symlinks=False):
                _walk(f"{folder}/{name}", f"{prefix}{name}/", found)
            elif _is_note(name) and entry.is_file(follow_symlinks=False):
                try:
                    found[prefix + name] = _stamp(entry.stat(follow_symlinks=False))
                except OSError:
                    continue  # it has just been deleted


def _is_note(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def _stamp(facts: os.stat_result) -> int:
    """About the time of its last change, in nanoseconds. Unlike `mtime`, nobody can set it back."""
    return facts.st_ctime_ns + facts.st_size
