"""One test's gateway, platform and person."""

import inspect
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import replace
from typing import Any
from unittest import mock

import trio

from openclaw import Host, Message, OpenClawError
from openclaw.services import AccountStatus, Adapter, Channels
from openclaw.testing.channel import MemoryChannel
from openclaw.testing.conformance._alone import leave_only
from openclaw.testing.gateway import serve_gateway

from .driver import Driver, Place, Shown, Speech
from .features import features_of
from .witness import Stream, Witness

PLUGINS = ("sqlite", "intake", "routing", "markup", "channels", "gateway")
LONGEST_BACKOFF = 60


class Trial:
    """The fixture `trial`. Tests that you add to a subclass of the suite may use it too."""

    host: Host
    """The one that `running` or `sending_only` has open."""

    def __init__(self, driver: Driver) -> None:
        self.driver, self.claw, self.channel = driver, driver.claw, driver.channel
        self.features = features_of(type(driver))
        self._drivers, self._witness = [driver], Witness(driver.channel)
        self._is_open, self._failed_sends = False, 0

    @property
    def turns(self) -> list[Message]:
        """The messages that reached the model, over all starts."""
        return self._witness.turns

    @property
    def refusals(self) -> Sequence[Exception]:
        """Why sends from the outbox failed."""
        return self._witness.refusals

    @property
    def channels(self) -> Channels:
        return self.host.service(Channels)

    def adapter(self, account: str = "default") -> Adapter:
        return self._witness.adapters[account]

    def status(self, account: str = "default") -> AccountStatus:
        wanted = (self.channel, account)
        return next(s for s in self.channels.status() if (s.channel, s.account) == wanted)

    # Hosts

    @asynccontextmanager
    async def running(
        self, *, previews: bool = False, ready: bool = True, beside: MemoryChannel | None = None
    ) -> AsyncIterator[None]:
        """A gateway. With `ready`, it waits until each account has called `account.alive()`."""
        async with self._open("all", previews, beside):
            for driver in self._drivers if ready else ():
                await self.listening(driver.account)
            yield

    @asynccontextmanager
    async def sending_only(self) -> AsyncIterator[None]:
        """A host as `openclaw message send` opens it: adapters connect, and do not listen."""
        async with self._open([self.channel], False, None):
            yield

    @asynccontextmanager
    async def second_account(self) -> AsyncIterator[Driver]:
        second = type(self.driver)(self.claw, "second", self.driver.fixture)
        async with second.open():
            self._drivers.append(second)
            yield second

    @asynccontextmanager
    async def _open(
        self, serve: Any, previews: bool, beside: MemoryChannel | None
    ) -> AsyncIterator[None]:
        self._configure(previews, beside)
        plugins = {"conformance": self._witness, **self.driver.plugins}
        plugins |= {beside.name: beside} if beside else {}
        async with AsyncExitStack() as stack:
            if serve == "all" and self.driver.webhook_secret:
                gateway = await stack.enter_async_context(serve_gateway(self.claw, plugins))
                self.host = gateway.running.host
                for driver in self._drivers:
                    driver.gateway_url = gateway.url
            else:
                opened = self.claw.run(plugins, serve=serve)
                self.host = (await stack.enter_async_context(opened)).host
            assert not self.host.plugin_errors, f"Set aside: {self.host.plugin_errors}"
            served = [status.channel for status in self.channels.status()]
            assert self.channel in served, f"No plugin runs an account of {self.channel}."
            self._is_open = True
            try:
                yield
            finally:
                self._is_open = False
                for driver in self._drivers:
                    driver.gateway_url = ""  # its port may soon be another program's

    def _configure(self, previews: bool, beside: MemoryChannel | None) -> None:
        quiet = {"sendReadReceipts": False, "ackReactionScope": "off"} if previews else {}
        others = {driver.account: driver.settings for driver in self._drivers[1:]}
        others |= self.driver.settings.get("accounts", {})  # one with no credentials lists itself
        own = self.driver.settings | quiet | ({"accounts": others} if others else {})
        self.claw.set("channels", {self.channel: own} | ({beside.name: {}} if beside else {}))
        streaming = ["streaming"] if previews else []
        leave_only(self.claw, *PLUGINS, *streaming, self.channel, *self.driver.plugins)
        self.claw.set("plugins.entries.channels.config.reconnectSeconds", 0.02)
        self.claw.set("plugins.entries.streaming.config.previewSeconds", 0)

    @contextmanager
    def failing_store(self, *, times: float) -> Iterator[list[Message]]:
        """The store refuses that many messages. Gives those that it has refused."""
        accept, refused = self.host.store.accept, list[Message]()

        async def full(message: Message, *rest: Any) -> Any:
            if len(refused) >= times:
                return await accept(message, *rest)
            refused.append(message)
            raise OpenClawError("The disk is full.")

        with mock.patch.object(self.host.store, "accept", full):
            yield refused

    # Talking

    def answer_with(self, words: str, answer: str) -> None:
        """What the model says to a message that has these words."""
        self._witness.answers[words] = answer

    def stream_to(self, words: str) -> Stream:
        """The same, written bit by bit: `write(piece)` and `end()`."""
        self._witness.answers[words] = stream = Stream()
        return stream

    async def say(self, text: str = "", place: Place = "direct", **fields: Any) -> str:
        """`fields` are `Speech`'s. In a group the bot is mentioned, unless they say otherwise."""
        speech = Speech(text, place, **fields)
        if place != "direct" and "mentions" in self.features and "mention" not in fields:
            speech = replace(speech, mention="bot")
        return await self.driver.say(speech)

    async def talk(
        self, text: str, answer: str, place: Place = "direct", **fields: Any
    ) -> tuple[Message, Shown]:
        """Say it, and wait until the answer is shown, as written, and recorded as sent.

        For an answer with markup, use `answer_with`, `say` and `seen`.
        """
        self.answer_with(text, answer)
        await self.say(text, place, **fields)
        both = await self.heard(text), await self.seen(answer)
        await self.settled()
        return both

    async def texts(self) -> list[str]:
        return [shown.text.strip() for shown in await self.driver.shown()]

    # Waiting

    async def heard(self, words: str) -> Message:
        found: Message = await self.until(
            lambda: next((message for message in self.turns if words in message.text), None),
            f'"{words}" to reach the agent',
        )
        return found

    async def seen(self, words: str, driver: Driver | None = None) -> Shown:
        async def find() -> Shown | None:
            return next((s for s in await (driver or self.driver).shown() if words in s.text), None)

        found: Shown = await self.until(find, f'"{words}" to be shown')
        return found

    async def settled(self) -> None:
        """Until no turn or send is owed. A send that was given up fails the test."""

        async def is_idle() -> bool:
            backlog = await self.host.store.backlog()
            return not (backlog["waiting"] or backlog["running"] or backlog["unsent"])

        await self.until(is_idle, "the outbox to empty")
        await self._follow_outbox()

    async def listening(self, account: str = "default", *, since: float = 0) -> None:
        """`since` is on trio's clock."""

        def is_alive() -> bool:
            status = self.status(account)
            assert status.state != "failed", f"The account failed: {status.error}"
            heard_at = self.adapter(account).account.heard_at
            return status.state == "running" and heard_at is not None and heard_at > since

        await self.until(is_alive, "the adapter to listen, and to call account.alive()")

    async def until(self, condition: Callable[[], Any], what: str) -> Any:
        """Wait for a function, sync or async, to give something true."""
        give_up, pause = time.monotonic() + self.patience_for(what), 0.002
        while True:
            found = condition()
            if found := (await found if inspect.isawaitable(found) else found):
                return found
            if time.monotonic() > give_up:
                raise AssertionError(f"Waited in vain for {what}.\n{await self._account_of_it()}")
            await self._follow_outbox()
            await trio.sleep(pause := min(pause * 1.5, 0.1))

    def patience_for(self, what: str) -> float:
        return self.driver.patience

    async def _follow_outbox(self) -> None:
        """Skip the pause before a send is tried again."""
        refusals = self._witness.refusals
        if not (self._is_open and refusals):
            return
        dead = [error for _, error in await self.host.store.parts("dead")]
        assert not dead, f"A message was given up: {dead[0]}"
        if (failed := len(await self.host.store.events(kind="part.failed"))) > self._failed_sends:
            self._failed_sends = failed
            self.claw.clock.advance(max(refusals[-1].retry_after or 0, LONGEST_BACKOFF))

    async def _account_of_it(self) -> str:
        states = [f"{s.state} {s.error}" for s in self.channels.status()] if self._is_open else []
        return (
            f"accounts: {states}\n"
            f"heard: {[message.text[:200] for message in self.turns]}\n"
            f"shown: {[text[:200] for text in await self.texts()]}\n"
            f"failed sends: {[str(error) for error in self.refusals[-3:]]}"
        )
