"""For a plugin that adds or removes others: whether they load, and what to tell the user."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from openclaw import Config, OpenClawError, discovery
from openclaw.cli.plugins.listing import find_plugin
from openclaw.cli.plugins.switching import notes_on_adding, notes_on_removing

__all__ = ["find_plugin", "load_faults", "notes_on_adding", "notes_on_removing"]


def load_faults(config: Config, target: Path | str = "") -> dict[str, str | None]:
    """Import plugins in a fresh process. For each id, why it does not load, or None.

    `target` is a file or folder that is meant for `extensions/`, or an installed distribution's
    name. Without one, every enabled plugin is tried.
    """
    if isinstance(target, Path):
        _require_a_drop_in(target := target.absolute())
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "answer.json")
        command = [sys.executable, "-PB", "-m", f"{__package__}._probe", str(answer), str(target)]
        where = {"OPENCLAW_STATE_DIR": config.state_dir, "OPENCLAW_CONFIG_PATH": config.path}
        try:
            done = subprocess.run(
                command, env=os.environ | {k: str(v) for k, v in where.items()}, cwd=folder,
                stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace",
                timeout=60 + 3 * config.settings("core")["loadTimeoutSeconds"],
            )  # fmt: skip
        except subprocess.TimeoutExpired:
            raise OpenClawError("Loading it never ended. Mend it, or tell its author.") from None
        if not answer.exists():
            last = done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}"
            raise OpenClawError(f"Loading it ended the process ({last}). Tell its author.")
        return dict(json.loads(answer.read_bytes()))


def _require_a_drop_in(path: Path) -> None:
    found = discovery.plugin_at(path, "extensions")
    if not found or found.off_because:
        why = found.off_because if found else "it has no pyproject.toml or __init__.py"
        raise OpenClawError(f"{path} is not a plugin: {why}. Give a .py file, project or wheel.")
    if discovery.is_skipped(path):
        raise OpenClawError(f"A plugin called {path.name} would never be loaded. Rename it.")
