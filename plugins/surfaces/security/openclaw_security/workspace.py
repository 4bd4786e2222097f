"""Secrets and plugins in a workspace, which the agent reads, writes and may share."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import trio

from openclaw import Config, Host
from openclaw.services import Risk

from .files import secret_files

MOST_FILES, READ_BYTES = 5000, 256 * 1024
NOT_SEARCHED = {".git", ".venv", "node_modules", "__pycache__"}


async def risks(host: Host) -> list[Risk]:
    config = host.config
    folders = dict.fromkeys(config.workspace(agent).resolve() for agent in config.agents)
    return await trio.to_thread.run_sync(lambda: [r for f in folders for r in _in(config, f)])


def _in(config: Config, workspace: Path) -> Iterator[Risk]:
    held = [path for path in secret_files(config) if path.is_relative_to(workspace)]
    plugins = [
        f.location for f in config.plugins if f.origin == "path" and f.location and f.enabled
    ]
    for path in (*held, *(p for p in plugins if p.resolve().is_relative_to(workspace))):
        yield Risk(
            id="workspace.own-files",
            severity="critical",
            message=f"{path} is inside the workspace {workspace}, where the agent works.",
            remedy="Move it out, or give the agent a workspace of its own.",
        )
    files = _files(workspace)
    for file in islice(files, MOST_FILES):
        if file not in held and _holds_a_secret(config, file):
            yield Risk(
                id="workspace.secret",
                severity="warn",
                message=f"{file} holds a configured secret, and is inside the workspace.",
                remedy="Take it out. If the workspace was ever shared, replace the secret.",
            )
    if next(files, None):
        yield Risk(
            id="workspace.size",
            severity="info",
            message=f"Only the first {MOST_FILES} files of {workspace} were searched for secrets.",
            remedy="Search the rest with grep.",
        )


def _files(workspace: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(workspace):
        folders[:] = sorted({*folders} - NOT_SEARCHED)
        yield from (Path(folder, name) for name in sorted(names))


def _holds_a_secret(config: Config, file: Path) -> bool:
    with suppress(OSError):
        if file.is_file() and not file.is_symlink():
            with file.open("rb") as opened:
                text = opened.read(READ_BYTES).replace(b"\0", b"").decode(errors="replace")
            return config.redact(text) != text
    return False
