"""Where a turn's tools run."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from openclaw.errors import OpenClawError
from openclaw.services.base import Service
from openclaw.values import Turn, Value


class Mount(Value):
    """A file or folder that a sandbox has."""

    source: Path = Field(description="On this computer, with no link in it.")
    target: Path = Field(description="Inside the sandbox.")
    writable: bool = False


class Walls(Value):
    """All that a sandboxed tool can reach. Sizes are in bytes, and a limit of 0 is none."""

    folder: Path = Field(description="On this computer: its own folder, where its paths start.")
    inbox: Path | None = Field(
        default=None, description="On this computer: a folder that we fill, and it can only read."
    )
    mounts: tuple[Mount, ...] = Field(
        default=(), description="Those two and all else. No target lies in another."
    )
    hidden: tuple[Path, ...] = Field(
        default=(), description="Never shown as a part of the system's own folders."
    )
    backend: str = Field(default="", description="One of a `Sandbox`'s `names`.")
    agent: str = ""
    network: str | None = Field(default=None, description="Its name, if there is one.")
    env: dict[str, str] = Field(default_factory=dict, description="Nothing else is inherited.")
    memory: int = 0
    processes: int = 0
    seconds: float = 0
    tmp_size: int = 0
    file_size: int = 0

    def inside(self, path: Path) -> Path:
        """What the sandbox calls a path of this computer."""
        for mount in self.mounts:
            if path.is_relative_to(mount.source):
                return mount.target / path.relative_to(mount.source)
        raise OpenClawError(f"{path.name} is not in the sandbox. Mount its folder.")


class Confinement(Service, ABC):
    """Decides which turns are sandboxed. A tool that is `confined` asks it on every call."""

    @abstractmethod
    async def walls(self, turn: Turn) -> Walls | None:
        """None for the host. If the turn needs a sandbox and none works, `OpenClawError`."""

    async def confines(self, turn: Turn) -> bool:
        """Whether the turn needs a sandbox, be there one or not."""
        try:
            return await self.walls(turn) is not None
        except OpenClawError:
            return True

    async def hand_in(self, turn: Turn, file: Path) -> Path | None:
        """Let the turn's tools read a file. Gives their path for it; None if they cannot."""
        return None if await self.confines(turn) else file


class Sandbox(Service, ABC):
    """A way to run a command within `Walls`."""

    slot = "sandbox"
    names: ClassVar[tuple[str, ...]]
    """What `sandbox.backend` calls it."""
    moves_folders: ClassVar[bool] = True
    """If not, each mount's `target` is its `source`."""
    counts_usage: ClassVar[bool] = False
    """It limits a command's total memory and processes. If not, the caller watches them."""

    @abstractmethod
    async def check(self, walls: Walls) -> None:
        """Raise `OpenClawError`, with the remedy, unless it works here. Called on first need."""

    @abstractmethod
    def enclose(
        self, walls: Walls, command: Sequence[str], *, folder: Path, terminal: bool
    ) -> AbstractAsyncContextManager[Sequence[str]]:
        """Give a command line for this computer that runs `command` in the sandbox's `folder`.

        The caller starts it, with an environment that must not get inside, and ends it and its
        children. Then it leaves the context, shielded from cancellation: clean up there.
        """
