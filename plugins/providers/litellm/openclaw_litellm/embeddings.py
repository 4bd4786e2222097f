"""Embeddings from any provider that litellm knows, or from a server like OpenAI's."""

from collections.abc import Callable, Sequence
from typing import Any

from openclaw import ConfigError, Host
from openclaw.services import Embedder, RetrievalModel

from .endpoints import address_of, ask, key_for
from .process import Worker
from .table import Table, usual_route

USUAL_MODELS = {
    "amazon-bedrock": "amazon.titan-embed-text-v2:0",
    "google": "gemini-embedding-001",
    "mistral": "mistral-embed",
    "ollama": "nomic-embed-text",
    "openai": "text-embedding-3-small",
    "voyage": "voyage-3.5",
}
_OTHER_NAMES = {"bedrock": "amazon-bedrock", "gemini": "google"}


class Embeddings(Embedder):
    def __init__(self, host: Host, table: Table, worker: Callable[[], Worker]) -> None:
        self._host, self._table, self._worker = host, table, worker

    async def choose(self, wanted: RetrievalModel) -> RetrievalModel | None:
        provider = _OTHER_NAMES.get(wanted.provider, wanted.provider)
        base_url = wanted.base_url or address_of(self._host.config, provider)
        if provider == "local" or not (base_url or await self._table.knows_provider(provider)):
            return None
        if not (model_id := wanted.id.removeprefix(f"{provider}/") or USUAL_MODELS.get(provider)):
            raise ConfigError(f"{provider} has no usual embedding model. Set memory.search.model")
        facts = {"provider": provider, "id": model_id, "base_url": base_url}
        return wanted.model_copy(update=facts)

    async def embed(
        self, model: RetrievalModel, texts: Sequence[str], *, query: bool
    ) -> Sequence[Sequence[float]]:
        order = {"embedding": await self._connection(model) | {"input": [*texts]}}
        made = await ask(self._worker(), order, "memory.search")
        return [one["embedding"] for one in sorted(made, key=lambda one: one["index"])]

    async def _connection(self, model: RetrievalModel) -> dict[str, Any]:
        route, base_url = usual_route(model.provider), (model.base_url or "").rstrip("/")
        if model.provider == "ollama":
            base_url = base_url.removesuffix("/v1")
        elif base_url and route not in ("gemini", "bedrock"):
            route, base_url = "openai", base_url.removesuffix("/embeddings")
        arguments: dict[str, Any] = {"model": f"{route}/{model.id}", "max_retries": 0}
        if key := await self._key(model):
            arguments["api_key"] = key
        if route == "openai":
            arguments = {"api_key": "none", "encoding_format": "float"} | arguments
        if model.headers:
            arguments["extra_headers"] = {k: v.get_secret_value() for k, v in model.headers.items()}
        return arguments | ({"api_base": base_url} if base_url else {})

    async def _key(self, model: RetrievalModel) -> str | None:
        if model.api_key:
            return model.api_key.get_secret_value()
        return await key_for(self._host.config, model.provider, model.base_url)
