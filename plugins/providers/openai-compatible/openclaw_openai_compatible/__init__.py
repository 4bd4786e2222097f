"""Serves `api: "openai-completions"` over httpx."""

from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

from openclaw import Delta, ModelRequest, ModelResponse, hookimpl

from .clients import Clients


class Plugin:
    def __init__(self) -> None:
        self._clients = Clients()

    @hookimpl
    async def lifespan(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await self._clients.aclose()

    @hookimpl
    async def call_model(
        self, request: ModelRequest, emit: Callable[[Delta], Awaitable[None]]
    ) -> ModelResponse | None:
        if request.model.api != "openai-completions" or not request.model.base_url:
            return None
        async with self._clients.lent(request.model.base_url) as client:
            from openclaw.kit.completions import complete

            from .transport import send, wire_options

            post = partial(send, client, request)
            return await complete(request, emit, post, wire_options(request.model))
