"""Runs a model on this computer, with no key."""

from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

import trio
from pydantic import SecretStr

from openclaw import (
    Host,
    Model,
    ModelError,
    ModelRequest,
    ModelResponse,
    OpenClawError,
    Turn,
    hookimpl,
)
from openclaw.kit.child import environment

from .coaching import coached, needs_coaching, refuse_overwriting
from .extra import require
from .gguf_header import Header
from .library import library_of
from .server import Launch, Server
from .source import PROVIDER, LocalModels
from .template import template_for


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._source = LocalModels(host)
        self._servers: dict[Launch, Server] = {}

    @hookimpl
    async def lifespan(self) -> AsyncIterator[LocalModels]:
        try:
            yield self._source
        finally:
            for server in self._servers.values():
                await server.stop()

    @hookimpl(trylast=True)  # innermost, so that no other wrapper sees the server's key
    async def call_model(
        self,
        turn: Turn,
        request: ModelRequest,
        call_next: Callable[..., Awaitable[ModelResponse | None]],
    ) -> ModelResponse | None:
        if request.model.provider != PROVIDER or request.model.base_url:
            return None
        try:
            require("xllamacpp")
            file = library_of(self._host.config).locate(request.model.id)
            header = await self._source.header(file)
        except OpenClawError as error:
            raise ModelError(str(error), kind="invalid") from error
        if needs_coaching(header):
            request = coached(request)
        async with self._server_for(request.model, file, header).in_use() as endpoint:
            there = {"api": "openai-completions", "base_url": endpoint.url}
            model = request.model.model_copy(update=there)
            changes = {"model": model, "api_key": SecretStr(endpoint.key)}
            response = await call_next(request=request.model_copy(update=changes))
        if response and needs_coaching(header):
            refuse_overwriting(response, turn)
        return response

    def _server_for(self, model: Model, file: Path, header: Header) -> Server:
        config = self._host.config
        launch = Launch(
            file=str(file),
            template=template_for(header),
            window=model.context_window or self._source.window(header),
            threads=config.settings("local").get("threads", 0),
            greedy=header.is_tiny,
        )
        if launch not in self._servers:
            log = config.data_dir("logs") / "local-model.log"
            self._servers[launch] = Server(launch, log, environment(config))
            self._host.spawn(self._stop_when_idle, self._servers[launch])
        return self._servers[launch]

    async def _stop_when_idle(self, server: Server) -> None:
        while True:
            seconds = 60 * self._host.config.settings("local")["idleMinutes"]
            await trio.sleep(seconds / 10)
            await server.stop_if_idle(seconds)
