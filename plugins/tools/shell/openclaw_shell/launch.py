"""The one place where this plugin starts processes and signals them."""

import os
import shutil
import signal
import subprocess
import sys
import termios
from collections.abc import Mapping
from contextlib import AsyncExitStack, ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import trio
from trio.lowlevel import FdStream

from openclaw import Host, OpenClawError
from openclaw.kit.reach import Reach
from openclaw.services import Sandbox, Walls

GRACE_SECONDS = 2
LARGEST_PIPE = 2**20
TERMINAL_SIZE = (40, 160)
# Runs in the child, since `preexec_fn` can deadlock a program that has threads.
_TAKE_TERMINAL = """
import fcntl, os, signal, sys, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
for ignored in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGQUIT):
    signal.signal(ignored, signal.SIG_DFL)
os.execv(sys.argv[1], sys.argv[1:])
"""
_BASH_OR_SH = 'exec "$(command -v bash || echo /bin/sh)" -c "$1"'


@dataclass(frozen=True)
class Launch:
    command: str
    folder: Path
    env: Mapping[str, str]
    stdin: Literal["none", "pipe", "terminal"]
    reach: Reach


@dataclass
class Child:
    """A shell in a process session of its own, and all that it starts there."""

    shell: trio.Process
    output: FdStream
    input: FdStream | None
    enclosure: AsyncExitStack = field(default_factory=AsyncExitStack)
    limits: Walls | None = None
    """Those of its sandbox, if that leaves the counting to us."""

    async def alive(self) -> bool:
        return self.shell.returncode is None or bool(await self._groups())

    async def end(self) -> None:
        """Ask, and then force, every process to end."""
        for signals in ((signal.SIGTERM, signal.SIGCONT), (signal.SIGKILL,)):
            for group in await self._groups():
                for number in signals:
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(group, number)
            with trio.move_on_after(GRACE_SECONDS):
                while await self.alive():  # noqa: ASYNC110
                    await trio.sleep(0.02)
                return

    def take_unread(self) -> bytes:
        """The output that waits now. It ends even if a process that escaped goes on writing."""
        data, descriptor = b"", self.output.fileno()
        with suppress(OSError):  # nothing more has come, or the terminal is closed
            while len(data) < LARGEST_PIPE and (piece := os.read(descriptor, LARGEST_PIPE)):
                data += piece
        return data

    async def aclose(self) -> None:
        self.output.close()
        if self.input:
            self.input.close()
        await self.enclosure.aclose()

    async def _groups(self) -> set[int]:
        # A limiter of its own: ending a process must not wait for other people's threads.
        return await trio.to_thread.run_sync(
            _groups_in_session, self.shell.pid, limiter=trio.CapacityLimiter(1)
        )


def _groups_in_session(session: int) -> set[int]:
    """There can be several: `timeout` and shells with job control make their own."""
    import psutil

    groups = set()
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) == session and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                groups.add(os.getpgid(pid))
    return groups


async def start(host: Host, launch: Launch) -> Child:
    try:
        if walls := launch.reach.walls:
            return await _start_in_sandbox(host, launch, walls)
        # Not $SHELL: models write for bash, and guards must know which language they judge.
        command = [shutil.which("bash") or "/bin/sh", "-c", launch.command]
        with launch.reach.folder(launch.folder) as held:
            # The very folder that was checked, where the system has a name for that.
            folder = Path(f"/proc/self/fd/{held}") if sys.platform == "linux" else launch.folder
            return await _spawn(command, folder, launch.env, launch.stdin)
    except (OSError, ValueError) as error:
        raise OpenClawError(
            f"The command could not start: {error}. Check command, workdir and env; "
            "put a long script in a file."
        ) from error


async def _start_in_sandbox(host: Host, launch: Launch, walls: Walls) -> Child:
    sandbox = next((one for one in host.services(Sandbox) if walls.backend in one.names), None)
    if sandbox is None:
        raise OpenClawError("This turn needs a sandbox, and none is offered. Enable its plugin.")
    settings = [f"{name}={value}" for name, value in launch.env.items()]
    inner = ["/usr/bin/env", *settings, "/bin/sh", "-c", _BASH_OR_SH, "sh", launch.command]
    enclosure = AsyncExitStack()
    try:
        command = await enclosure.enter_async_context(
            sandbox.enclose(walls, inner, folder=launch.folder, terminal=launch.stdin == "terminal")
        )
        child = await _spawn(list(command), Path("/"), host.config.child_env(), launch.stdin)
    except BaseException:
        with trio.CancelScope(shield=True):
            await enclosure.aclose()
        raise
    child.enclosure, child.limits = enclosure, None if sandbox.counts_usage else walls
    return child


async def _spawn(command: list[str], folder: Path, env: Mapping[str, str], kind: str) -> Child:
    with ExitStack() as theirs, ExitStack() as ours:
        reading, stdout = os.openpty() if kind == "terminal" else os.pipe()
        theirs.callback(os.close, stdout)
        ours.callback((output := FdStream(reading)).close)
        stdin, typing = subprocess.DEVNULL, None
        if kind == "terminal":
            termios.tcsetwinsize(stdout, TERMINAL_SIZE)
            command = [sys.executable, "-IS", "-c", _TAKE_TERMINAL, *command]
            stdin = stdout
            ours.callback((typing := FdStream(os.dup(reading))).close)
        elif kind == "pipe":
            stdin, writing = os.pipe()
            theirs.callback(os.close, stdin)
            ours.callback((typing := FdStream(writing)).close)
        shell = await trio.lowlevel.open_process(
            command,
            stdin=stdin,
            stdout=stdout,
            stderr=stdout,
            cwd=folder,
            env=env,
            start_new_session=True,
        )
        ours.pop_all()
    return Child(shell, output, typing)
