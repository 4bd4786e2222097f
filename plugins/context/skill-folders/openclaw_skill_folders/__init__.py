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
"""Files and folders. If there are more, a turn checks only the roots."""
RECHECK_SECONDS = 2


class Plugin(SkillLoader):
    def __init__(self, host: Host) -> None:
        self._host = host
        self._scans: dict[str, tuple[Config, Scan]] = {}

    @hookimpl
    async def lifespan(self) -> AsyncIterator[SkillLoader]:
        yield self

    async def load(self, agent: str) -> Sequence[Skill]:
        scanned_with, scan = self._scans.get(agent, (None, None))
        if scan is None or scanned_with is not self._host.config or self._is_stale(scan):
            scan = await self._scan(agent, scan)
        return scan.skills

    async def examine(self, folder: Path) -> Skill | None:
        file = skill_file([entry.name for entry in await trio.Path(folder).iterdir()])
        return await trio.to_thread.run_sync(read_skill, folder / file, "") if file else None

    async def _scan(self, agent: str, earlier: Scan | None) -> Scan:
        config = self._host.config
        scan = await trio.to_thread.run_sync(
            Scan, roots(config, agent), earlier, abandon_on_cancel=True
        )
        self._scans[agent] = config, scan
        if len(scan.stamps) > CHECKED_EVERY_TURN and config.get("skills.load.watch"):
            self._host.spawn(self._watch, agent, scan)
        return scan

    def _is_stale(self, scan: Scan) -> bool:
        if not self._host.config.get("skills.load.watch"):
            return False
        return scan.has_changed(roots_only=len(scan.stamps) > CHECKED_EVERY_TURN)

    async def _watch(self, agent: str, scan: Scan) -> None:
        """Renew a large scan between turns, so that none has to wait for the checking."""
        while self._scans[agent][1] is scan:
            await trio.sleep(RECHECK_SECONDS)
            changed = await trio.to_thread.run_sync(scan.has_changed, abandon_on_cancel=True)
            if changed and self._scans[agent][1] is scan:
                await self._scan(agent, scan)
