"""The requests in flight, which a gateway that stops still answers."""

from collections.abc import Iterator
from contextlib import contextmanager

import trio

from openclaw.services import RequestError


class Work:
    def __init__(self) -> None:
        self.draining = False
        self._count = 0
        self._done = trio.Event()

    @contextmanager
    def request(self) -> Iterator[None]:
        if self.draining:
            message = "The gateway is stopping or restarting. Try again in a moment."
            raise RequestError(message, code="UNAVAILABLE", details={"retryable": True})
        self._count += 1
        try:
            yield
        finally:
            self._count -= 1
            if self.draining and not self._count:
                self._done.set()

    async def drain(self) -> None:
        self.draining = True
        if self._count:
            await self._done.wait()
