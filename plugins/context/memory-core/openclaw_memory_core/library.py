"""One agent's memory: its notes, its conversations, and their index."""

from collections.abc import Sequence
from pathlib import Path

import trio

from openclaw import Host, OpenClawError
from openclaw.errors import describe
from openclaw.services import IndexProgress, MemoryFindings, MemoryScope, Passage

from . import conversations, keywords, models, note_index, ranking, shelves, words
from .database import Database
from .meaning import Meaning
from .notes import Notes, storable
from .ranking import Candidate

LONGEST_QUERY = 1000
CANDIDATES_FOR_EACH = 6
RERANKED = 12
QUICK_SECONDS, PATIENT_SECONDS = 1, 15
"""How long a model is waited for."""


class Library:
    def __init__(self, host: Host, agent: str) -> None:
        self._host, self._agent = host, agent
        self.db = Database(lambda: host.config.data_dir("memory") / self.file.name)
        self._meaning = Meaning(host, self.db, agent)
        self._reading = False

    @property
    def file(self) -> Path:
        return self._host.config.state_dir / "python" / "memory" / f"{self._agent}.sqlite"

    @property
    def notes(self) -> Notes:
        return Notes(self._host.config, self._agent)

    async def search(
        self, query: str, scope: MemoryScope, limit: int, quick: bool
    ) -> MemoryFindings:
        query, tags = storable(query[:LONGEST_QUERY]), shelves.tags_in(scope)
        if not tags or (quick and not self._worth_recalling(query, scope)):
            return MemoryFindings()
        if scope.notes:
            await (self._skim_notes() if quick else self._read_notes())
        if scope.conversations != "none":
            await self.read_conversations()
        most = CANDIDATES_FOR_EACH * max(limit, RERANKED)
        matched = await self.db.run(keywords.scores, query, tags)
        best = ranking.strongest(matched, most)
        patience = QUICK_SECONDS if quick else PATIENT_SECONDS
        try:
            close, notice = await self._meaning.closeness(
                query, tags, most=most, also=best, patience=patience
            )
        except OpenClawError as error:
            close, notice = {}, f"Searched by keywords only: {error}"
        chunks = await self.db.run(shelves.with_ids, {*best, *close})
        found = ranking.varied(ranking.fused(chunks, matched, close))
        if not quick and scope.conversations != "place" and len(found) > 1:
            try:
                found = await self._rerank(query, found)
            except Exception as error:
                notice = notice or f"The results were not reranked: {describe(error)}"
        passages = tuple(map(_passage, found[:limit]))
        return MemoryFindings(passages=passages, notice=self._host.config.redact(notice))

    async def read_conversations(self) -> None:
        await conversations.catch_up(self._host, self.db, self._agent)

    async def index(self, progress: IndexProgress) -> None:
        await self._read_notes(progress)
        await self.read_conversations()
        try:
            if embedding := await models.embedder(self._host, self._agent):
                await embedding[0].prepare(embedding[1])
            await self._meaning.fill(progress)
            if reranking := await models.reranker(self._host, self._agent):
                await reranking[0].prepare(reranking[1])
        except OpenClawError as error:
            raise OpenClawError(f"Keywords are indexed, but a model failed: {error}") from error

    async def status(self, deep: bool) -> dict[str, object]:
        await self._read_notes()
        await self.read_conversations()
        facts = await self.db.run(_counts) | {"index": str(self.file)}
        try:
            embedding = await models.embedder(self._host, self._agent)
            reranking = await models.reranker(self._host, self._agent)
        except OpenClawError as error:
            if deep:
                raise
            return facts | {"embedder": f"none: {error}"}
        if deep:
            await self._meaning.probe()
            if reranking:
                await reranking[0].rerank(reranking[1], "test", ["test"])
        return facts | {
            "embedder": embedding[1].ref if embedding else "none",
            "unembedded": await self._meaning.count_waiting(),
            "reranker": reranking[1].ref if reranking else "none",
        }

    def _worth_recalling(self, query: str, scope: MemoryScope) -> bool:
        """With no notes, a turn should not pay for an index."""
        return words.says_something(query) and (scope.conversations != "none" or self.notes.exist())

    async def _read_notes(self, progress: IndexProgress = lambda *_: None) -> None:
        notes = self.notes
        total = len(waiting := await self.db.run(note_index.changes, notes))
        while waiting:
            await self.db.run(note_index.take_some, notes, waiting)
            progress("Reading notes", total - len(waiting), total)

    async def _skim_notes(self) -> None:
        """Read what takes only a moment, and leave the rest to a task."""

        async def read_the_rest() -> None:
            try:
                await self._read_notes()
            finally:
                self._reading = False

        notes = self.notes
        if not self._reading and (waiting := await self.db.run(note_index.changes, notes)):
            await self.db.run(note_index.take_some, notes, waiting)
            if waiting:
                self._reading = True
                self._host.spawn(read_the_rest)

    async def _rerank(self, query: str, found: Sequence[Candidate]) -> list[Candidate]:
        if not (chosen := await models.reranker(self._host, self._agent)):
            return [*found]
        (reranker, model), redact = chosen, self._host.config.redact
        texts = [redact(candidate.chunk.whole) for candidate in found[:RERANKED]]
        with trio.move_on_after(PATIENT_SECONDS):
            if (chances := await reranker.rerank(model, redact(query), texts)) is None:
                return [*found]
            return [*ranking.varied(ranking.reranked(found[:RERANKED], chances)), *found[RERANKED:]]
        raise OpenClawError(f"{model.ref} gave no answer in {PATIENT_SECONDS} s. Try again")


def _counts(db: Database) -> dict[str, object]:
    talks = "SELECT count(DISTINCT path) FROM chunks WHERE shelf != ?"
    return {
        "notes": db.one("SELECT count(*) FROM notes WHERE problem IS NULL"),
        "conversations": db.one(talks, shelves.NOTES),
        "passages": db.one("SELECT count(*) FROM chunks"),
        "skipped": note_index.problems(db),
    }


def _passage(candidate: Candidate) -> Passage:
    chunk = candidate.chunk
    is_note = chunk.shelf == shelves.NOTES
    return Passage(
        path=chunk.path,
        source="memory" if is_note else "sessions",
        start_line=chunk.first,
        end_line=chunk.last,
        text=chunk.text if is_note else f"[{chunk.title[:10]}] {chunk.text}",
        score=candidate.score,
        session_id=None if is_note else chunk.path.removeprefix(conversations.FOLDER),
        untrusted=chunk.untrusted,
    )
