"""`tools.exec`, and what it and a call's arguments make of a command's surroundings."""

import os
import re
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from openclaw import Config, OpenClawError, Turn
from openclaw.kit.reach import OutOfReach, Reach
from openclaw.services import Walls

_PROTECTED = re.compile(r"PATH|(LD|DYLD)_.*", re.IGNORECASE)
# Nobody sits at this terminal to quit a pager.
_NO_PAGER = {"PAGER": "cat", "GIT_PAGER": "cat"}


def setting(config: Config, turn: Turn, key: str) -> Any:
    own = config.get(("agents", "entries", turn.agent, "tools", "exec", key))
    return config.get(("tools", "exec", key)) if own is None else own


def environment(
    config: Config, turn: Turn, overrides: Mapping[str, str], walls: Walls | None
) -> dict[str, str]:
    """In a sandbox, only what is added to that one's own."""
    for name in overrides:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise OpenClawError(f"env: {name!r} cannot name a variable. Use letters, digits and _.")
        if _PROTECTED.fullmatch(name):
            raise OpenClawError(
                f"env may not set {name}, which decides what code runs. "
                "Name the program by its full path, or ask the user to set tools.exec.pathPrepend."
            )
    if walls:
        return {"TERM": "xterm"} | _NO_PAGER | dict(overrides)
    env = config.child_env()
    first = [str(config.resolve_path(path)) for path in setting(config, turn, "pathPrepend")]
    env["PATH"] = os.pathsep.join([*first, env.get("PATH", os.defpath)])
    return {"TERM": "xterm"} | env | _NO_PAGER | dict(overrides)


def time_limit(config: Config, turn: Turn, asked: float | None, walls: Walls | None) -> float:
    """0 is none."""
    seconds = float(setting(config, turn, "timeoutSeconds") if asked is None else asked)
    return min(filter(None, (seconds, walls.seconds)), default=0) if walls else seconds


def working_folder(reach: Reach, workdir: str) -> Path:
    """With no links in it. It blocks."""
    if not reach.walls:
        try:
            reach.start.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise OpenClawError(
                f"Cannot make the workspace {reach.start}: {error.strerror}. Correct its path."
            ) from error
    named = reach.locate(workdir)
    try:
        if stat.S_ISDIR(reach.status(folder := reach.resolve(named)).st_mode):
            return folder
    except OutOfReach as error:
        raise OpenClawError(f"workdir {named} cannot be used: {error.strerror}.") from error
    except (OSError, ValueError):
        pass
    raise OpenClawError(f"workdir {named} is not a folder. Make it first, or name another.")
