"""One gateway for a state folder: its lock, its sockets, and the record that clients find it by."""

import fcntl
import json
import os
import secrets
import signal
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

import trio

from openclaw import Config, OpenClawError
from openclaw.files import write_atomically
from openclaw.kit.client import local_gateway

from .listening import bind
from .record import record_file
from .settings import LOOPBACK, Address, Settings

TAKEOVER_SECONDS = 60


class Claim:
    """Outlives hosts, so that a client who comes while one is reopened only has to wait."""

    def __init__(self, record: Path) -> None:
        self.key = secrets.token_hex(24)
        """Lets local commands in, whatever the secret is. It ends with this process."""
        self.sockets: list[socket.socket] = []
        self.url = ""
        self._record = record
        self._address: Address | None = None

    def listen(self, settings: Settings) -> None:
        if settings.address != self._address:
            self.close()
            self.sockets, self._address = bind(settings.address), settings.address
        host, port = self.sockets[0].getsockname()[:2]
        host = {"0.0.0.0": LOOPBACK, "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        self.url = f"{'wss' if settings.tls else 'ws'}://{host}:{port}"
        record = {
            "version": 1,
            "pid": os.getpid(),
            "url": self.url,
            "key": self.key,
            "certificate": settings.certificate,
            "secretSource": settings.secret_source,
            "log": str(settings.log),
        }
        write_atomically(self._record, json.dumps(record).encode(), mode=0o600)

    def close(self) -> None:
        for listening in self.sockets:
            listening.close()
        self.sockets, self._address = [], None


@asynccontextmanager
async def claim_state(config: Config, *, force: bool = False) -> AsyncIterator[Claim]:
    record = record_file(config)
    with os.fdopen(os.open(record.with_name("lock"), os.O_CREAT | os.O_RDWR, 0o600), "rb") as lock:
        if force and (other := local_gateway(config)) and other.pid:
            with suppress(ProcessLookupError):
                os.kill(other.pid, signal.SIGTERM)
        # A client that looks for a gateway holds the lock for an instant.
        if not await _lock(lock, TAKEOVER_SECONDS if force else 0.3):
            other = local_gateway(config)
            which = f" (pid {other.pid}, port {urlsplit(other.url).port})" if other else ""
            raise OpenClawError(
                f"A gateway is already running on {config.state_dir}{which}. "
                "Replace it with --force, or run a second one with --profile."
            )
        record.unlink(missing_ok=True)
        claim = Claim(record)
        try:
            yield claim
        finally:
            record.unlink(missing_ok=True)
            claim.close()


async def _lock(file: IO[bytes], patience: float) -> bool:
    with trio.move_on_after(patience):
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return True
            await trio.sleep(0.05)
    return False
