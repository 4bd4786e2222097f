"""Finds skills in SKILL.md folders, and notices when they change."""

from collections.abc import AsyncIterator, Sequence
from pathlib import Path

import trio

from openclaw import Config, Host, hookimpl
from openclaw.services import Skill, SkillLoader

from .places import roots
from .reading import read_skill
from .scanning import Scan, skill_file

CHECKED_EVERY_TURN = 64
"""Files and folders. If there are more, the rest is looked at only now and then."""
RECHECK_SECONDS = 2


class Plugin(SkillLoader):
    def __init__(self, host: Host) -> None:
        self._host = host
        self._scans: dict[str, tuple[Config, Scan]] = {}
        self._checked_at: dict[str, float] = {}

    @hookimpl
    async def lifespan(self) -> AsyncIterator[SkillLoader]:
        yield self

    async def load(self, agent: str) -> Sequence[Skill]:
        config = self._host.config
        scanned_with, scan = self._scans.get(agent, (None, None))
        if scan is None or scanned_with is not config or await self._is_stale(agent, scan):
            scan = await trio.to_thread.run_sync(Scan, roots(config, agent), scan)
            self._scans[agent], self._checked_at[agent] = (config, scan), self._host.now()
        return scan.skills

    async def examine(self, folder: Path) -> Skill | None:
        file = skill_file([entry.name for entry in await trio.Path(folder).iterdir()])
        return await trio.to_thread.run_sync(read_skill, folder / file, "") if file else None

    async def _is_stale(self, agent: str, scan: Scan) -> bool:
        if not self._host.config.get("skills.load.watch"):
            return False
        if len(scan.stamps) <= CHECKED_EVERY_TURN:
            return scan.has_changed()
        if abs(self._host.now() - self._checked_at[agent]) < RECHECK_SECONDS:
            return scan.has_changed(roots_only=True)
        self._checked_at[agent] = self._host.now()
        return await trio.to_thread.run_sync(scan.has_changed)
