"""Turns that were promised. They begin in order, a few at a time, and outlive a restart."""

import logging
import math

import trio
from pydantic import BaseModel, ValidationError

from openclaw import Host, Message, OpenClawError, Outcome, Reply
from openclaw.errors import describe
from openclaw.kit.automation import finished, owners_chats
from openclaw.kit.chats import may_send
from openclaw.services import Heartbeat, Maker

log = logging.getLogger("openclaw.webhooks")
ID = "webhook"
MAKER = Maker.owner(ID).model_copy(update={"untrusted": "a webhook"})
RECORDS = "http-hooks.runs.1"
"""Each run, until its answer is in the outbox or with the heartbeat."""
RETRY_SECONDS = 30


class Run(BaseModel, frozen=True):
    id: str
    name: str
    message: Message
    announce: bool
    wake_now: bool
    number: int = 0
    """Its place in the line."""


class Runs:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._add, self._queue = trio.open_memory_channel[Run](math.inf)
        self._places = trio.CapacityLimiter(1)
        self._ends: dict[str, trio.Event] = {}
        self._last_number = 0

    def __len__(self) -> int:
        return len(self._ends)

    async def resume(self) -> None:
        stored = []
        for run_id, record in (await self._host.store.records(RECORDS)).items():
            try:
                stored.append(Run.model_validate(record))
            except ValidationError:
                log.warning("Webhook run %s cannot be read. Send its request again.", run_id)
        for run in sorted(stored, key=lambda run: run.number):
            self._enqueue(run)

    async def is_new(self, run: Run) -> bool:
        return run.id not in self._ends and not await self._host.store.seen(run.message)

    async def add(self, run: Run) -> None:
        run = run.model_copy(update={"number": self._last_number + 1})
        with trio.CancelScope(shield=True):  # what is stored must be queued
            await self._host.store.put(RECORDS, run.id, run.model_dump(mode="json"))
            self._enqueue(run)

    async def outcome(self, run: Run) -> Outcome:
        if run.id in self._ends:
            await self._ends[run.id].wait()
        return await self._outcome(run)

    async def work(self) -> None:
        await self._host.started()
        async for run in self._queue:
            # The owner's chats must not wait behind a burst of webhooks.
            self._places.total_tokens = self._host.config.settings("http-hooks")["maxConcurrent"]
            await self._places.acquire_on_behalf_of(run.id)
            begun = trio.Event()
            self._host.spawn(self._follow, run, begun)
            await begun.wait()

    def _enqueue(self, run: Run) -> None:
        self._ends[run.id], self._last_number = trio.Event(), run.number
        self._add.send_nowait(run)

    async def _follow(self, run: Run, begun: trio.Event) -> None:
        """Its caller has had a 200, so it is never given up. Each step can be taken again."""
        host = self._host
        try:
            while True:
                try:
                    if not await host.store.seen(run.message):
                        await host.receive(run.message)
                    begun.set()
                    await self._announce(run, await self._outcome(run))
                    return await host.store.put(RECORDS, run.id, None)
                except Exception as error:
                    again, cause = host.now() + RETRY_SECONDS, host.config.redact(describe(error))
                    log.warning("Webhook %r waits %d s: %s", run.name, RETRY_SECONDS, cause)
                begun.set()
                await host.sleep_until(again)
        finally:
            begun.set()
            self._places.release_on_behalf_of(run.id)
            self._ends.pop(run.id).set()

    async def _outcome(self, run: Run) -> Outcome:
        admission = await self._host.store.seen(run.message)
        if admission and admission.turn_ids:
            return (await finished(self._host, run.message, admission.turn_ids[0])).outcome
        reason = admission.reason if admission else "It could not be begun."
        return Outcome(status="failed", reply=Reply(text=reason), session_key="")

    async def _announce(self, run: Run, outcome: Outcome) -> None:
        host, reply, chat = self._host, outcome.reply, run.message.options.deliver_to
        if outcome.status == "failed" or reply.is_error:
            log.warning("The webhook %r failed: %s", run.name, reply.text)
            await self._tell(run, f'The webhook "{run.name}" failed: {reply.text}', now=False)
            return
        if not (run.announce and (reply.text.strip() or reply.attachments)):
            return
        if chat is None:
            news = f'The webhook "{run.name}" was dealt with, with this result: {reply.text}'
            if not reply.attachments and await self._tell(run, news, now=run.wake_now):
                return
            chat = next(iter(await owners_chats(host)), None)
        if chat and may_send(host.config, chat, outcome.session_key):
            await host.send(chat, reply.model_copy(update={"reply_to": None}), key=run.message.id)

    async def _tell(self, run: Run, text: str, *, now: bool) -> bool:
        try:
            await self._host.service(Heartbeat).tell(
                MAKER, text, key=run.message.id, agent=run.message.options.agent, now=now
            )
        except OpenClawError as error:
            log.warning("The heartbeat was not told of webhook %r: %s", run.name, describe(error))
            return False
        return True
