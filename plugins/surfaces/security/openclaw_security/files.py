"""Files that other users of this computer can read or change."""

import grp
import os
import pwd
import re
import shlex
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import trio

from openclaw import Config, Host
from openclaw.services import Risk

OURS = ("python", "python/*", "credentials", "credentials/*", "agents")
"""In the state folder. Whatever lies deeper is shielded by these."""
READ, WRITE, ANY = 0o044, 0o022, 0o077
NAMES_SECRET_FILE = re.compile(r"(token|secret|password|key)File$", re.I)


async def risks(host: Host) -> list[Risk]:
    config = host.config
    return await trio.to_thread.run_sync(lambda: [*_state(config), *_code(config)])


def secret_files(config: Config) -> list[Path]:
    providers = config.get("secrets.providers", {}).values()
    named = [*(provider.get("path") for provider in providers), config.get("gateway.tls.keyPath")]
    named += _secret_files_in(config.get("channels", {}))
    files = [*config.files, config.state_dir / ".env"]
    files += config.path.parent.glob(f"{config.path.name}.bak*")
    files += [config.resolve_path(name) for name in named if name and "${" not in name]
    return [*dict.fromkeys(file.resolve() for file in files if file.is_file())]


def _secret_files_in(section: dict[str, Any]) -> Iterator[str]:
    for key, value in section.items():
        if isinstance(value, dict):
            yield from _secret_files_in(value)
        elif isinstance(value, str) and NAMES_SECRET_FILE.search(key):
            yield value


def _state(config: Config) -> Iterator[Risk]:
    state = config.state_dir.resolve()
    inside = [path for pattern in OURS for path in sorted(state.glob(pattern))]
    # Plugins and their programs write with ordinary modes, and rely on their folder to be private.
    opened = [folder for folder in sorted(state.glob("python/*")) if _others_bits(folder)]
    inside += [path for folder in opened for path in sorted(folder.glob("*"))]
    unlinked = [path for path in inside if path.resolve() == path]
    for path in dict.fromkeys([state, *secret_files(config), *unlinked]):
        if not (bits := _others_bits(path)):
            continue
        folders = [folder for folder in path.parents if folder.is_relative_to(state)]
        reachable = all(_others_bits(folder) & 0o011 for folder in folders)
        grave = reachable and (bits & WRITE or (bits & READ and path.is_file()))
        can = "change" if bits & WRITE else "read" if bits & READ else "enter"
        yield Risk(
            id="files.mode",
            severity="critical" if grave else "warn",
            message=f"The mode of {path} lets other users {can} it.",
            remedy=f"Run: chmod go= {shlex.quote(str(path))}",
            fix=partial(_clear, path, ANY),
        )


def _code(config: Config) -> Iterator[Risk]:
    """A plugin runs with all of the owner's rights."""
    roots = [f.root or f.location for f in config.plugins if f.origin in ("path", "extensions")]
    roots = [config.state_dir / "extensions", *roots]
    paths = (
        path for root in roots if root for path in (root.resolve(), *root.resolve().rglob("*"))
    )
    for path in dict.fromkeys(path for path in paths if path.exists() and not path.is_symlink()):
        quoted = shlex.quote(str(path))
        if path.stat().st_uid not in (0, os.getuid()):
            yield Risk(
                id="files.extension",
                severity="critical",
                message=f"Another user owns {path}, and so can run code as you.",
                remedy=f"Read it, then run: sudo chown {os.getuid()} {quoted}",
            )
        elif _others_bits(path) & WRITE:
            yield Risk(
                id="files.extension",
                severity="critical",
                message=f"Other users can change {path}, and so run code as you.",
                remedy=f"Run: chmod go-w {quoted}",
                fix=partial(_clear, path, WRITE),
            )


def _others_bits(path: Path) -> int:
    try:
        found = path.stat()
    except FileNotFoundError:  # a running gateway's files come and go
        return 0
    return found.st_mode & (0o007 if _is_own_group(found.st_gid) else ANY)


def _is_own_group(gid: int) -> bool:
    """Many systems give each user a group of their own, and a umask that trusts it."""
    with suppress(KeyError):
        group = grp.getgrgid(gid)
        return group.gr_name == pwd.getpwuid(os.getuid()).pw_name and not group.gr_mem
    return False


def _clear(path: Path, bits: int) -> str:
    old = stat.S_IMODE(path.stat().st_mode)
    path.chmod(old & ~bits)
    return f"Changed the mode of {path} from {old:o} to {old & ~bits:o}."
