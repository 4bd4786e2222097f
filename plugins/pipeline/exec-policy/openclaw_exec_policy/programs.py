"""What a name in a command stands for."""

import os
import re
import stat
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from openclaw import Config, Turn

BUILTINS = {
    ".", ":", "[", "[[", "]]", "alias", "bg", "bind", "break", "builtin", "caller", "case", "cd",
    "command", "compgen", "complete", "compopt", "continue", "coproc", "declare", "dirs", "disown",
    "do", "done", "echo", "elif", "else", "enable", "esac", "eval", "exec", "exit", "export",
    "false", "fc", "fg", "fi", "for", "function", "getopts", "hash", "help", "history", "if", "in",
    "jobs", "kill", "let", "local", "logout", "mapfile", "popd", "printf", "pushd", "pwd", "read",
    "readarray", "readonly", "return", "select", "set", "shift", "shopt", "source", "suspend",
    "test", "then", "time", "times", "trap", "true", "type", "typeset", "ulimit", "umask",
    "unalias", "unset", "until", "wait", "while",
}  # fmt: skip
_INTERPRETERS = re.compile(
    r"""((a|ba|c|da|fi|k|mk|rba|tc|ya|z)?sh|nu|pwsh|powershell|xonsh|elvish|osascript
    |i?python|pypy|node|nodejs|deno|bun|tsx|ts-node|qjs|perl|ruby|irb|php|lua|luajit|tclsh|wish
    |expect|guile|racket|r|rscript|julia|java|jshell|groovy|[gmn]?awk|g?sed|ed|ex|vi|n?vim|emacs|gdb
    |sqlite|g?make)(-?[\d.]+[a-z]?)?""",
    re.VERBOSE,
)
_WRAPPERS = {
    "arch", "bunx", "busybox", "bwrap", "caffeinate", "chroot", "chrt", "doas", "env", "flock",
    "ionice", "ltrace", "nice", "nohup", "npx", "nsenter", "parallel", "pipx", "pkexec", "prlimit",
    "runuser", "sandbox-exec", "screen", "script", "setarch", "setpriv", "setsid", "sg", "stdbuf",
    "strace", "su", "sudo", "systemd-run", "taskset", "time", "timeout", "tmux", "toybox",
    "unshare", "uv", "uvx", "watch", "xargs",
}  # fmt: skip


def runs_other_code(name: str, path: Path | None = None) -> bool:
    """Whether it is a shell, an interpreter or a wrapper, by its name or by its link's target."""
    names = {name.lower()}
    if path and (target := path.resolve().name.lower()) not in ("busybox", "toybox"):
        names.add(target)  # those two are whichever program they are called as
    return any(one in _WRAPPERS or _INTERPRETERS.fullmatch(one) for one in names)


@dataclass(frozen=True)
class Surroundings:
    """Where `exec` starts a command on the host. Its methods block."""

    folder: Path
    home: Path
    search_path: tuple[str, ...]
    env: Mapping[str, str]
    writable: tuple[Path, ...]
    """Where the agent writes unasked."""

    @classmethod
    def of(cls, config: Config, turn: Turn, arguments: dict[str, Any]) -> Self:
        workdir = arguments.get("workdir", ".")
        at_home = workdir == "~" or workdir.startswith("~/")
        folder = config.home / workdir[2:].lstrip("/") if at_home else turn.workspace / workdir
        own = config.get(("agents", "entries", turn.agent, "tools", "exec", "pathPrepend"))
        first = config.get("tools.exec.pathPrepend", []) if own is None else own
        env = config.child_env()
        path = [*(str(config.resolve_path(one)) for one in first), env.get("PATH", os.defpath)]
        return cls(
            folder=folder.resolve(),
            home=config.home,
            search_path=tuple(os.pathsep.join(path).split(os.pathsep)),
            env=env | arguments.get("env", {}),
            writable=tuple(folder.resolve() for folder in _written_unasked(config)),
        )

    def places(self, name: str) -> list[Path]:
        """Where bash looks for a program, in order."""
        if "/" in name:
            return [self.folder / name]
        return [self.folder / entry / name for entry in self.search_path]

    def find(self, name: str) -> Path | None:
        return next(filter(is_program, self.places(name)), None)

    def is_open(self, path: Path) -> bool:
        """Whether the agent, unasked, or any user of this computer can change what is there."""
        steps = [step.resolve() for step in (path, *path.parents)]
        if any(step.is_relative_to(folder) for step in steps for folder in self.writable):
            return True
        # In a sticky folder such as /tmp anyone can add a name, but nobody can replace another's.
        existing = [(step, step.stat().st_mode) for step in steps if step.exists()]
        return any(
            mode & stat.S_IWOTH and not (mode & stat.S_ISVTX and place > 0)
            for place, (_, mode) in enumerate(existing)
        )


def _written_unasked(config: Config) -> Iterator[Path]:
    yield config.state_dir / "python/sandboxes"
    yield from map(config.workspace, config.agents)
    yield from map(config.resolve_path, config.settings("files").get("folders", ()))
    for agent in ("agents.defaults", *(f"agents.entries.{name}" for name in config.agents)):
        for bind in config.get(f"{agent}.sandbox.docker.binds", ()):
            if not bind.endswith(":ro"):
                yield config.resolve_path(bind.partition(":")[0])


def is_program(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)  # noqa: PTH113, since Path's can raise


def belongs_to_the_system(path: Path, home: Path) -> bool:
    """Whether only root can change it, and it is not among root's own files."""
    real = (path.parent.resolve(), path.resolve())
    if home != Path("/") and any(one.is_relative_to(home.resolve()) for one in real):
        return False
    facts = [step.stat() for one in real for step in (one, *one.parents)]
    return all(f.st_uid == 0 and not f.st_mode & (stat.S_IWGRP | stat.S_IWOTH) for f in facts)
