"""Tells the model picker which local models there are."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import trio

from openclaw import Host, Model, OpenClawError, Price
from openclaw.services import ModelSource

from .gguf_header import Header, read_header
from .library import library_of

PROVIDER = "local"


class LocalModels(ModelSource):
    def __init__(self, host: Host) -> None:
        self._host = host
        self._read = lru_cache(32)(lambda file, _modified: read_header(file))

    async def find(self, provider: str, model_id: str) -> Model | None:
        if provider != PROVIDER or self._name_is_taken:
            return None
        window = None
        with suppress(OpenClawError):  # the call reports it, so that fallbacks get their turn
            file = library_of(self._host.config).locate(model_id)
            window = self.window(await self.header(file))
        return Model(
            provider=PROVIDER,
            id=model_id,
            context_window=window,
            max_tokens=window and window // 4,
            images=False,
            price=Price(),
            idle_timeout=1800,  # a processor is silent for minutes while it reads a prompt
        )

    async def models(self) -> Sequence[Model]:
        pulled = library_of(self._host.config).pulled()
        return [model for one in pulled if (model := await self.find(PROVIDER, str(one.name)))]

    async def default(self) -> Model | None:
        pulled = library_of(self._host.config).pulled()
        return await self.find(PROVIDER, str(pulled[0].name)) if pulled else None

    async def header(self, file: Path) -> Header:
        return await trio.to_thread.run_sync(self._read, file, file.stat().st_mtime_ns)

    def window(self, header: Header) -> int:
        most: int = self._host.config.settings("local")["maxWindow"]
        return min(most, header.context_length or most)

    @property
    def _name_is_taken(self) -> bool:
        """People often call their own Ollama or vLLM server `local`."""
        return bool(self._host.config.get(("models", "providers", PROVIDER, "baseUrl")))
