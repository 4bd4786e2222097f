"""The skills that one audience has."""

import re
from functools import cached_property

from openclaw import Config, Host, Turn
from openclaw.kit.reach import is_confined
from openclaw.services import Skill, SkillLoader

from .listing import Listing

LONGEST_COMMAND = 32


def command_form(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:LONGEST_COMMAND]


class Shelf:
    def __init__(
        self, config: Config, offered: list[tuple[Skill, SkillLoader]], taken: set[str]
    ) -> None:
        self._config, self._taken = config, taken
        self.skills = {skill.name.casefold(): skill for skill, _ in offered}
        self.loaders = {skill.name: loader for skill, loader in offered}
        self._listings: dict[bool, Listing] = {}

    @cached_property
    def commands(self) -> dict[str, Skill]:
        commands: dict[str, Skill] = {}
        for skill in self.skills.values():
            if skill.user_invocable:
                name = stem = command_form(skill.name) or "skill"
                number = 1
                while name in commands or name in self._taken:
                    suffix = f"_{(number := number + 1)}"
                    name = stem[: LONGEST_COMMAND - len(suffix)] + suffix
                commands[name] = skill
        return commands

    def find(self, name: str) -> Skill | None:
        """By its name, or by that of its command."""
        return self.skills.get(name.casefold()) or self.commands.get(name.lower().replace("-", "_"))

    async def listing_for(self, host: Host, turn: Turn) -> Listing:
        if (confined := await is_confined(host, turn)) not in self._listings:
            skills = [skill for skill in self.skills.values() if skill.model_invocable]
            self._listings[confined] = Listing(self._config, skills, paths=not confined)
        return self._listings[confined]
