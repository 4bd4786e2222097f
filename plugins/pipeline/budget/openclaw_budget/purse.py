"""Reserves the most that a call may use before it is made, and settles afterwards."""

import logging
import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

import trio

from openclaw import Host, OpenClawError, Price

from .book import Book, Busy, Hold
from .caps import Cap, Spender
from .ledger import Ledger
from .pricing import at_most
from .tally import Tally

log = logging.getLogger("openclaw.budget")
HOLD_SECONDS = 60
RENEW_SECONDS = 15
POLL_SECONDS = 0.5
"""How soon the room that another process gives back is noticed."""


@dataclass(kw_only=True)
class Call:
    spender: Spender
    price: Price | None
    output: int
    """The longest answer that it may ask for."""
    used: Tally = field(default_factory=Tally)
    key: str = field(default_factory=lambda: os.urandom(8).hex())


class Purse:
    def __init__(self, host: Host, ledger: Ledger) -> None:
        self._host, self._ledger = host, ledger
        self._settled = trio.Event()
        self._within = ContextVar[Call | None]("budget", default=None)

    @asynccontextmanager
    async def reserved(self, call: Call, caps: Sequence[Cap], prompt: int) -> AsyncIterator[None]:
        """Raises `Spent`, or lowers `call.output` to what fits. Settles `call.used` on leaving."""
        # A guest's own book always comes first, so two calls cannot wait for each other.
        books = sorted({cap.guest for cap in caps}, key=lambda guest: guest is None)
        held: list[str | None] = []
        outer, renewing = self._within.get(), trio.CancelScope()
        token = self._within.set(call)
        try:
            if books:
                self._host.spawn(self._keep_renewing, call, held, renewing)
            for guest in books:
                own = [cap for cap in caps if cap.guest == guest]
                await self._reserve(call, own, prompt, may_wait=outer is None)
                held.append(guest)
            yield
        finally:
            self._within.reset(token)
            renewing.cancel()
            with trio.CancelScope(shield=True):
                await self._settle(call, held)

    async def _reserve(self, call: Call, caps: list[Cap], prompt: int, *, may_wait: bool) -> None:
        def take(book: Book) -> int:
            now = self._host.now()
            fixed, each = at_most(call.price, prompt, 0), at_most(call.price, 0, 1)
            output = book.output_allowed(caps, fixed, each, call.output, now)
            most = at_most(call.price, prompt, output)
            book.holds[call.key] = Hold(spender=call.spender, most=most, until=now + HOLD_SECONDS)
            return output

        while True:
            settled = self._settled
            try:
                call.output = await self._ledger.change(caps[0].guest, take)
                return
            except Busy:
                if not may_wait:  # it could be waiting for the call that it is a part of
                    raise OpenClawError(
                        "The budget has no room for a model call within another. "
                        "See: openclaw usage"
                    ) from None
            with trio.move_on_after(POLL_SECONDS):
                await settled.wait()

    async def _keep_renewing(
        self, call: Call, held: list[str | None], scope: trio.CancelScope
    ) -> None:
        def renew(book: Book) -> None:
            if hold := book.holds.get(call.key):
                hold.until = self._host.now() + HOLD_SECONDS

        with scope:
            while True:
                await trio.sleep(RENEW_SECONDS)
                for guest in held:
                    await self._try_to(guest, renew)

    async def _settle(self, call: Call, held: list[str | None]) -> None:
        def settle(book: Book) -> None:
            book.settle(call.key, call.spender, call.used)

        for guest in dict.fromkeys([*held, None] if call.used.calls else held):
            await self._try_to(guest, settle)
        if held:
            self._settled.set()
            self._settled = trio.Event()

    async def _try_to(self, guest: str | None, edit: Callable[[Book], None]) -> None:
        """An answer that was paid for is not thrown away. Its hold stays, and counts in full."""
        try:
            await self._ledger.change(guest, edit)
        except OpenClawError as error:
            log.warning("A model call's cost was not recorded. %s", error)
