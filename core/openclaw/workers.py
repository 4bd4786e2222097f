"""The loops that work through the store: jobs to turns, parts to `deliver`, events to `persist`."""

import itertools
import logging
import math
import os
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import trio

from openclaw.dispatch import Implementation
from openclaw.errors import DeliveryError, LeaseLost, OpenClawError, describe, sole
from openclaw.services import Lease, Store
from openclaw.tracing import TRACE
from openclaw.turn import TurnRun
from openclaw.values import Event, Json, Outcome, Part, Reply

if TYPE_CHECKING:
    from openclaw.host import Host

log = logging.getLogger("openclaw")
POLL_SECONDS = 1
"""How soon the work of other processes is noticed."""
PERSIST_BATCH = 500
LULL_SECONDS = 0.03
"""`persist` makes way for turns: it waits for such a pause in commits, or for `POLL_SECONDS`."""
LONGEST_BACKOFF = 60
WARN_SECONDS = 600
PART_LIFETIME = 24 * 3600
EXPIRED = "Some of my messages could not be delivered within a day, and were set aside."
PASSING = ("retry", "unknown")
MOST_UNCONFIRMED = 8
"""Each of those sends may have arrived, and a chat must not be flooded with copies."""


class Signal:
    """Wakes one loop, now or later. A firing while the loop is busy is not lost."""

    def __init__(self) -> None:
        self.event = trio.Event()

    def fire(self) -> None:
        self.event.set()
        self.event = trio.Event()

    async def fire_after(self, seconds: float) -> None:
        await trio.sleep(seconds)
        self.fire()

    async def lull(self) -> None:
        for _ in range(round(POLL_SECONDS / LULL_SECONDS)):
            fired = self.event
            await trio.sleep(LULL_SECONDS)
            if not fired.is_set():
                return


class Workers:
    def __init__(self, host: "Host") -> None:
        self.host = host
        self.jobs, self.parts, self.committed, self._ended = Signal(), Signal(), Signal(), Signal()
        self.woken, self._calm = Signal(), Signal()
        self.running: dict[str, TurnRun | None] = {}
        self.in_slots: set[str] = set()
        """The running turns that count towards `maxConcurrent`."""
        self._draining = False
        self._sending: set[str] = set()
        self._claiming = trio.Lock()
        self._waiters: dict[str, list[trio.MemorySendChannel[Outcome | Exception]]] = {}
        self._warned: dict[str, float] = {}
        self._cursors: dict[str, int] = {}
        self._reading, self._batch_after, self._batch = trio.Lock(), 0, tuple[Event, ...]()
        self._persisting: dict[str, trio.Semaphore] = defaultdict(lambda: trio.Semaphore(1))

    def start(self) -> None:
        if self.host.serving is not None:
            self.host.spawn(self._repeat, self.jobs, self._start_turns)
            self.host.spawn(self._repeat, self.parts, self._start_sends)
            self.host.spawn(self._repeat, self.woken, self._look, POLL_SECONDS)
            for impl in self.host._hooks.implementations("persist"):
                self.host.spawn(self._repeat, self._calm, partial(self._persist_alone, impl))
            self.host.spawn(self._await_lulls, self.committed.event)

    async def _repeat(
        self, signal: Signal, step: Callable[[], Awaitable[None]], every: float = math.inf
    ) -> None:
        failures = 0
        while True:
            woken = signal.event
            try:
                await step()
                failures = 0
            except Exception as error:
                self.warn(error)
                await trio.sleep(_backoff(failures) / 2)
                failures += 1
            with trio.move_on_after(POLL_SECONDS if failures else every):
                await woken.wait()

    async def _look(self) -> None:
        """For what other processes and the clock have brought. No other loop wakes by itself."""
        await self.heed_stops()
        store = self.host.store
        owed = await store.backlog()
        if owed["waiting"] or owed["running"] or owed["parked"]:
            self.jobs.fire()
        if owed["unsent"]:
            self.parts.fire()
        if self._cursors and await store.events(after=min(self._cursors.values()), limit=1):
            self.committed.fire()

    def warn(self, error: Exception, context: str = "") -> None:
        """Once for each cause: when the store fails, every loop and every turn meets the same."""
        cause, now = self.host.config.redact(describe(error)), trio.current_time()
        self._warned = {said: at for said, at in self._warned.items() if now < at + WARN_SECONDS}
        if cause not in self._warned:
            self._warned[cause] = now
            log.warning("%s%s", context, cause)

    async def drain(self) -> None:
        """Start no more turns; wait for those that run, and for every send that is due."""
        self._draining = True
        async with self._claiming:  # a claim that is under way still starts its turns
            pass
        while True:
            ended, idle = self._ended.event, not (self.running or self._sending)
            await self._start_sends()
            if self.running or self._sending:
                await ended.wait()
            elif idle:
                return

    # Turns

    async def _start_turns(self) -> None:
        default = max(8, 4 * (os.cpu_count() or 1))
        free = self.host.config.get("agents.defaults.maxConcurrent", default) - len(self.in_slots)
        async with self._claiming:
            for lease in (
                () if self._draining else await self.host.store.claim(max(free, 0), [*self.running])
            ):
                self.running[lease.job.id] = None
                if lease.session.background == "subagent":  # they have a limit of their own
                    self.jobs.fire()
                elif lease.job.route.queue != "immediate":
                    self.in_slots.add(lease.job.id)
                self.host.spawn(self._run_turn, lease)

    async def _run_turn(self, lease: Lease) -> None:
        try:
            self.running[lease.job.id] = run = TurnRun(self.host, lease)
            if outcome := await run.run():
                if lease.job.message.options.deliver:
                    self.parts.fire()
                for turn_id in (lease.job.id, *run.joined):
                    self._announce(turn_id, outcome)
        except Exception as error:  # the store failed; the job is still there, and is claimed again
            self.warn(error, f"Turn {lease.job.id} was cut short: ")
            if not isinstance(sole(error), LeaseLost):
                self._announce(lease.job.id, OpenClawError(describe(error)))
                await trio.sleep(_backoff(lease.crashes))
        finally:
            del self.running[lease.job.id]
            self.in_slots.discard(lease.job.id)
            for signal in (self.jobs, self.committed, self._ended):
                signal.fire()

    def held_up(self, turn_id: str, error: OpenClawError) -> None:
        self.warn(error)
        self._announce(turn_id, OpenClawError(str(error)))

    async def heed_stops(self) -> None:
        for turn_id in await self.host.store.renew():
            if run := self.running.get(turn_id):
                run.stopping.cancel()

    def _announce(self, turn_id: str, ending: Outcome | Exception) -> None:
        for waiter in self._waiters.get(turn_id, ()):
            waiter.send_nowait(ending)

    async def outcome(self, turn_id: str) -> Outcome:
        send, receive = trio.open_memory_channel[Outcome | Exception](math.inf)
        self._waiters.setdefault(turn_id, []).append(send)
        try:
            ending: Outcome | Exception | None = None
            while not (ending := ending or await self.host.store.outcome(turn_id)):
                with trio.move_on_after(POLL_SECONDS):
                    ending = await receive.receive()
        finally:
            self._waiters[turn_id].remove(send)
            if not self._waiters[turn_id]:
                del self._waiters[turn_id]
        if isinstance(ending, Exception):
            raise ending
        return ending

    # The outbox

    async def _start_sends(self) -> None:
        async with self._claiming:
            for part in await self.host.store.claim_parts([*self._sending]):
                self._sending.add(part.id)
                self.host.spawn(self._send, part)

    async def _send(self, part: Part) -> None:
        try:
            if part.created_at < (oldest := self.host.now() - PART_LIFETIME):
                await self._expire(part, oldest)
            else:
                await self._attempt(part)
        except Exception as error:  # the store failed; the part is claimed again
            self.warn(error, f"Part {part.id} was cut short: ")
            await trio.sleep(_backoff(part.attempts + 1))
        finally:
            self._sending.remove(part.id)
            for signal in (self.parts, self.committed, self._ended):
                signal.fire()

    async def _attempt(self, part: Part) -> None:
        trace: list[Json] = []
        TRACE.set(trace)
        try:
            if not (receipt := await self.host._hooks.call("deliver", part=part)):
                raise DeliveryError(
                    f"no running plugin delivers to {part.chat.channel}", kind="retry"
                )
        except OpenClawError as raised:
            error = (
                raised
                if isinstance(raised, DeliveryError)
                else DeliveryError(str(raised), kind="unknown")
            )
            cause = self.host.config.redact(str(error))
            log.warning(
                "A message to %s %s was not delivered: %s", part.chat.channel, part.chat.id, cause
            )
            wait = min(max(0, error.retry_after or 0), PART_LIFETIME) or _backoff(part.attempts - 1)
            if error.kind == "unknown":
                doubt = {"possible_repeat": True, "unconfirmed": part.unconfirmed + 1}
                part = part.model_copy(update=doubt)
            again = error.kind in PASSING and part.unconfirmed < MOST_UNCONFIRMED
            state: Literal["dead", "retry"] = "retry" if again else "dead"
            await self.host.store.settle(
                part, state, {"error": cause, "trace": trace}, self.host.now() + wait
            )
            self.host.spawn(self.parts.fire_after, wait)
        else:
            await self._record_sent(part, {"message_id": receipt.message_id, "trace": trace})

    async def _record_sent(self, part: Part, data: Json) -> None:
        """Keep trying while the store fails: to give up would be to send the part again."""
        for failures in itertools.count():
            try:
                await self.host.store.settle(part, "sent", data)
                break
            except OpenClawError as error:
                self.warn(error)
                await trio.sleep(_backoff(failures))

    async def _expire(self, part: Part, oldest: float) -> None:
        """One notice stands for all that expire before it goes out, and it gets none itself."""
        unsent = [
            p for p, _ in await self.host.store.parts("unsent") if p.chat.key == part.chat.key
        ]
        if not any(other.id.startswith("expired-") for other in unsent):
            await self.host.send(
                part.chat, Reply(text=EXPIRED, is_error=True), key=f"expired-{part.id}"
            )
        count = await self.host.store.expire_parts(part.chat, oldest)
        log.warning(
            "%d messages to %s %s expired. See: openclaw outbox",
            count,
            part.chat.channel,
            part.chat.id,
        )

    # Events

    async def _await_lulls(self, commit: trio.Event) -> None:
        while True:
            await commit.wait()
            await self.committed.lull()
            commit = self.committed.event
            self._calm.fire()

    async def _persist_alone(self, impl: Implementation) -> None:
        async with self._persisting[_cursor_name(impl)]:
            await self._persist(impl)

    async def _persist(self, impl: Implementation) -> None:
        store, name = self.host.store, _cursor_name(impl)
        cursors = _cursors_in(store)
        if name in self._cursors and not await self._events_after(self._cursors[name]):
            return
        self._cursors[name] = await store.get(cursors, name) or 0
        while events := await self._events_after(self._cursors[name]):
            await self.host._hooks.invoke("persist", impl, {"events": events})
            self._cursors[name] = await store.update(cursors, name, partial(_later, events[-1].seq))
            if len(events) < PERSIST_BATCH:
                return  # chasing a busy store would cost a commit for every event

    async def _events_after(self, seq: int) -> tuple[Event, ...]:
        """Plugins mostly keep in step, so one reading serves them all."""
        async with self._reading:
            if not (self._batch and self._batch_after == seq):
                self._batch = tuple(await self.host.store.events(after=seq, limit=PERSIST_BATCH))
                self._batch_after = seq
            return self._batch

    async def cursors(self) -> dict[str, int]:
        stored = await self.host.store.records(_cursors_in(self.host.store))
        impls = self.host._hooks.implementations("persist")
        return {impl.plugin: stored.get(_cursor_name(impl), 0) for impl in impls}

    async def flush(self) -> None:
        """For the last time. It keeps the locks, so that closing cuts no batch short."""

        async def persist(impl: Implementation) -> None:
            await self._persisting[_cursor_name(impl)].acquire()
            try:
                await self._persist(impl)
            except OpenClawError as error:
                log.warning("%s", error)

        async with self._reading:
            self._batch = ()  # more may have been committed since it was read
        async with trio.open_nursery() as nursery:
            for impl in self.host._hooks.implementations("persist"):
                nursery.start_soon(persist, impl)


def _backoff(failures: int) -> float:
    return min(2.0 ** min(failures, 20), LONGEST_BACKOFF)


def _cursors_in(store: Store) -> str:
    """Each state folder has its own, since `persist` may write there."""
    return f"core.cursors.{store.site}" if store.site else "core.cursors"


def _cursor_name(impl: Implementation) -> str:
    return f"{impl.plugin}.{impl.function.__name__}"


def _later(seq: int, cursor: Any) -> int:
    return max(seq, int(cursor or 0))
