"""Search by meaning for one agent: embedding its chunks, and comparing a query with them."""

import logging
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import trio

from openclaw import Host, OpenClawError
from openclaw.errors import describe
from openclaw.services import Embedder, IndexProgress, Memory, RetrievalModel

from . import models, vectors
from .database import DAMAGE, Database
from .shelves import NOTES, OWN

if TYPE_CHECKING:
    from .nearest import Nearest

log = logging.getLogger("openclaw.memory")
BATCH, BATCH_SECONDS = 16, 300
REST_SECONDS = 60
"""After a failure. Without it, a provider that hangs would slow every turn."""


class _Failure(NamedTuple):
    model: RetrievalModel
    cause: str
    until: float
    patience: float
    """One who would wait longer than this may still try."""


class Meaning:
    """Whatever goes wrong with the embedder is an `OpenClawError`."""

    def __init__(self, host: Host, db: Database, agent: str) -> None:
        self._host, self._db, self._agent = host, db, agent
        self._nearest: Nearest | None = None
        self._failure: _Failure | None = None
        self._filling = False

    @property
    def shelves(self) -> list[str]:
        """Conversations go to an embedder only when asked for, and other people's never."""
        sources = Memory.settings(self._host.config, self._agent).get("sources", ())
        return [NOTES, OWN] if "sessions" in sources else [NOTES]

    async def closeness(
        self, query: str, tags: Sequence[str], *, most: int, also: Iterable[int], patience: float
    ) -> tuple[dict[int, float], str]:
        """By chunk id, and a notice if some chunks or all could not be compared."""
        if not (chosen := await self._adopt()):
            return {}, "Searched by keywords only: memory.search.provider names no embedder."
        if not (wanted := [shelf for shelf in self.shelves if shelf in tags]):
            return {}, ""
        [vector] = await self._embed(*chosen, [query], query=True, patience=patience)
        found = await self._db.run(self._compare, vector, wanted, most, also)
        if not (waiting := await self._db.run(vectors.count_waiting, wanted)):
            return found, ""
        if self._host.serving is not None and not self._filling:
            self._filling = True
            self._host.spawn(self._fill_in_background)
        return found, (
            f"{waiting} passages are not embedded yet, and were searched by keywords only. "
            "To catch up now, run: openclaw memory index"
        )

    async def fill(self, progress: IndexProgress) -> None:
        """Embed every chunk that has no vector. Each batch is kept as it comes."""
        done = 0
        while chosen := await self._adopt():
            generation, texts = await self._db.run(vectors.waiting, self.shelves, BATCH)
            if not texts:
                return
            left = await self._db.run(vectors.count_waiting, self.shelves)
            progress("Embedding", done, done + left)
            made = await self._embed(*chosen, [*texts.values()], patience=BATCH_SECONDS)
            await self._db.run(vectors.keep, generation, dict(zip(texts, made, strict=True)))
            progress("Embedding", done + min(left, BATCH), done + left)
            done += min(left, BATCH)

    async def count_waiting(self) -> int:
        return await self._db.run(vectors.count_waiting, self.shelves) if await self._adopt() else 0

    async def probe(self) -> None:
        if chosen := await self._adopt():
            await self._embed(*chosen, ["test"], query=True, patience=BATCH_SECONDS)

    async def _fill_in_background(self) -> None:
        try:
            await self.fill(lambda *_: None)
        except (OpenClawError, *DAMAGE) as error:  # the next search mends damage
            log.warning("Memory is not all embedded: %s", describe(error))
        finally:
            self._filling = False

    async def _adopt(self) -> tuple[Embedder, RetrievalModel] | None:
        if chosen := await models.embedder(self._host, self._agent):
            await self._db.run(vectors.adopt, _identity(chosen[1]))
        return chosen

    async def _embed(
        self,
        embedder: Embedder,
        model: RetrievalModel,
        texts: Sequence[str],
        *,
        patience: float,
        query: bool = False,
    ) -> list[bytes]:
        config, now, failed = self._host.config, self._host.now, self._failure
        if (
            failed
            and failed.model == model
            and now() < failed.until
            and patience <= failed.patience
        ):
            raise OpenClawError(failed.cause)
        try:
            with trio.fail_after(patience):
                given = await embedder.embed(model, [*map(config.redact, texts)], query=query)
            made = [*map(vectors.packed, given)]
            if len(made) != len(texts) or len({*map(len, made)}) != 1:
                raise OpenClawError("it did not give one vector for each text. Check the model")
        except Exception as error:
            slow = isinstance(error, trio.TooSlowError)
            why = f"it gave no answer in {patience:g} s. Try again" if slow else describe(error)
            cause = config.redact(f"{model.ref}: {why}")
            self._failure = _Failure(model, cause, now() + REST_SECONDS, patience)
            raise OpenClawError(cause) from error
        self._failure = None
        await self._db.run(vectors.adopt, _identity(model), len(made[0]))
        return made

    def _compare(
        self, db: Database, vector: bytes, wanted: Sequence[str], most: int, also: Iterable[int]
    ) -> dict[int, float]:
        if len(db.fact("unrelated") or b"") != len(vector):  # none yet, or another process's
            return {}
        from .nearest import Nearest

        self._nearest = self._nearest or Nearest()
        return self._nearest.closeness(db, vector, wanted, most, also)


def _identity(model: RetrievalModel) -> str:
    return f"{model.ref} {model.base_url or ''}"
