"""One command, from its start until the last of its processes has ended."""

import math
import os
import signal
from contextlib import suppress
from typing import Any

import trio

from openclaw import Host, OpenClawError
from openclaw.services import Walls

from .launch import Child, Launch
from .output import Output
from .usage import excess

DRAIN_SECONDS = 1
LINGER_SECONDS = 0.2
INPUT_SECONDS = 10


class Job:
    def __init__(self, host: Host, launch: Launch, child: Child, timeout: float) -> None:
        self.id = os.urandom(4).hex()
        # Not the launch itself: an ended job is kept, and would keep a whole config with it.
        self._command, self.stdin, self._walls = launch.command, launch.stdin, launch.reach.walls
        self.timeout = timeout
        self.output = Output(host, self.id, self._walls)
        self.started_at = host.now()
        self.ended_at: float | None = None
        self.returned = trio.Event()
        """The shell has exited, though what it started may still run."""
        self.ended = trio.Event()
        self._host, self._child = host, child
        self._life = trio.move_on_after(timeout or math.inf)
        self._drained, self._typing = trio.Event(), trio.Lock()
        self._killed, self._excess = False, ""

    async def run(self) -> None:
        """However this ends, cancellation included, it leaves no process behind."""
        reading = trio.CancelScope(shield=True)
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._read, reading)
                try:
                    with self._life:
                        await self._wait_within_limits()
                finally:
                    with trio.CancelScope(shield=True):
                        await self._child.end()
                    reading.relative_deadline = DRAIN_SECONDS
        finally:
            try:
                with trio.CancelScope(shield=True):
                    await self.output.close()
                    await self._child.aclose()
            finally:
                self.ended_at = self._host.now()
                self.returned.set()
                self.ended.set()

    async def _wait_within_limits(self) -> None:
        async def watch(walls: Walls) -> None:
            self._excess = await excess(self._child.shell.pid, walls)
            self._life.cancel()

        async with trio.open_nursery() as nursery:
            if self._child.limits:
                nursery.start_soon(watch, self._child.limits)
            await self._wait_for_all()
            nursery.cancel_scope.cancel()

    async def _wait_for_all(self) -> None:
        await self._child.shell.wait()
        with trio.move_on_after(LINGER_SECONDS):
            await self._drained.wait()
        while await self._child.alive():
            await trio.sleep(LINGER_SECONDS if not self.returned.is_set() else 1)
            if await self._child.alive():
                self.returned.set()

    async def _read(self, scope: trio.CancelScope) -> None:
        with scope, suppress(trio.BrokenResourceError):  # how a terminal says that it is closed
            async for data in self._child.output:
                await self._keep(bytes(data))
        if scope.cancelled_caught:  # a slow disk may have used the time up
            await self._keep(self._child.take_unread())
        self._drained.set()

    async def _keep(self, data: bytes) -> None:
        with trio.CancelScope(shield=True):
            await self.output.add(data)

    async def kill(self) -> None:
        if not (self.ended.is_set() or self._life.cancel_called):
            self._killed = True
            self._life.cancel()
        with trio.CancelScope(shield=True):
            await self.ended.wait()

    async def send(self, data: bytes, *, eof: bool = False) -> None:
        stream = self._child.input
        if self.ended.is_set():
            raise OpenClawError(f"Process {self.id} has ended. See its output with poll.")
        if stream is None:
            raise OpenClawError(
                f"Process {self.id} takes no input. Start it again with background or pty."
            )
        terminal = self.stdin == "terminal"
        if eof and terminal:  # the first Ctrl-D after unfinished text only hands that text over
            data += b"\x04" if data[-1:] in b"\r\n" else b"\x04\x04"
        try:
            with trio.fail_after(INPUT_SECONDS):
                async with self._typing:
                    await stream.send_all(data)
        except trio.TooSlowError as error:
            raise OpenClawError(
                f"Process {self.id} is not reading its input; only a part was sent. Poll it."
            ) from error
        except (trio.BrokenResourceError, trio.ClosedResourceError) as error:
            raise OpenClawError(f"The input of process {self.id} is closed. Poll it.") from error
        if eof and not terminal:
            stream.close()

    @property
    def status(self) -> str:
        if not self.ended.is_set():
            return "running"
        if self._excess:
            return "failed"
        if self._life.cancelled_caught:
            return "killed" if self._killed else "timeout"
        return "completed" if self._child.shell.returncode == 0 else "failed"

    @property
    def state(self) -> str:
        """`status`, in words."""
        code = self._child.shell.returncode
        if self.status == "killed":
            return "killed"
        if self._excess:
            return f"killed for passing the sandbox's limit of {self._excess}"
        if self.status == "timeout":
            walls = self._walls
            is_most = walls and walls.seconds == self.timeout
            remedy = "the sandbox allows no more" if is_most else "raise timeoutSeconds"
            return f"timed out after {self.timeout:g} s and was killed; {remedy}"
        if code is None:
            return "still running"
        exited = f"exit code {code}" if code >= 0 else f"ended by signal: {signal.strsignal(-code)}"
        return exited if self.ended.is_set() else f"{exited}, but what it started is still running"

    @property
    def title(self) -> str:
        command = " ".join(self._host.config.redact(self._command).split())
        return command if len(command) <= 80 else f"{command[:79]}…"

    @property
    def details(self) -> dict[str, Any]:
        ended_at = self._host.now() if self.ended_at is None else self.ended_at
        return {
            "sessionId": self.id,
            "status": self.status,
            "exitCode": self._child.shell.returncode,
            "pid": self._child.shell.pid,
            "durationMs": round(1000 * (ended_at - self.started_at)),
            "outputPath": self.output.shown_path,
        }
