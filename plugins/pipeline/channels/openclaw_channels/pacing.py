"""Keeps one account within its platform's rate limits."""

from collections.abc import Callable

import trio

from openclaw import Chat, DeliveryError
from openclaw.services import Capabilities

BURST = 3
LONGEST_WAIT = 10
"""A longer wait is spent in the outbox, where it survives a restart."""
ACCOUNT = ""


class Pacer:
    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        """Pauses follow the outbox's clock, which also runs while the computer sleeps."""
        self._drained_at: dict[str, float] = {}
        self._barred_until: dict[str, float] = {}

    def bar(self, chat: Chat, seconds: float) -> None:
        """The platform asked for a pause in this chat."""
        self._barred_until[chat.key] = self._now() + seconds

    async def wait(self, chat: Chat, limits: Capabilities, *, paced: bool) -> None:
        now, ticks = self._now(), trio.current_time()
        self._barred_until = {key: at for key, at in self._barred_until.items() if at > now}
        self._drained_at = {key: at for key, at in self._drained_at.items() if at > ticks}
        barred = self._barred_until.get(chat.key, now) - now
        if barred > (LONGEST_WAIT if paced else 0):
            raise DeliveryError("the platform asked for a pause", kind="retry", retry_after=barred)
        if paced:
            await trio.sleep(barred)
            direct = chat.kind == "direct"
            await self._take(chat.key, limits.direct_interval if direct else limits.group_interval)
            await self._take(ACCOUNT, limits.account_interval)

    async def _take(self, key: str, interval: float) -> None:
        """A leaky bucket that holds `BURST` calls."""
        if interval:
            drained_at = max(self._drained_at.get(key, 0), trio.current_time()) + interval
            self._drained_at[key] = drained_at
            await trio.sleep_until(drained_at - BURST * interval)
