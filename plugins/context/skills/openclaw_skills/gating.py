"""Whether the config allows a skill, and this computer meets its needs."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress

from openclaw import Config, ConfigError
from openclaw.services import Skill, SkillStatus

from .entries import Entry


class ProgramFolders:
    """Where commands look for programs."""

    def __init__(self, config: Config, agent: str) -> None:
        own = config.get(("agents", "entries", agent, "tools", "exec", "pathPrepend"))
        first = config.get("tools.exec.pathPrepend", []) if own is None else own
        self._folders = [str(config.resolve_path(name)) for name in first]
        self._folders += config.env.get("PATH", os.defpath).split(os.pathsep)
        self._stamps = self._stamped()
        self._found: dict[str, bool] = {}

    def have(self, program: str) -> bool:
        if program not in self._found:
            self._found[program] = bool(shutil.which(program, path=os.pathsep.join(self._folders)))
        return self._found[program]

    def have_changed(self) -> bool:
        return bool(self._found) and self._stamped() != self._stamps

    def _stamped(self) -> dict[str, int]:
        stamps = {}
        for folder in self._folders:
            with suppress(OSError):
                stamps[folder] = os.stat(folder).st_ctime_ns  # noqa: PTH116  (in every turn)
        return stamps


class Gate:
    def __init__(self, config: Config, agent: str, programs: ProgramFolders) -> None:
        self._config, self._agent, self._programs = config, agent, programs
        self._listed = config.for_agent(agent, "skills")
        self._bundled = config.get("skills.allowBundled")

    def judge(self, skill: Skill) -> SkillStatus:
        if skill.error:
            return SkillStatus(skill=skill, state="broken", reasons=(skill.error,))
        entry = Entry(self._config, skill)
        if reasons := tuple(self._switches(skill, entry)):
            return SkillStatus(skill=skill, state="off", reasons=reasons)
        reasons = tuple(self._unmet(skill, entry))
        return SkillStatus(skill=skill, state="unmet" if reasons else "ready", reasons=reasons)

    def _switches(self, skill: Skill, entry: Entry) -> Iterator[str]:
        def lacks(names: list[str]) -> bool:
            return skill.name.casefold() not in map(str.casefold, names)

        if not entry.enabled:
            yield f"{entry.path}.enabled is false. Set it to true."
        if skill.bundled and self._bundled and lacks(self._bundled):
            yield "skills.allowBundled does not name it. Add it there."
        if self._listed is not None and lacks(self._listed):
            yield f'the `skills` list of agent "{self._agent}" does not name it. Add it there.'

    def _unmet(self, skill: Skill, entry: Entry) -> Iterator[str]:
        needs = skill.needs
        if needs.os and sys.platform not in needs.os:
            yield f"it is for {' or '.join(needs.os)}, and this computer runs {sys.platform}."
        if needs.always:
            return
        for program in needs.bins:
            if not self._programs.have(program):
                yield f"the program {program} is not on PATH. Install it."
        if needs.any_bins and not any(map(self._programs.have, needs.any_bins)):
            yield f"the program {' or '.join(needs.any_bins)} is not on PATH. Install it."
        yield from filter(None, map(entry.why_lacking, needs.env))
        for path in needs.config:
            if not self._is_set(path):
                yield f"{path} is off or not set. Set it with `openclaw config set`."

    def _is_set(self, path: str) -> bool:
        try:
            value = self._config.get(path)
        except ConfigError:  # the author wrote something that is no path
            return False
        return bool(value) or value in ({}, [])
