"""Routes and methods that plugins add to the gateway's server."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from openclaw.services.base import Service

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response


@dataclass(frozen=True, kw_only=True)
class HttpRoute(Service):
    """An HTTP route. The gateway checks its secret, Host and Origin before `handle` is called."""

    path: str
    """A Starlette pattern, such as `/notes/{name}`."""
    handle: Callable[["Request"], Awaitable["Response"]]
    methods: tuple[str, ...] = ("GET",)
    public: bool = False
    """Skip those checks: `handle` verifies the caller itself, as a webhook does."""
    max_body: int = 1024 * 1024
    address: tuple[str, int] | None = None
    """Serve it on this host and port instead of the gateway's."""


class Gateway(Service, ABC):
    """The server. Only a host that serves everything has one."""

    @abstractmethod
    def mount(self, route: HttpRoute) -> AbstractAsyncContextManager[None]:
        """Serve a route for a while. A taken path or port raises `OpenClawError`."""
