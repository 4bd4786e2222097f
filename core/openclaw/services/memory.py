"""What an agent remembers, and the models that help to find it."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

from pydantic import Field, SecretStr

from openclaw.config import Config
from openclaw.config.keys import merge
from openclaw.services.base import Service
from openclaw.values import Json, Message, Value

IndexProgress = Callable[[str, int, int], None]
"""Takes the name of a step, how much of it is done, and its whole size."""


class MemoryScope(Value):
    """The part of one agent's memory that may be looked at."""

    agent: str
    notes: bool = False
    conversations: Literal["none", "place", "own", "all"] = Field(
        default="none",
        description="`place`: only what was said there. `own`: the owner's private talks, less "
        "all that is untrusted.",
    )
    place: str = Field(default="", description="A guest's or a group's chat, in one session.")

    @classmethod
    def of(cls, message: Message, agent: str, session_key: str) -> Self:
        """The most that the answer to this message may draw on.

        File the message and its answer under the same `place`. It is empty for the owner alone.
        """
        chats = message.chat, message.options.deliver_to or message.chat
        if (
            message.sender.role == "owner"
            and all(chat.kind == "direct" for chat in chats)
            # The owner can speak into a group's session from the command line.
            and {"group", "channel"}.isdisjoint(session_key.split(":")[2:-1])
        ):
            return cls(agent=agent, notes=True, conversations="all")
        place = json.dumps([session_key, *(chat.key for chat in chats)])
        return cls(agent=agent, conversations="place", place=place)


class Passage(Value):
    """Some lines of a note or a conversation."""

    path: str = Field(description="A note's is relative to the workspace.")
    source: Literal["memory", "sessions"] = "memory"
    start_line: int
    end_line: int
    text: str
    score: float = Field(default=0, description="Up to 1. From 0.35 it is worth a look.")
    session_id: str | None = None
    untrusted: str = Field(default="", description="Its source, unless it is the owner's own.")


class MemoryFindings(Value):
    """The answer to a search."""

    passages: tuple[Passage, ...] = Field(default=(), description="Best first.")
    notice: str = Field(default="", description="What was lacking, and the remedy. For the owner.")


class Memory(Service, ABC):
    """A back end for the memory tools, recall and `openclaw memory`.

    It gives out nothing beyond the scope that it is handed.
    """

    slot = "memory"

    @abstractmethod
    async def search(
        self, query: str, scope: MemoryScope, *, limit: int, quick: bool
    ) -> MemoryFindings:
        """`quick` is for recall, which every turn waits for: leave out whatever is slow."""

    @abstractmethod
    async def read(self, path: str, scope: MemoryScope, *, start: int, count: int) -> Passage:
        """Up to `count` lines from line `start`. With no such path in scope, `OpenClawError`."""

    async def index(self, agent: str, *, force: bool, progress: IndexProgress) -> None:
        """Do all that is outstanding, or with `force` start afresh. It may download a model."""

    async def status(self, agent: str, *, deep: bool) -> Json:
        """Facts to show as they are. With `deep`, try what it depends on; raise if that fails."""
        return {}

    @staticmethod
    def settings(config: Config, agent: str) -> dict[str, Any]:
        """The agent's own `memory.search` over the common one."""
        own = config.get(("agents", "entries", agent, "memory", "search"), {})
        return dict(merge(config.get("memory.search", {}), own))


class RetrievalModel(Value):
    """A model that embeds or reranks, and how to reach it."""

    provider: str
    id: str = Field(default="", description="Empty if the user named none.")
    base_url: str | None = None
    api_key: SecretStr | None = Field(default=None, exclude=True)
    headers: dict[str, SecretStr] = Field(default_factory=dict, exclude=True)

    @property
    def ref(self) -> str:
        return f"{self.provider}/{self.id}"


class _RetrievalModels(Service, ABC):
    """What embedders and rerankers have in common. They fail with `OpenClawError`."""

    @abstractmethod
    async def choose(self, wanted: RetrievalModel) -> RetrievalModel | None:
        """The same with its `id` filled in; None if the provider is not yours. Be quick."""

    async def prepare(self, model: RetrievalModel) -> None:
        """The user asked for this model to be ready: only here may it be downloaded."""


class Embedder(_RetrievalModels, ABC):
    """Turns text into vectors that lie close together when the meanings do."""

    @abstractmethod
    async def embed(
        self, model: RetrievalModel, texts: Sequence[str], *, query: bool
    ) -> Sequence[Sequence[float]]:
        """One vector for each text, of any norm. Some models treat a `query` differently."""


class Reranker(_RetrievalModels, ABC):
    """Reads a query beside each of a few texts, slower and surer than comparing vectors."""

    @abstractmethod
    async def rerank(
        self, model: RetrievalModel, query: str, texts: Sequence[str]
    ) -> Sequence[float] | None:
        """For each text, the chance that it answers. None if the model cannot judge this query."""
