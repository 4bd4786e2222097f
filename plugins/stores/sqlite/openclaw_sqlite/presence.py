"""Which workers are alive. The kernel drops a dead process's lock, so takeover needs no wait."""

import fcntl
import os
import time
from pathlib import Path

LEASE_SECONDS = 60


class Presence:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.id = f"{os.getpid()}-{os.urandom(6).hex()}"
        self._descriptor = os.open(folder / self.id, os.O_CREAT | os.O_RDWR, 0o600)
        fcntl.flock(self._descriptor, fcntl.LOCK_EX)
        self._renewed = time.time()
        for file in folder.iterdir():
            # A fresh one may belong to a worker that is about to lock it.
            if self._state(file.name) == (False, False):
                file.unlink(missing_ok=True)

    def renew(self) -> None:
        if abs(time.time() - self._renewed) > LEASE_SECONDS / 6:
            self._renewed = time.time()
            os.utime(self._descriptor)

    def is_another_alive(self, worker: str | None) -> bool:
        return bool(worker and worker != self.id and all(self._state(worker)))

    def _state(self, worker: str) -> tuple[bool, bool]:
        """Whether its lock is held, and whether its lease is fresh."""
        try:
            with (self._folder / worker).open("rb") as file:
                fresh = time.time() - os.fstat(file.fileno()).st_mtime < LEASE_SECONDS
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    return True, fresh
                return False, fresh
        except FileNotFoundError:
            return False, False

    def close(self) -> None:
        (self._folder / self.id).unlink(missing_ok=True)
        os.close(self._descriptor)
