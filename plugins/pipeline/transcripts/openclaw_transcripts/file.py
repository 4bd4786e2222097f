"""Appends numbered lines to a file, each once, whoever else is appending."""

import fcntl
import json
import mmap
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path


def append(path: Path, header: bytes, lines: Sequence[tuple[int, bytes]]) -> int:
    """Write those that come next, never leaving a gap. Returns the file's last number."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
    with os.fdopen(descriptor, "ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        whole, last = _survey(descriptor)
        file.truncate(whole)
        if not whole:
            file.write(header)
        for number, line in lines:
            if number == last + 1:
                file.write(line)
                last = number
        file.flush()
        os.fsync(descriptor)
    return last


def _survey(descriptor: int) -> tuple[int, int]:
    """Where the last whole line ends, and the number of the last entry. Only the end is read."""
    if not os.fstat(descriptor).st_size:
        return 0, 0
    with mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ) as data:
        end = whole = data.rfind(b"\n") + 1
        while end:
            start = data.rfind(b"\n", 0, end - 1) + 1
            with suppress(ValueError, KeyError, TypeError):
                return whole, int(json.loads(data[start:end])["number"])
            end = start
    return whole, 0
