"""The back end, as one asker may use it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Self

from openclaw import Host, OpenClawError, Turn
from openclaw.kit.chats import known_agent
from openclaw.services import Memory, MemoryFindings, MemoryScope, Passage

Corpus = Literal["memory", "sessions", "all"]


@dataclass(frozen=True)
class Access:
    memory: Memory
    scope: MemoryScope
    settings: dict[str, Any]
    """The agent's `memory.search`, with the defaults."""
    redact: Callable[[str], str]

    @classmethod
    def of(cls, host: Host, scope: MemoryScope) -> Self | None:
        """None if memory is switched off."""
        config, backends = host.config, host.services(Memory)
        settings = Memory.settings(config, scope.agent)
        if not (backends and settings.get("enabled", True)):
            return None
        usual = {
            key: config.get(("memory", "search", "query", key))
            for key in ("maxResults", "minScore")
        }
        return cls(backends[0], scope, settings | usual | settings.get("query", {}), config.redact)

    @classmethod
    def of_turn(cls, host: Host, turn: Turn) -> Self | None:
        return cls.of(host, MemoryScope.of(turn.message, turn.agent, turn.session.key))

    async def search(
        self, query: str, corpus: Corpus | None, limit: int | None, least: float | None
    ) -> MemoryFindings:
        if not query.strip():
            raise OpenClawError("The query is empty. Give some words to look for.")
        scope = self._within(corpus)
        found = await self.find(query, scope, limit or self.settings["maxResults"], quick=False)
        least = self.settings["minScore"] if least is None else least
        return MemoryFindings(
            passages=tuple(passage for passage in found.passages if passage.score >= least),
            notice=found.notice if self.scope.notes else "",
        )

    async def find(
        self, query: str, scope: MemoryScope, limit: int, *, quick: bool
    ) -> MemoryFindings:
        found = await self.memory.search(query, scope, limit=limit, quick=quick)
        passages = [self._shown(passage) for passage in found.passages if _covers(scope, passage)]
        return MemoryFindings(passages=tuple(passages[:limit]), notice=found.notice)

    async def read(self, path: str, start: int, count: int) -> Passage:
        passage = await self.memory.read(path, self.scope, start=start, count=count)
        if not _covers(self.scope, passage):
            raise OpenClawError("The owner's notes cannot be read in this chat.")
        return self._shown(passage)

    def _within(self, corpus: Corpus | None) -> MemoryScope:
        sources = {"memory": ["memory"], "sessions": ["sessions"]}.get(corpus or "")
        if corpus is None and self.scope.notes:
            sources = self.settings.get("sources")
        changes: dict[str, object] = {}
        if sources and "memory" not in sources:
            changes["notes"] = False
        if sources and "sessions" not in sources:
            changes["conversations"] = "none"
        return self.scope.model_copy(update=changes)

    def _shown(self, passage: Passage) -> Passage:
        return passage.model_copy(update={"text": self.redact(passage.text)})


def for_owner(host: Host, agent: str | None) -> list[Access]:
    """That agent's whole memory, or every agent's."""
    agents = host.config.agents if agent is None else [known_agent(host.config, agent)]
    if host.config.get("plugins.slots.memory") == "none":
        raise OpenClawError("Memory is off. Run: openclaw config unset plugins.slots.memory")
    host.service(Memory)  # raises with the reason, if there is none
    scopes = [MemoryScope(agent=name, notes=True, conversations="all") for name in agents]
    if found := [access for scope in scopes if (access := Access.of(host, scope))]:
        return found
    raise OpenClawError("Memory search is off. Set memory.search.enabled to true.")


def _covers(scope: MemoryScope, passage: Passage) -> bool:
    """As far as can be told here, in case a back end has slipped."""
    if passage.source == "memory":
        return scope.notes
    return scope.conversations in ("place", "all") or (
        scope.conversations == "own" and not passage.untrusted
    )
