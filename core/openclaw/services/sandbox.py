"""Where a turn's tools run."""

from abc import ABC, abstractmethod
from pathlib import Path

from pydantic import Field

from openclaw.services.base import Service
from openclaw.values import Turn, Value


class Walls(Value):
    """All that a sandboxed tool can reach."""

    folder: Path = Field(description="On this computer: its own folder, where its paths start.")


class Confinement(Service, ABC):
    """Decides which turns are sandboxed. A tool that is `confined` asks it on every call."""

    @abstractmethod
    async def walls(self, turn: Turn) -> Walls | None:
        """None for the host. If the turn needs a sandbox and none works, `OpenClawError`."""
