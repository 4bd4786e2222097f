"""Runs one tool for an HTTP request, with no model call."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING

from openclaw import Config, Context, Host, Message, Route, ToolFilter, Turn, hookimpl
from openclaw.services import Command, HttpRoute, Service

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response

    from .invoking import Invoker

ID = "tools-api"
COMMAND = "tools invoke"
"""With a space, so that nobody can type it after a slash."""
BLOCKED = (
    "apply_patch", "cron", "exec", "gateway", "nodes", "plugins", "process",
    "sessions_send", "sessions_spawn",
)  # fmt: skip
OTHER_NAMES = {"cron": "automations"}
"""What the original calls it, and so may its config."""
MAX_BODY = 2 * 1024 * 1024


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host = host

    @cached_property
    def _invoker(self) -> "Invoker":
        from .invoking import Invoker

        return Invoker(self._host)

    @hookimpl
    async def lifespan(self) -> AsyncIterator[Sequence[Service]]:
        route = HttpRoute(
            path="/tools/invoke", handle=self._post, methods=("POST",), max_body=MAX_BODY
        )
        command = Command(name=COMMAND, description="", run=self._run)
        yield (route, command) if self._host.serving == "all" else ()

    async def _post(self, request: "Request") -> "Response":
        return await self._invoker.answer(request)

    async def _run(self, turn: Turn) -> str:
        if not _is_ours(turn.message):
            return "That command is only for POST /tools/invoke."
        await self._invoker.run(turn)
        return ""

    @hookimpl
    async def route(
        self, message: Message, call_next: Callable[[], Awaitable[Sequence[Route] | None]]
    ) -> Route | None:
        if not (_is_ours(message) and (routes := await call_next())):
            return None
        self._invoker.waiting_for(message).session_key = routes[0].session_key
        # Beside the session's turn, which may itself be waiting for this request.
        own = {"command": COMMAND, "queue": "immediate", "reset_before": None}
        return routes[0].model_copy(update=own)

    @hookimpl
    async def build_context(self, turn: Turn) -> Context | None:
        return Context(filters=(_blocked(self._host.config),)) if _is_ours(turn.message) else None


def _is_ours(message: Message) -> bool:
    return message.vouched and ID in message.metadata


def _blocked(config: Config) -> ToolFilter:
    allowed = [pattern.lower() for pattern in config.get("gateway.tools.allow")]

    def is_allowed(name: str) -> bool:
        return any(fnmatchcase(n, p) for n in (name, OTHER_NAMES.get(name, name)) for p in allowed)

    usual = [name for name in BLOCKED if not is_allowed(name)]
    return ToolFilter(
        reason="it is blocked over HTTP; see gateway.tools.allow and gateway.tools.deny",
        deny=(*usual, *config.get("gateway.tools.deny")),
    )
