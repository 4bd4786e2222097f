"""Typing, read receipts and the reaction that says "seen". None of them may fail a turn."""

import logging
from collections.abc import Awaitable, Callable

import trio

from openclaw import Config, Progress, Turn
from openclaw.errors import describe
from openclaw.kit.chats import names_agent
from openclaw.services import Adapter, Channels

log = logging.getLogger("openclaw.streaming")
PATIENCE = 10


class Courtesies:
    def __init__(self, config: Config, channels: Channels, turn: Turn) -> None:
        self._config, self._channels, self._turn = config, channels, turn
        self._message = turn.message
        self._account = config.for_account(turn.message.chat.channel, turn.message.chat.account)
        self._typing_mode = config.for_agent(turn.agent, "typingMode")
        self._writing = trio.Event()
        self._reacted = False

    def hear(self, progress: Progress) -> None:
        if progress.kind == "text" or progress.kind == self._typing_mode == "thinking":
            self._writing.set()

    async def run(self) -> None:
        message = self._message
        if not (self._turn.resumed or message.vouched):
            if self._account.get("sendReadReceipts", True):
                await self._try(lambda adapter: adapter.mark_read(message))
            if emoji := self._acknowledgement():
                self._reacted = True
                await self._try(lambda adapter: adapter.react(message.chat, message.id, emoji))
        if self._typing_mode != "instant":
            await self._writing.wait()
        while self._typing_mode != "never":
            await self._try(lambda adapter: adapter.typing(message.chat))
            await trio.sleep(self._config.get("agents.defaults.typingIntervalSeconds"))

    async def take_back(self) -> None:
        if self._reacted and self._config.get("messages.removeAckAfterReply"):
            await self._try(lambda adapter: adapter.react(self._message.chat, self._message.id, ""))

    def _acknowledgement(self) -> str:
        direct = self._message.chat.kind == "direct"
        named = names_agent(self._config, self._turn.agent, self._message.text)
        scopes = {
            "all": True,
            "direct": direct,
            "group-all": not direct,
            "group-mentions": not direct and (self._message.mentioned or named),
        }
        scope, emoji = (
            self._account.get(key, self._config.get(("messages", key)))
            for key in ("ackReactionScope", "ackReaction")
        )
        return str(emoji) if scopes.get(scope) else ""

    async def _try(self, call: Callable[[Adapter], Awaitable[None]]) -> None:
        try:
            with trio.move_on_after(PATIENCE):
                async with self._channels.use(self._message.chat, paced=False) as adapter:
                    await call(adapter)
        except Exception as error:
            log.debug("A courtesy failed: %s", self._config.redact(describe(error)))
