"""Which embedder and reranker an agent's settings ask for. A key lying about asks for none."""

from typing import TypeVar

from pydantic import SecretStr

from openclaw import ConfigError, Host
from openclaw.services import Embedder, Memory, Reranker, RetrievalModel

S = TypeVar("S", Embedder, Reranker)


async def embedder(host: Host, agent: str) -> tuple[Embedder, RetrievalModel] | None:
    if not (wanted := await _wanted(host, agent)):
        return None
    if found := await _offered(host.services(Embedder), wanted):
        return found
    raise ConfigError(
        f'no enabled plugin embeds through "{wanted.provider}". '
        "Correct memory.search.provider, or set memory.search.remote.baseUrl"
    )


async def reranker(host: Host, agent: str) -> tuple[Reranker, RetrievalModel] | None:
    if (written := host.config.settings("memory-core")["reranker"]) == "none":
        return None
    if written == "auto":
        wanted = await _wanted(host, agent)
        usual = wanted and wanted.model_copy(update={"id": ""})
        return await _offered(host.services(Reranker), usual) if usual else None
    provider, _, model = written.partition("/")
    if found := await _offered(
        host.services(Reranker), RetrievalModel(provider=provider, id=model)
    ):
        return found
    raise ConfigError(
        f'no enabled plugin reranks through "{provider}". '
        "Correct plugins.entries.memory-core.config.reranker"
    )


async def _offered(services: list[S], wanted: RetrievalModel) -> tuple[S, RetrievalModel] | None:
    for service in services:
        if model := await service.choose(wanted):
            return service, model
    return None


async def _wanted(host: Host, agent: str) -> RetrievalModel | None:
    config = host.config
    settings = Memory.settings(config, agent)
    remote, provider = settings.get("remote", {}), settings.get("provider", "auto").lower()
    if provider == "auto":
        provider = "openai-compatible" if remote.get("baseUrl") else "none"
    if provider == "none":
        return None
    key = await config.secret(remote.get("apiKey"))
    return RetrievalModel(
        provider=provider,
        id=settings.get("model", ""),
        base_url=remote.get("baseUrl"),
        api_key=SecretStr(key.strip()) if key else None,
        headers={name: SecretStr(value) for name, value in remote.get("headers", {}).items()},
    )
