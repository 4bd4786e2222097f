"""Commands that people type in a chat."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from openclaw.services.base import Service
from openclaw.values import Reply, Turn


@dataclass(frozen=True, kw_only=True)
class Command(Service):
    """Answers a message with no model call, when a route names it.

    After a crash or an approval `run` starts again, and `host.call_tool` gives back the results
    that it already has for the same call ids.
    """

    name: str
    description: str
    """An empty one keeps it out of menus and lists."""
    run: Callable[[Turn], Awaitable[Reply | str] | Reply | str]
    """`turn.message.text` holds the arguments."""
    aliases: tuple[str, ...] = ()
    owner_only: bool = True
    immediate: bool = True
    """It skips the queue. It then runs beside the session's turn and cannot add to the history."""


class CommandSource(Service, ABC):
    """Slash commands that come and go, or differ by sender. Its plugin routes them itself."""

    @abstractmethod
    async def listed(self, turn: Turn) -> Mapping[str, str]:
        """For help and menus: the description of each that this sender has here, by name."""
