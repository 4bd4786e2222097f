"""Puts replies into each chat's markup, and splits them to fit."""

import logging
from collections.abc import AsyncIterator, Sequence

import trio

from openclaw import Chat, Host, Part, Reply, hookimpl
from openclaw.services import Capabilities, Channels, Dialect, Renderer, Service

from .markdown import Markdown
from .telegram import TelegramHtml

log = logging.getLogger("openclaw.markup")


class MarkupRenderer(Renderer):
    def __init__(self, host: Host) -> None:
        self._host = host
        self._warned_of: set[str] = set()

    async def render(self, reply: Reply, chat: Chat) -> Sequence[Part]:
        channels = self._host.services(Channels)
        if not (capabilities := channels[0].capabilities(chat) if channels else None):
            return [Part(chat=chat, **dict(reply))]
        dialect = self._dialect(capabilities)
        settings = self._host.config.for_account(chat.channel, chat.account)

        def work() -> list[Part]:
            from .parts import make_parts

            return make_parts(reply, chat, capabilities, dialect, settings)

        return await trio.to_thread.run_sync(work, abandon_on_cancel=True)

    def _dialect(self, capabilities: Capabilities) -> Dialect:
        name = capabilities.markup
        for dialect in self._host.services(Dialect):
            if dialect.name == name:
                return dialect
        if name not in self._warned_of:
            self._warned_of.add(name)
            log.warning(
                'No plugin offers the markup "%s", so replies go out as plain text. '
                "See: openclaw plugins list",
                name,
            )
        return Dialect()


@hookimpl
async def lifespan(host: Host) -> AsyncIterator[list[Service]]:
    yield [MarkupRenderer(host), Dialect(), Markdown(), TelegramHtml()]
