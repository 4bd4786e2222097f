"""Everything that is worked out before a skill is written."""

import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import trio

from openclaw import Host, OpenClawError
from openclaw.services import Skill, SkillCatalog, SkillLoader

from . import installed
from .clawhub import ClawHub
from .package import ASK_AUTHOR, Package
from .review import Review
from .sources import Download, download


@dataclass(frozen=True)
class Plan:
    review: Review
    folder: Path
    old: Package | None
    edited: bool
    """What is in the folder now is not what was installed there."""

    @property
    def changes_nothing(self) -> bool:
        return bool(self.old and self.old.digest == self.review.download.package.digest)

    @property
    def binding(self) -> str:
        old = self.old.digest if self.old else "nothing"
        return f"{self.review.download.package.digest} over {old} in {self.folder}"

    async def carry_out(self) -> Path | None:
        """Gives the place where an edited copy is kept."""

        def write() -> Path | None:
            now = installed.contents(self.folder)
            if (now and now.digest) != (self.old and self.old.digest):
                raise OpenClawError(f"{self.folder} changed during the review. Try again.")
            return installed.put(self.review.download, self.folder, keep_old=self.edited)

        return await trio.to_thread.run_sync(write)


async def plan(host: Host, agent: str, got: Download, root: Path, name: str | None = None) -> Plan:
    """For the folder `name` in `root`. By default that is ClawHub's name, or the skill's own."""
    skill = await _examine(host, got)
    folder = root / (name or _folder_name(got.name if got.source.kind == "clawhub" else skill.name))
    old = await trio.to_thread.run_sync(installed.contents, folder)
    notes = [
        f"it has the name of the skill in {status.skill.path or status.skill.source}, "
        "and one would hide the other"
        for catalog in host.services(SkillCatalog)[:1]
        for status in await catalog.survey(agent)
        if status.skill.name.casefold() == skill.name.casefold()
        and not (status.skill.path and status.skill.path.parent == folder)
    ]
    key = skill.key or skill.name
    if not old and {"apiKey", "env"} & host.config.get(("skills", "entries", key), {}).keys():
        notes.append(f"it would get the keys in skills.entries.{key}")
    review = await trio.to_thread.run_sync(Review.of, got, skill, old, notes)
    return Plan(review, folder, old, bool(old and old.digest != await pristine(host, folder)))


async def pristine(host: Host, folder: Path) -> str | None:
    """The digest of what was installed in a folder, if that can be known."""
    if not (origin := await trio.to_thread.run_sync(installed.origin_of, folder)):
        return None
    if origin.digest or origin.source.registry != ClawHub(host.config).url:
        return origin.digest
    try:
        source = replace(origin.source, version=origin.version)
        return (await download(host.config, source)).package.digest
    except OpenClawError:
        return None


async def _examine(host: Host, got: Download) -> Skill:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            (folder := Path(scratch, _folder_name(got.name))).mkdir()
            await trio.to_thread.run_sync(got.package.write, folder)
        except OSError as error:
            raise OpenClawError(f"It cannot be unpacked: {error.strerror}. {ASK_AUTHOR}") from error
        host.service(SkillLoader)  # explains itself if there is none
        for loader in host.services(SkillLoader):
            if skill := await loader.examine(folder):
                if skill.error:
                    raise OpenClawError(f"That skill cannot load: {skill.error}")
                return skill
    raise OpenClawError(f"{got.source} has no SKILL.md at its top. Name the skill's own folder.")


def _folder_name(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name.lower())[:64].strip("-.") or "skill"
