"""Serves the agents through OpenAI's Chat Completions and Responses APIs."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from openclaw import Host, Message, ModelRequest, ModelResponse, Route, Turn, hookimpl
from openclaw.services import HttpRoute

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response

    from .api import Api

Next = Callable[..., Awaitable[ModelResponse | None]]
ID = "openai-api"
MAX_BODY = 32 * 1024 * 1024


class Plugin:
    """Only the hooks. All else is imported for the first request."""

    def __init__(self, host: Host) -> None:
        self._host = host

    @cached_property
    def _api(self) -> "Api":
        from .api import Api

        return Api(self._host)

    @hookimpl
    async def lifespan(self) -> AsyncIterator[Sequence[HttpRoute]]:
        post = partial(HttpRoute, methods=("POST",), max_body=MAX_BODY)
        routes = [
            HttpRoute(path="/v1/models", handle=self._models),
            HttpRoute(path="/v1/models/{model:path}", handle=self._models),
            post(path="/v1/chat/completions", handle=self._chat),
            post(path="/v1/responses", handle=self._responses),
        ]
        yield routes if self._host.serving == "all" else ()

    async def _models(self, request: "Request") -> "Response":
        return self._api.models(request)

    async def _chat(self, request: "Request") -> "Response":
        return await self._api.answer("chatCompletions", request)

    async def _responses(self, request: "Request") -> "Response":
        return await self._api.answer("responses", request)

    @hookimpl
    async def route(
        self, message: Message, call_next: Callable[[], Awaitable[Sequence[Route] | None]]
    ) -> list[Route] | None:
        """A daily or idle reset must not take away the very history that a request builds on."""
        if not message.metadata.get(ID, {}).get("needs_history"):
            return None
        return [r.model_copy(update={"reset_before": None}) for r in await call_next() or ()]

    @hookimpl(tryfirst=True)
    async def build_context(self, turn: Turn) -> None:
        if ID in turn.message.metadata:
            await self._api.turns.begin(turn)

    # Outermost, so that the other wrappers have seen a response before it ends the turn.
    @hookimpl(specname="call_model", tryfirst=True)
    async def hand_over(
        self, turn: Turn, request: ModelRequest, call_next: Next
    ) -> ModelResponse | None:
        if not _is_ours(turn, request):
            return None
        return await self._api.turns.call_model(turn, request, call_next)

    # Further in, so that fitting a request to a small model drops none of the client's tools.
    @hookimpl(specname="call_model")
    async def apply_wishes(
        self, turn: Turn, request: ModelRequest, call_next: Next
    ) -> ModelResponse | None:
        if not _is_ours(turn, request):
            return None
        return await call_next(request=self._api.turns.as_wished(turn, request))


def _is_ours(turn: Turn, request: ModelRequest) -> bool:
    return ID in turn.message.metadata and request.purpose == "turn"
