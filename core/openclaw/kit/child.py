"""A child process that speaks JSON lines, plain or as JSON-RPC; or one that is run to its end."""

import json
import logging
import math
import os
import signal
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import PIPE
from typing import Any

import trio

from openclaw import Config, ConfigError, DeliveryError, OpenClawError
from openclaw.kit._tasks import hidden_nursery
from openclaw.services.gateway import RequestError, read_json
from openclaw.values import Json

__all__ = ["Child", "Ended", "RpcError", "each_line", "environment", "kill", "output_of", "run"]

log = logging.getLogger("openclaw")
_STOP_SECONDS = 3
_LAST_WORDS_SECONDS = 0.5
_LONGEST_LINE = 256 * 2**20


class Ended(DeliveryError):
    """The process is gone. `Child.status` and `Child.last_words` say more."""


class RpcError(DeliveryError):
    """The process answered a call with an error. Raise another kind for one that may pass."""

    def __init__(self, name: str, error: Any) -> None:
        error = error if isinstance(error, dict) else {"message": error}
        self.code: int | None = error.get("code")
        self.reason = str(error.get("message", "no reason"))
        self.data: Any = error.get("data")
        super().__init__(f"{name} refused ({self.code}): {self.reason}", kind="rejected")


class Child:
    """A running process. Any number of tasks may send and call, and one may receive."""

    def __init__(self, config: Config, name: str, process: trio.Process) -> None:
        self._config, self._name, self._process = config, name, process
        self.last_words = ""
        """The last line on its standard error, without known secrets."""
        self._gone = False
        self._last_number = 0
        self._calls: dict[int, trio.MemorySendChannel[Json]] = {}
        self._outgoing, self._unsent = trio.open_memory_channel[bytes](math.inf)
        # Unbounded, so that whoever handles one line can make a call without blocking its answer.
        self._incoming, self._unread = trio.open_memory_channel[Json](math.inf)

    @property
    def status(self) -> int | None:
        """Its exit status; None while it runs."""
        return self._process.returncode

    def send(self, line: Json) -> None:
        """Queue an object for its standard input."""
        if self._gone:
            raise self._ended(sent=False)
        self._outgoing.send_nowait(json.dumps(line).encode() + b"\n")

    async def receive(self) -> Json:
        """The next object that answers no `call`. After the last one, it raises `Ended`."""
        try:
            return await self._unread.receive()
        except trio.EndOfChannel:
            raise self._ended(sent=False) from None

    async def call(self, method: str, params: Json | None = None, *, timeout: float = 60) -> Any:
        """The result of a JSON-RPC 2.0 request. With no answer, the failure is `unknown`."""
        self._last_number = number = self._last_number + 1
        self.send({"jsonrpc": "2.0", "id": number, "method": method, "params": params or {}})
        self._calls[number], answers = trio.open_memory_channel[Json](math.inf)
        try:
            with trio.fail_after(timeout):
                answer = await answers.receive()
        except trio.EndOfChannel:
            raise self._ended(sent=True) from None
        except trio.TooSlowError:
            raise DeliveryError(
                f"{self._name} did not answer {method} in {timeout:g} s.", kind="unknown"
            ) from None
        finally:
            del self._calls[number]
        if answer.get("error") is not None:
            raise RpcError(self._name, answer["error"])
        return answer.get("result")

    def _ended(self, *, sent: bool) -> Ended:
        status = "" if self.status is None else f" with status {self.status}"
        message = f"{self._name} ended{status}: {self.last_words or 'it gave no reason.'}"
        return Ended(message, kind="unknown" if sent else "retry")

    async def _write(self) -> None:
        """One task writes, so that a cancelled call cannot leave half a line."""
        assert self._process.stdin
        with suppress(trio.BrokenResourceError):
            async with self._process.stdin as stdin:
                async for line in self._unsent:
                    await stdin.send_all(line)

    async def _read(self) -> None:
        assert self._process.stdout and self._process.stderr
        async with trio.open_nursery() as nursery:
            nursery.start_soon(each_line, self._process.stderr, self._note)
            await each_line(self._process.stdout, self._take)
            nursery.cancel_scope.relative_deadline = _LAST_WORDS_SECONDS
            await self._process.wait()
        self._hang_up()

    def _take(self, line: bytes) -> None:
        try:
            said = read_json(line)
        except RequestError:  # a banner, or a library's stray print
            log.debug("%s printed a line that is no JSON object.", self._name)
            return
        number = None if "method" in said else said.get("id")
        if not (isinstance(number, int) and 0 < number <= self._last_number):
            self._incoming.send_nowait(said)
        elif number in self._calls:  # or else its caller has given up
            self._calls[number].send_nowait(said)

    def _note(self, line: bytes) -> None:
        if text := self._config.redact(line.decode(errors="replace").strip()):
            self.last_words = text[:300]
            log.debug("%s: %s", self._name, text)

    def _hang_up(self) -> None:
        self._gone = True
        self._outgoing.close()
        for channel in (self._incoming, *self._calls.values()):
            channel.close()

    async def _serve(self, left: trio.Event) -> None:
        """It goes on through a cancellation, so that the process can end in good order."""
        with trio.CancelScope(shield=True):
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._write)
                nursery.start_soon(self._read)
                await left.wait()
                self._gone = True
                self._outgoing.close()
                for last_resort in (signal.SIGTERM, signal.SIGKILL):
                    with trio.move_on_after(_STOP_SECONDS):
                        await self._process.wait()
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(self._process.pid, last_resort)  # with whatever it started
                await self._process.wait()
                nursery.cancel_scope.cancel()
            self._hang_up()
            for pipe in filter(None, (self._process.stdout, self._process.stderr)):
                await pipe.aclose()


@asynccontextmanager
async def run(
    config: Config, command: Sequence[str], *, remedy: str, env: Mapping[str, str] | None = None
) -> AsyncIterator[Child]:
    """Start a program. If that fails, the `ConfigError` ends with `remedy`.

    It gets `config.child_env()` and `env`. On leaving, its standard input is closed; if it stays,
    it is sent SIGTERM, and then SIGKILL.
    """
    left = trio.Event()
    async with hidden_nursery() as nursery:
        try:
            process = await trio.lowlevel.open_process(
                list(command),
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                cwd="/",
                env=environment(config) | dict(env or {}),
                start_new_session=True,  # Ctrl-C is for us to handle
            )
        except OSError as error:
            raise ConfigError(f"{command[0]} cannot be run: {error.strerror}. {remedy}") from None
        child = Child(config, Path(command[0]).name, process)
        try:
            nursery.start_soon(child._serve, left)
            yield child
        finally:
            left.set()


def environment(config: Config) -> dict[str, str]:
    """`config.child_env()`, in which Python imports from no folder that an agent can write to."""
    inherited = config.child_env()
    if "PYTHONPATH" in inherited:
        paths = filter(os.path.isabs, inherited["PYTHONPATH"].split(os.pathsep))
        inherited["PYTHONPATH"] = os.pathsep.join(paths)
    return inherited


async def kill(process: trio.Process) -> None:
    """End at once a process that you opened, with any group that it leads. Not cancellable.

    Its pipes are closed.
    """
    await _end_group(process)
    process.kill()
    with trio.CancelScope(shield=True):
        await process.wait()
        for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
            await pipe.aclose()


async def _end_group(process: trio.Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


async def output_of(
    config: Config,
    command: Sequence[str],
    *,
    input: bytes = b"",
    cwd: Path | str = "/",
    env: Mapping[str, str] | None = None,
) -> bytes:
    """What a program prints. Cancelling kills all that it started.

    A failure's message begins with "it", to follow the program's name.
    """
    try:
        done = await trio.run_process(
            list(command),
            stdin=input,
            capture_stdout=True,
            capture_stderr=True,
            check=False,
            cwd=cwd,
            env=environment(config) | dict(env or {}),
            start_new_session=True,
            deliver_cancel=_end_group,
        )
    except OSError as error:
        raise OpenClawError(f"it cannot be run ({error.strerror}). Check its command") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
        raise OpenClawError(
            f"it ended with status {done.returncode} ({said or 'it gave no reason'}). "
            "Check its args"
        )
    return done.stdout


async def each_line(stream: trio.abc.ReceiveStream, take: Callable[[bytes], None]) -> None:
    """Hand `take` each line, until the stream ends or one line passes 256 MiB."""
    line = bytearray()
    async for received in stream:
        *ends, rest = received.split(b"\n")
        for end in ends:
            take(bytes(line + end))
            line.clear()
        line += rest
        if len(line) > _LONGEST_LINE:
            return
    if line:
        take(bytes(line))
