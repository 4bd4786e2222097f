"""The files that a new workspace begins with."""

import logging
import os
from contextlib import suppress
from pathlib import Path

import trio

from openclaw import Host, Turn

from .documents import lookalikes

log = logging.getLogger("openclaw.workspace")
RECORDS = "workspace.started.1"
"""By path: the workspaces that are no longer new."""

STARTERS = {
    "AGENTS.md": """\
Standing instructions. When your owner gives you a lasting rule, add it here.
- Keep facts worth remembering in MEMORY.md, and day-to-day notes in memory/YYYY-MM-DD.md.""",
    "SOUL.md": """\
Your manner: warm, direct and discreet. Say so when you disagree or do not know.""",
    "IDENTITY.md": """\
Who you are.
- Name:
- Emoji:""",
    "USER.md": """\
Who your owner is.
- Name:
- Preferences:""",
    "BOOTSTRAP.md": """\
This workspace is new. If the message asks for anything, just do that and ignore this file.
If it is only a greeting, ask what to call each other, write the answers in IDENTITY.md and
USER.md, then delete BOOTSTRAP.md.""",
}


class Starters:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._prepared: set[Path] = set()
        self._lock = trio.Lock()

    async def prepare(self, turn: Turn) -> None:
        """Make the turn's workspace if need be, and furnish it if it is new."""
        workspace, store = turn.workspace, self._host.store
        if workspace in self._prepared and os.path.lexists(workspace):
            return
        async with self._lock:
            known = os.path.lexists(workspace) and await store.get(RECORDS, str(workspace))
            skip = self._host.config.for_agent(turn.agent, "skipBootstrap")
            try:
                await trio.to_thread.run_sync(_make, workspace, not (known or skip))
            except OSError as error:
                log.warning(
                    "The workspace %s cannot be set up: %s. Check its path and mode.",
                    workspace,
                    error.strerror,
                )
            else:
                if not (known or skip):
                    await store.put(RECORDS, str(workspace), True)
            self._prepared.add(workspace)


def _make(workspace: Path, furnish: bool) -> None:
    workspace.mkdir(mode=0o700, parents=True, exist_ok=True)
    if furnish and not (lookalikes(workspace) or os.path.lexists(workspace / "memory")):
        for name, text in STARTERS.items():
            with suppress(FileExistsError), (workspace / name).open("x", encoding="utf-8") as file:
                file.write(f"{text}\n")
