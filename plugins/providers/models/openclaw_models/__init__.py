"""Chooses the model for each turn."""

from collections.abc import AsyncIterator, Sequence

from openclaw import Host, Model, Turn, hookimpl
from openclaw.services import ModelCatalog

from .catalog import Catalog


class Plugin:
    def __init__(self, host: Host) -> None:
        self._catalog = Catalog(host)

    @hookimpl
    async def lifespan(self) -> AsyncIterator[ModelCatalog]:
        yield self._catalog

    @hookimpl(trylast=True)
    async def select_model(self, turn: Turn) -> Sequence[Model]:
        options, settings = turn.message.options, turn.session.settings
        if options.thinking:
            settings = settings | {"thinking": options.thinking}
        return await self._catalog.chain(turn.agent, settings, picked=options.model)
