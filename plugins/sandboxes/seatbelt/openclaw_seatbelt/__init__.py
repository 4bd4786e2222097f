"""The back end for macOS. It cannot move folders, so they keep their own paths."""

import shutil
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import trio

from openclaw import Host, OpenClawError, hookimpl
from openclaw.kit.places import real_path
from openclaw.kit.sandboxes import why_unusable
from openclaw.services import Sandbox, Walls

from .profile import profile

PATH = "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
_START = 'cd "$1" && ulimit -c 0 && ulimit -f "$2" && shift 2 && exec "$@"'


class Plugin(Sandbox):
    names = ("seatbelt",)
    moves_folders = False

    def __init__(self, host: Host) -> None:
        self._host = host

    @hookimpl
    async def lifespan(self) -> AsyncIterator[Sandbox]:
        yield self

    async def check(self, walls: Walls) -> None:
        if said := await why_unusable(self, walls, walls.folder):
            raise OpenClawError(
                f"sandbox-exec failed: {said}. "
                "Run OpenClaw outside any other sandbox, or set sandbox.backend to docker."
            )

    @asynccontextmanager
    async def enclose(
        self, walls: Walls, command: Sequence[str], *, folder: Path, terminal: bool
    ) -> AsyncIterator[Sequence[str]]:
        config = self._host.config
        if not (program := shutil.which("sandbox-exec", path=config.child_env().get("PATH"))):
            raise OpenClawError(
                "sandbox-exec was not found; only macOS has it. Change sandbox.backend."
            )
        scratch = tempfile.TemporaryDirectory(
            dir=real_path(config.data_dir("seatbelt")), ignore_cleanup_errors=True
        )
        try:
            rules, paths = profile(walls, Path(scratch.name))
            env = {"PATH": PATH, "TMPDIR": scratch.name} | walls.env
            blocks = str(-(-walls.file_size // 1024) or "unlimited")
            yield [
                "/usr/bin/env", "-i", program, "-p", rules,
                *(word for name, path in paths.items() for word in ("-D", f"{name}={path}")),
                "/usr/bin/env", *(f"{name}={value}" for name, value in env.items()),
                "/bin/bash", "-c", _START, "sh", str(folder), blocks, *command,
            ]  # fmt: skip
        finally:
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(scratch.cleanup)
