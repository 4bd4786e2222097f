"""From Markdown to a platform's messages."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from openclaw.services.base import Service
from openclaw.values import Chat, Part, Reply


class Renderer(Service, ABC):
    """Puts a reply into a chat's markup and splits it, after every `format_reply`."""

    slot = "renderer"

    @abstractmethod
    async def render(self, reply: Reply, chat: Chat) -> Sequence[Part]: ...
