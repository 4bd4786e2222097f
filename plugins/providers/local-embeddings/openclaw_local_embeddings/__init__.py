"""Serves `memory.search.provider: "local"` with small BERT models."""

import math
import unicodedata
from collections.abc import AsyncIterator, Sequence

from openclaw import Host, hookimpl
from openclaw.services import Embedder, Reranker, RetrievalModel, Service

from .models import Models

EMBEDDERS = {
    "": "intfloat/e5-small-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


class LocalEmbedder(Embedder):
    def __init__(self, models: Models) -> None:
        self._models = models

    async def choose(self, wanted: RetrievalModel) -> RetrievalModel | None:
        return _named(wanted, EMBEDDERS.get(wanted.id, wanted.id))

    async def prepare(self, model: RetrievalModel) -> None:
        await self._models.download(model.id)

    async def embed(
        self, model: RetrievalModel, texts: Sequence[str], *, query: bool
    ) -> Sequence[Sequence[float]]:
        # The E5 family was trained with these words before every text.
        prefix = ("query: " if query else "passage: ") if "e5-" in model.id else ""
        return await self._models.each(model.id, texts, lambda bert, t: bert.embed(prefix + t))


class LocalReranker(Reranker):
    def __init__(self, models: Models) -> None:
        self._models = models

    async def choose(self, wanted: RetrievalModel) -> RetrievalModel | None:
        return _named(wanted, wanted.id or RERANKER)

    async def prepare(self, model: RetrievalModel) -> None:
        await self._models.download(model.id)

    async def rerank(
        self, model: RetrievalModel, query: str, texts: Sequence[str]
    ) -> Sequence[float] | None:
        if model.id == RERANKER and not _is_latin(query):  # it reads only English
            return None
        logits = await self._models.each(model.id, texts, lambda bert, t: bert.judge(query, t))
        return [(1 + math.tanh(logit / 2)) / 2 for logit in logits]


@hookimpl
async def lifespan(host: Host) -> AsyncIterator[Sequence[Service]]:
    models = Models(host)
    yield LocalEmbedder(models), LocalReranker(models)


def _named(wanted: RetrievalModel, name: str) -> RetrievalModel | None:
    return RetrievalModel(provider="local", id=name) if wanted.provider == "local" else None


def _is_latin(text: str) -> bool:
    return all(unicodedata.name(c, "").startswith("LATIN") for c in text if c.isalpha())
