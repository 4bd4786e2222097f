"""A command's output: cleaned and redacted, its start and end in memory, the rest in a file."""

import codecs
import errno
import io
import os
import re
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

import trio

from openclaw import Host
from openclaw.services import Walls

HEAD, TAIL = 6_000, 18_000
HELD_BACK = 8192
"""Characters that wait for what follows, in case they begin a secret."""
FILE_BYTES = 20 * 2**20
FOLDER_BYTES = 200 * 2**20
KEEP_SECONDS = 7 * 86400
_ESCAPES = re.compile(
    r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[()][0-9A-Z]|[=>78M])"
)
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


class Excerpt:
    """The start and the end of a text of any length."""

    def __init__(self) -> None:
        self.head = self.tail = ""
        self.length = 0

    def add(self, text: str) -> None:
        room = HEAD - len(self.head)
        self.head += text[:room]
        self.tail = (self.tail + text[room:])[-TAIL:]
        self.length += len(text)

    @property
    def left_out(self) -> int:
        return self.length - len(self.head) - len(self.tail)


class Output:
    def __init__(self, host: Host, name: str, walls: Walls | None) -> None:
        self._host, self._name, self._walls = host, name, walls
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._pending = ""
        self._all, self._unseen = Excerpt(), Excerpt()
        self._lock = trio.Lock()
        self._saved_bytes = self._saved_characters = 0
        self._trouble = ""
        self.path: Path | None = None

    @property
    def shown_path(self) -> str | None:
        """What the turn's tools call the file."""
        if not self.path:
            return None
        return str(self._walls.inside(self.path) if self._walls else self.path)

    async def add(self, data: bytes) -> None:
        async with self._lock:
            text = _ESCAPES.sub("", self._pending + self._decoder.decode(data))
            self._pending = self._host.config.redact(text.replace("\r\n", "\n"))
            await self._settle(max(0, len(self._pending) - HELD_BACK))

    async def close(self) -> None:
        async with self._lock:
            self._pending += self._decoder.decode(b"", final=True)
            await self._settle(len(self._pending))
            if self.path and (lost := self._all.length - self._saved_characters):
                end = self._all.tail[-lost:]
                await self._save(f"\n[{lost - len(end)} characters were not kept.]\n{end}")

    async def news(self) -> str:
        """What has not been shown yet. An unfinished line, such as a prompt, is shown again."""
        async with self._lock:
            await self._settle(self._pending.rfind("\n") + 1)
            unseen, self._unseen = self._unseen, Excerpt()
            return self._shown(unseen) + _CONTROLS.sub("", self._pending)

    async def lines(self, offset: int | None, limit: int) -> tuple[int, list[str]]:
        """Those from `offset`, counted from 0, or else the last; and the first one's offset."""
        async with self._lock:
            await self._settle(self._pending.rfind("\n") + 1)
            return await trio.to_thread.run_sync(self._read_lines, offset, limit)

    def last(self, characters: int) -> str:
        return (self._all.head + self._all.tail)[-characters:]

    def _read_lines(self, offset: int | None, limit: int) -> tuple[int, list[str]]:
        with suppress(FileNotFoundError):
            if self.path:
                with self.path.open(encoding="utf-8", errors="replace", newline="\n") as file:
                    return _select(file, offset, limit)
        text = self._shown(self._all) + _CONTROLS.sub("", self._pending)
        return _select(io.StringIO(text, newline="\n"), offset, limit)

    def _shown(self, excerpt: Excerpt) -> str:
        if not excerpt.left_out:
            return excerpt.head + excerpt.tail
        where = self._trouble or f"Page through them with read: {self.shown_path}"
        if self._saved_bytes >= FILE_BYTES:
            where += f" (it has the first {FILE_BYTES >> 20} MiB and the end)"
        return f"{excerpt.head}\n[{excerpt.left_out} characters left out. {where}]\n{excerpt.tail}"

    async def _settle(self, count: int) -> None:
        text, self._pending = _CONTROLS.sub("", self._pending[:count]), self._pending[count:]
        unsaved = text if self.path else self._all.head + self._all.tail + text
        self._all.add(text)
        self._unseen.add(text)
        if text and self._all.left_out and self._saved_bytes < FILE_BYTES:
            self._saved_characters += len(unsaved)
            await self._save(unsaved)

    async def _save(self, text: str) -> None:
        if self._trouble:
            return
        try:
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(self._append, text.encode())
        except OSError as error:
            self._trouble, self.path = f"They could not be saved: {error.strerror}.", None

    def _folder(self) -> Path:
        if not self._walls:
            return self._host.config.data_dir("exec")
        if not self._walls.inbox:
            raise FileNotFoundError(errno.ENOENT, "the sandbox has no inbox")
        (folder := self._walls.inbox / "output").mkdir(mode=0o700, exist_ok=True)
        return folder

    def _append(self, data: bytes) -> None:
        if not self.path:
            folder = self._folder()
            _make_room(folder, self._host.now())
            self.path = folder / f"{self._name}.log"
        descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        with os.fdopen(descriptor, "wb") as file:
            self._saved_bytes += file.write(data)


def _select(lines: Iterable[str], offset: int | None, limit: int) -> tuple[int, list[str]]:
    numbered = enumerate(
        f"{line[:TAIL]}[The line is cut.]\n" if line[TAIL:] else line for line in lines
    )
    chosen = deque(numbered if offset is None else islice(numbered, offset, offset + limit), limit)
    size = sum(len(line) for _, line in chosen)
    while size > HEAD + TAIL:
        size -= len((chosen.popleft() if offset is None else chosen.pop())[1])
    return (chosen[0][0] if chosen else offset or 0), [line for _, line in chosen]


def _make_room(folder: Path, now: float) -> None:
    """Delete old files, and the oldest of the rest when they take too much space."""
    files = []
    for path in folder.glob("*.log"):
        with suppress(FileNotFoundError):
            status = path.stat()
            files.append((status.st_mtime, status.st_size, path))
    room = FOLDER_BYTES - FILE_BYTES
    for changed, size, path in sorted(files, reverse=True):
        room -= size
        if room < 0 or changed < now - KEEP_SECONDS:
            path.unlink(missing_ok=True)
