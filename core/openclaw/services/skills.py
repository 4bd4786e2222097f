"""Skills: instructions that the model reads when a task calls for them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from openclaw.errors import OpenClawError
from openclaw.files import decode_text
from openclaw.services.base import Service
from openclaw.values import Turn, Value


class SkillNeeds(Value):
    """What must hold for a skill to be offered."""

    os: tuple[str, ...] = Field(default=(), description="One of these, as in `sys.platform`.")
    bins: tuple[str, ...] = ()
    any_bins: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    config: tuple[str, ...] = Field(default=(), description="Paths whose values must be truthy.")
    always: bool = Field(default=False, description="Only `os` is checked.")


class Skill(Value):
    """What is known of a skill without its instructions."""

    name: str
    description: str = ""
    path: Path | None = Field(default=None, description="Its SKILL.md, if it is on this computer.")
    source: str = Field(default="", description="Where it is from, in a word: `workspace`.")
    bundled: bool = Field(default=False, description="It holds nothing of the owner's.")
    key: str = Field(default="", description="Its key in `skills.entries`, if not its name.")
    homepage: str = ""
    emoji: str = ""
    user_invocable: bool = True
    model_invocable: bool = True
    tool: str = Field(default="", description="Its slash command calls this, and no model.")
    needs: SkillNeeds = Field(default_factory=SkillNeeds)
    primary_env: str = Field(default="", description="The variable that its `apiKey` fills.")
    installers: tuple[str, ...] = Field(default=(), description="For people to read; never run.")
    warnings: tuple[str, ...] = ()
    error: str = Field(default="", description="Why it cannot be used, and the remedy.")


class SkillLoader(Service, ABC):
    """Finds skills. All loaders are asked; of two skills with one name, the first wins."""

    @abstractmethod
    async def load(self, agent: str) -> Sequence[Skill]:
        """Strongest first, broken ones too. It is called for every turn.

        While nothing has changed, give the same sequence again: all later work is then skipped.
        """

    async def read(self, skill: Skill) -> str:
        """The instructions of one of its skills. Override it if they have no `path`."""
        import trio

        if skill.path is None:
            raise OpenClawError(f"The loader of {skill.name} gives no text. Tell its author.")
        text, _ = await trio.to_thread.run_sync(
            decode_text, await trio.Path(skill.path).read_bytes()
        )
        return text.removeprefix("\ufeff")

    async def examine(self, folder: Path) -> Skill | None:
        """The skill in a folder that is about to be installed. None if it is not of your kind."""
        return None


class SkillStatus(Value):
    """Whether an agent has a skill. Guests and groups may have fewer."""

    skill: Skill
    state: Literal["ready", "unmet", "off", "shadowed", "broken"]
    reasons: tuple[str, ...] = Field(default=(), description="Each is a cause and its remedy.")
    command: str = Field(default="", description="Its slash command, without the slash.")


class SkillCatalog(Service, ABC):
    """The skills of all loaders, after precedence, the config and their needs."""

    @abstractmethod
    async def survey(self, agent: str) -> Sequence[SkillStatus]:
        """Every skill that was found, strongest first."""


class ExecEnvironment(Service, ABC):
    """Adds variables to some commands. It is asked only for those that run outside a sandbox."""

    @abstractmethod
    async def variables(self, turn: Turn, command: str, folder: Path) -> Mapping[str, str]:
        """Pass each secret through `config.secret`, so that it is redacted from the output."""
