"""`tools.exec`, and what it and a call's arguments make of a command's surroundings."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from openclaw import Config, OpenClawError, Turn

_PROTECTED = re.compile(r"PATH|(LD|DYLD)_.*", re.IGNORECASE)
# Nobody sits at this terminal to quit a pager.
_NO_PAGER = {"PAGER": "cat", "GIT_PAGER": "cat"}


def setting(config: Config, turn: Turn, key: str) -> Any:
    own = config.get(("agents", "entries", turn.agent, "tools", "exec", key))
    return config.get(("tools", "exec", key)) if own is None else own


def environment(config: Config, turn: Turn, overrides: Mapping[str, str]) -> dict[str, str]:
    for name in overrides:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise OpenClawError(f"env: {name!r} cannot name a variable. Use letters, digits and _.")
        if _PROTECTED.fullmatch(name):
            raise OpenClawError(
                f"env may not set {name}, which decides what code runs. "
                "Name the program by its full path, or ask the user to set tools.exec.pathPrepend."
            )
    env = config.child_env()
    first = [str(config.resolve_path(path)) for path in setting(config, turn, "pathPrepend")]
    env["PATH"] = os.pathsep.join([*first, env.get("PATH", os.defpath)])
    return {"TERM": "xterm"} | env | _NO_PAGER | dict(overrides)


def working_folder(config: Config, turn: Turn, workdir: str) -> Path:
    try:
        turn.workspace.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise OpenClawError(
            f"Cannot make the workspace {turn.workspace}: {error.strerror}. Correct its path."
        ) from error
    at_home = workdir == "~" or workdir.startswith("~/")
    folder = config.home / workdir[2:].lstrip("/") if at_home else turn.workspace / workdir
    if not os.path.isdir(folder):  # noqa: PTH112, since Path.is_dir can raise
        raise OpenClawError(f"workdir {folder} is not a folder. Make it first, or name another.")
    return folder
