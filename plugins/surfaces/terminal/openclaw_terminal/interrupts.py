"""The first Ctrl-C, SIGTERM or SIGHUP asks the turn to stop; the second ends the process."""

import os
import signal
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import trio

T = TypeVar("T")
ECHO_SECONDS = 0.2
"""`timeout` and `uv run` pass on a signal that the process has also had directly."""


class Interrupts:
    def __init__(self, before_exit: Callable[[], None] | None = None) -> None:
        self.must_leave = False
        """The signal was not a Ctrl-C, which only stops one turn of a chat."""
        self._before_exit = before_exit
        self._heard_at: float | None = None
        self._event = trio.Event()

    @property
    def heard(self) -> bool:
        return self._heard_at is not None

    def reset(self) -> None:
        self._heard_at, self._event = None, trio.Event()

    async def wait(self) -> None:
        await self._event.wait()

    @contextmanager
    def listening(self) -> Iterator[None]:
        token = trio.lowlevel.current_trio_token()

        # A plain handler, so that the second signal works even if the event loop is stuck.
        def hear(number: int, _: object) -> None:
            self.must_leave |= number != signal.SIGINT
            if self._heard_at is None:
                self._heard_at = time.monotonic()
                token.run_sync_soon(self._event.set)
            elif time.monotonic() - self._heard_at > ECHO_SECONDS:
                if self._before_exit:
                    self._before_exit()
                os._exit(1)

        numbers = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
            numbers.append(signal.SIGHUP)
        usual = {number: signal.signal(number, hear) for number in numbers}
        try:
            yield
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)


async def unless(
    rival: Callable[[], Awaitable[object]], work: Callable[[], Awaitable[T]]
) -> T | None:
    """What `work` gives, or None if `rival` ends first."""
    found = None
    async with trio.open_nursery() as nursery:

        async def race() -> None:
            await rival()
            nursery.cancel_scope.cancel()

        nursery.start_soon(race)
        found = await work()
        nursery.cancel_scope.cancel()
    return found
