"""Shows a turn as it runs: typing, read receipts, previews, blocks and tool calls."""

from collections.abc import AsyncIterator
from contextlib import ExitStack

from openclaw import Host, Part, Progress, Receipt, Reply, Turn, hookimpl
from openclaw.services import Channels

from . import preview
from .live import Live


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._live: dict[str, Live] = {}

    @hookimpl
    async def lifespan(self) -> AsyncIterator[None]:
        with ExitStack() as stack:
            if self._host.serving == "all":
                stack.enter_context(self._host.watch(self._hear))
            yield

    def _hear(self, progress: Progress) -> None:
        turn = progress.turn
        if progress.kind == "started" and turn.message.options.deliver and not turn.route.command:
            for channels in self._host.services(Channels)[:1]:
                if channels.capabilities(turn.message.chat) and not turn.message.options.deliver_to:
                    if earlier := self._live.get(turn.id):  # its claim was cut short
                        earlier.end()
                    self._live[turn.id] = live = Live(self._host, channels, turn)
                    self._host.spawn(self._show, turn.id, live)
        elif turn.id in self._live:
            self._live[turn.id].hear(progress)

    async def _show(self, turn_id: str, live: Live) -> None:
        try:
            await live.run()
        finally:
            if self._live.get(turn_id) is live:
                del self._live[turn_id]

    @hookimpl(trylast=True)
    async def format_reply(self, turn: Turn, reply: Reply, partial: bool) -> Reply | None:
        live = self._live.get(turn.id)
        return await live.blocks.remainder(reply) if live and live.blocks and not partial else None

    @hookimpl(tryfirst=True)
    async def deliver(self, part: Part) -> Receipt | None:
        if (live := self._live.get(part.turn_id)) and live.preview:
            await live.preview.close()
        return await preview.become(self._host, part) if part.turn_id else None
