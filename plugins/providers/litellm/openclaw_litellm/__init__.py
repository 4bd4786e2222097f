"""Serves every model that no other plugin took, through litellm in a process of its own."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial

from openclaw import Delta, Host, ModelRequest, ModelResponse, hookimpl
from openclaw.services import Service

from .embeddings import Embeddings
from .process import Worker
from .table import Table
from .transcripts import Transcripts
from .voices import Voices


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host, self._table = host, Table(host)
        self._worker: Worker | None = None

    @hookimpl
    async def lifespan(self) -> AsyncIterator[Sequence[Service]]:
        parts = self._host, self._table, self._living_worker
        yield self._table, Embeddings(*parts), Transcripts(*parts), Voices(*parts)

    @hookimpl(trylast=True)
    async def call_model(
        self, request: ModelRequest, emit: Callable[[Delta], Awaitable[None]]
    ) -> ModelResponse | None:
        from openclaw.kit.completions import complete

        from .routes import route_for, wire_options
        from .transport import send

        if (route := await route_for(request.model, self._table)) is None:
            return None
        worker = self._living_worker()
        with worker.in_use():
            await worker.ready()  # before the idle timeout begins
            through = partial(send, worker, route, self._host.config.env, request)
            return await complete(request, emit, through, wire_options(route, request.model))

    def _living_worker(self) -> Worker:
        if self._worker is None or self._worker.ended:
            self._worker = Worker(self._host.config)
            self._host.spawn(self._worker.run)
        return self._worker
