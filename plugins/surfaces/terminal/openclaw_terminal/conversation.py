"""Runs the owner's turns in this process: their approvals, waits and interruptions."""

import time
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from typing import Any

import trio

from openclaw import (
    Approval,
    Chat,
    Config,
    Host,
    Message,
    OpenClawError,
    Options,
    Outcome,
    Progress,
    Route,
    Sender,
    hookimpl,
)
from openclaw.kit.approvals import subject
from openclaw.services import Approvals, Decision

from . import approval
from .interrupts import Interrupts, unless
from .result import Result
from .view import View

CHAT = Chat(channel="cli", id="local")
OWNER = Sender(id="owner", role="owner")
POLL_SECONDS = 1


class Conversation:
    """The owner's side of a host that this process has opened."""

    host: Host

    def __init__(self, view: View, interrupts: Interrupts) -> None:
        self._view, self._interrupts = view, interrupts
        self._message_id, self._session_key, self._started = "", "", False
        self._unfinished: dict[str, str] = {}
        """Session keys by turn id: ours, and any that this host took over or spawned."""
        self._parked = trio.Event()

    @classmethod
    @asynccontextmanager
    async def open(
        cls, config: Config, view: View, interrupts: Interrupts, channels: Sequence[str] = ()
    ) -> AsyncIterator["Conversation"]:
        self = cls(view, interrupts)
        with ExitStack() as until_closed:
            async with Host.open(config, serve=channels, plugins={"cli": self}) as self.host:
                until_closed.enter_context(interrupts.listening())
                until_closed.enter_context(self.host.watch(self._hear))
                yield self
                self.host.spawn(self._stop_when_interrupted)  # closing waits for running turns

    @hookimpl(tryfirst=True)
    async def route(self, message: Message, call_next: Any) -> Sequence[Route] | None:
        """Learns the session's key, without which a turn that still waits cannot be stopped."""
        routes: Sequence[Route] | None = await call_next()
        if routes and message.id == self._message_id:
            self._session_key = routes[0].session_key
        return routes

    async def ask(self, text: str, options: Options) -> Result:
        began = time.monotonic()
        self._message_id, self._started = uuid.uuid4().hex, False
        message = Message(
            id=self._message_id, chat=CHAT, sender=OWNER, text=text, vouched=True, options=options
        )
        admission = await self.host.receive(message)
        if admission.status == "failed":
            raise OpenClawError(admission.reason)
        if not admission.turn_ids:
            raise OpenClawError(
                f"The message was not taken: {admission.reason}. See: openclaw plugins hooks"
            )
        turn_id = admission.turn_ids[0]
        self._unfinished[turn_id] = self._session_key
        outcome = await self._see_through(turn_id)
        self._unfinished.pop(turn_id, None)
        return Result(turn_id, outcome, time.monotonic() - began)

    async def _see_through(self, turn_id: str) -> Outcome:
        ending = partial(self.host.outcome, turn_id)
        attend_until_interrupted = partial(unless, self._interrupts.wait, self._attend)
        if outcome := await unless(attend_until_interrupted, ending):
            return outcome
        await self._stop_when_interrupted()
        with trio.move_on_after(POLL_SECONDS):
            return await ending()
        self._view.notice("Stopping. Press Ctrl-C again to leave at once.")
        return await ending()

    def _hear(self, news: Progress) -> None:
        if news.kind == "started":
            self._unfinished[news.turn.id] = news.turn.session.key
        elif news.kind == "finished":
            self._unfinished.pop(news.turn.id, None)
        elif news.kind == "parked":
            self._parked.set()
        if news.turn.message.id == self._message_id:
            self._started = True
            self._view.progress(news)

    async def _stop_when_interrupted(self) -> None:
        await self._interrupts.wait()
        for turn_id, session_key in [*self._unfinished.items()]:
            await self.host.stop(session_key, only=turn_id)
            self._unfinished.pop(turn_id, None)

    async def _attend(self) -> None:
        """Settle approvals, and say so when another turn has the session."""
        told = False
        while True:
            with trio.move_on_after(POLL_SECONDS):
                await self._parked.wait()
            self._parked = trio.Event()
            for waiting in await self.host.store.approvals():
                if waiting.turn_id in self._unfinished or waiting.session_key == self._session_key:
                    await self._settle(waiting)
            if not (self._started or told):
                backlog = await self.host.store.backlog(self._session_key)
                if told := backlog["running"] + backlog["parked"] > 0 and not self._started:
                    held = ", which waits for an approval" if backlog["parked"] else ""
                    self._view.notice(f"Waiting for another turn in {self._session_key}{held}.")

    async def _settle(self, waiting: Approval) -> None:
        host, desks = self.host, self.host.services(Approvals)

        async def is_open() -> bool:
            return any(other.id == waiting.id for other in await host.store.approvals())

        async def resolve(decision: Decision) -> None:
            if desks:
                await desks[0].resolve(waiting.id, decision, by="cli")
            elif not await host.answer(waiting.id, allowed=decision != "deny", by="cli"):
                raise OpenClawError("It no longer waits.")

        question = approval.Question(
            waiting.call.name,
            host.config.redact(waiting.ask.reason),
            subject(waiting, host.config.redact),
            always=bool(desks) and "allow-always" in await desks[0].decisions(waiting),
        )
        own = waiting.turn_id in self._unfinished
        await approval.settle(question, self._view, own=own, is_open=is_open, resolve=resolve)
