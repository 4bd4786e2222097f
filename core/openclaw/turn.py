"""A message's way through the twelve hooks, top to bottom: `admit` it, then `TurnRun.run`.

`deliver` and `persist` follow from what is committed here; see workers.py.
"""

import logging
import math
import os
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import trio

from openclaw import history, secrecy
from openclaw.errors import LeaseLost, OpenClawError, QueueFull, StoreFull, describe, sole
from openclaw.modelcall import Preview, call_with_fallback
from openclaw.services import CallRecord, Command, Job, Lease
from openclaw.threads import call_anywhere
from openclaw.toolcall import Parked, Toolbox
from openclaw.tracing import TRACE
from openclaw.values import (
    Admission,
    Context,
    Deny,
    Drop,
    Entry,
    Json,
    Message,
    ModelRequest,
    ModelResponse,
    Outcome,
    Part,
    Progress,
    Reply,
    Section,
    Text,
    Turn,
)

if TYPE_CHECKING:
    from openclaw.host import Host

log = logging.getLogger("openclaw")
PREPARING = ContextVar("preparing", default=False)
T = TypeVar("T")
MAX_CRASHES = 8
SPACE_SECONDS = 1
DENIED_CHARS = 2000
HARMLESS_START = 3
"""How many characters of a secret a preview may end in."""
COMMAND_SECONDS = 120
"""For a chat's commands that skip the queue: /stop waits behind them."""
FAILED_FOR_OTHERS = "Sorry, I could not answer that. My owner can see why with: openclaw trace"


async def admit(host: "Host", message: Message) -> Admission:
    """Decide what becomes of a message, and store both in one transaction."""
    await host.config._learn_secrets()
    message = secrecy.message(host.config, message)
    trace: list[Json] = []
    token = TRACE.set(trace)
    try:
        message, admission, jobs, notice = await _decide(host, message)
    finally:
        TRACE.reset(token)
    parts = await _notice_parts(host, message, notice)
    if admission.status == "denied":  # anybody can send these, as many as they like
        kept = {"text": message.text[:DENIED_CHARS], "quoted": message.quoted[:DENIED_CHARS]}
        message = message.model_copy(update=kept)
    admission = await host.store.accept(message, admission, jobs, parts, trace)
    for job in jobs:
        if job.route.delay:
            host.spawn(host._workers.jobs.fire_after, job.route.delay)
        if job.route.queue == "interrupt":
            await host._workers.heed_stops()
    return admission


async def _decide(host: "Host", message: Message) -> tuple[Message, Admission, list[Job], str]:
    hooks = host._hooks
    ingested = await hooks.call("ingest", message=message)
    if isinstance(ingested, Drop):
        return message, Admission(status="dropped", reason=ingested.reason), [], ""
    message = ingested

    if await hooks.call("dedupe", message=message):
        return message, Admission(status="duplicate", reason="it was seen before"), [], ""

    verdicts = [verdict for _, verdict in await hooks.call("authorize", message=message)]
    verdict = verdicts[-1] if verdicts else Deny(reason="no plugin allowed this sender")
    if isinstance(verdict, Deny):
        return message, Admission(status="denied", reason=verdict.reason), [], verdict.reply
    role = "owner" if all(allow.role == "owner" for allow in verdicts) else "guest"
    was_owner = message.automatic and message.sender.role == "owner"
    if was_owner and role != "owner" and (message.options.session or message.options.deliver_to):
        # They chose that session or chat with rights that they have lost.
        reason = f"sender {message.sender.id} is no longer the owner"
        return message, Admission(status="denied", reason=reason), [], ""
    sender = message.sender.model_copy(update={"role": role})
    message = message.model_copy(update={"sender": sender})

    try:
        if not (routes := await hooks.call("route", message=message, sender=sender)):
            raise OpenClawError("No plugin routed the message. Run: openclaw plugins doctor")
    except QueueFull as error:
        return message, Admission(status="denied", reason=str(error)), [], error.public
    except OpenClawError as error:
        cause = host.config.redact(str(error))
        notice = _notice(message, cause, error)
        return message, Admission(status="failed", reason=cause), [], notice
    jobs = []
    for route in routes:
        # A route may change what was said, but not who said it or where.
        fixed = {"id": message.id, "chat": message.chat, "sender": sender}
        own = route.message.model_copy(update=fixed) if route.message else message
        queue = "followup" if route.queue == "immediate" and not route.command else route.queue
        route = route.model_copy(update={"message": None, "queue": queue})
        jobs.append(Job(id=new_id(), message=own, route=route))
    return message, Admission(status="accepted", turn_ids=tuple(job.id for job in jobs)), jobs, ""


class TurnRun:
    """One claim on a job. It goes on from whatever earlier claims committed."""

    def __init__(self, host: "Host", lease: Lease) -> None:
        self.host, self.lease = host, lease
        self.turn = self._turn_for(lease.job, resumed=lease.begun)
        self.stopping = trio.CancelScope(deadline=-math.inf if lease.stopped else math.inf)
        self.joined: list[str] = []
        self.entries: list[Entry] = []
        self.sections: tuple[Section, ...] = ()
        self.toolbox = Toolbox(self)

    async def run(self) -> Outcome | None:
        """None when the turn was parked."""
        trace: list[Json] = []
        TRACE.set(trace)
        self.report("started")
        seconds, remedy = self._time_limit()
        outcome = self._outcome("aborted", Reply(), "aborted")
        last, parts = list[Entry](), list[Part]()
        try:
            with self.stopping, trio.move_on_after(seconds or math.inf) as deadline:
                answered = await self._answer(last)
                parts = await _parts(self.host, self.turn.message, answered.reply)
                outcome = answered
            if deadline.cancelled_caught:
                raise OpenClawError(
                    f"The turn was stopped at its deadline of {seconds:g} s. {remedy}"
                )
        except (Exception, Parked, BaseExceptionGroup) as raised:
            error = sole(raised)
            if isinstance(error, Parked):
                await self.host.store.park(self.lease, error.record, trace)
                self.report("parked", approval=error.record.approval)
                return None
            if isinstance(error, LeaseLost | StoreFull) or not isinstance(error, Exception):
                raise
            cause = self.host.config.redact(describe(error))
            log.info(
                "Turn %s failed: %s",
                self.turn.id,
                cause,
                exc_info=not isinstance(error, OpenClawError),
            )
            trace.append({"hook": "turn", "plugin": "core", "ms": 0, "said": f"failed: {cause}"})
            reply = Reply(text=_notice(self.turn.message, cause, error), is_error=True)
            outcome = self._outcome("failed", reply, "error")
            parts = await _notice_parts(self.host, self.turn.message, reply.text)
        outcome = await self._commit(self.host.store.finish, outcome, last, parts, trace)
        self.report("finished", outcome=outcome)
        return outcome

    def _time_limit(self) -> tuple[float, str]:
        """Seconds, with 0 for no limit, and what to do about passing them."""
        message = self.turn.message
        if self.turn.route.queue == "immediate" and not message.vouched:
            return COMMAND_SECONDS, "A slow command must be declared with immediate=False."
        if (seconds := message.options.timeout) is None:
            seconds = self.host.config.for_agent(self.turn.agent, "timeoutSeconds")
        return (
            seconds,
            "Ask for less at once, or raise --timeout or agents.defaults.timeoutSeconds.",
        )

    async def _answer(self, last: list[Entry]) -> Outcome:
        """The final entry goes into `last`, to be committed together with the reply."""
        await trio.lowlevel.checkpoint()
        await self.host.config._learn_secrets()
        if self.lease.crashes >= MAX_CRASHES:
            raise OpenClawError(
                f"I gave this message up after {MAX_CRASHES} crashes. "
                "See the log, then send it again."
            )
        if self.turn.route.command:
            return self._outcome("answered", await self.format(await self._run_command()))

        self.entries = list(await self.host.store.history(self.lease.session.id))
        own = await self.prepare()
        if not self.lease.begun:
            await self.append([own])
            await self._take_in("steer", "collect")
        while True:
            if calls := history.unanswered(self.entries, self.turn.id):
                for call in calls:
                    await self.toolbox.call(call, for_model=True)
                await self._take_in("steer")
            response = await self._ask_model()
            content = history.with_unique_ids(response.content, self.entries, self.toolbox.journal)
            entry = Entry(
                role="assistant", content=content, model=response.model, usage=response.usage
            )
            if not response.calls:
                break
            await self.append([entry])
        last.append(self._stamped(entry))
        outcome = self._outcome(
            "answered", await self.format(Reply(text=response.text)), response.stop_reason
        )
        return outcome.model_copy(update={"model": response.model})

    async def _run_command(self) -> Reply:
        name = self.turn.route.command
        command = next((c for c in self.host.services(Command) if c.name == name), None)
        if command is None:
            raise OpenClawError(f'No plugin offers the command "{name}" now. Send /help.')
        if command.owner_only and self.turn.sender.role != "owner":
            return Reply(text=f"Only the owner can use /{name}.")
        reply = await call_anywhere(partial(command.run, self.turn), {})
        return Reply(text=reply) if isinstance(reply, str) else reply

    async def prepare(self) -> Entry:
        """Collect the prompt and the tools. Returns the message as an entry."""
        if PREPARING.get():
            raise OpenClawError("build_context cannot call a tool. Call it from call_model.")
        token = PREPARING.set(True)
        try:
            entry, contexts = await self._enrich(self.turn)
        finally:
            PREPARING.reset(token)
        sections = [
            s.model_copy(update={"plugin": plugin}) for plugin, c in contexts for s in c.sections
        ]
        if asked := self.turn.message.options.instructions:
            sections.append(Section(name="instructions", text=asked, order=900, plugin="core"))
        sections = [secrecy.redacted(self.host.config, s, "text", "brief") for s in sections]
        self.sections = tuple(sorted(sections, key=lambda section: section.order))
        self.turn = self.turn.model_copy(update={"tools": self.toolbox.fill(contexts)})
        return entry

    async def _enrich(self, turn: Turn) -> tuple[Entry, list[tuple[str, Context]]]:
        contexts = await self.host._hooks.call("build_context", turn=turn)
        content = [Text(text=turn.message.text)] if turn.message.text else []
        content += [block for _, context in contexts for block in context.content]
        notes = tuple(note for _, context in contexts for note in context.notes)
        whose: Json = {"sender": turn.sender, "untrusted": turn.message.untrusted}
        return Entry(role="user", content=tuple(content), notes=notes, **whose), contexts

    async def _take_in(self, *modes: str) -> None:
        """Let the sender's waiting messages join this turn."""
        for job in await self.host.store.waiting(self.lease):
            if job.route.queue not in modes or job.message.options != self.turn.message.options:
                return
            entry, _ = await self._enrich(self._turn_for(job, resumed=False))
            if await self.append([entry], joined=[job.id]):
                self.joined.append(job.id)

    async def _ask_model(self) -> ModelResponse:
        if not (models := await self.host._hooks.call("select_model", turn=self.turn)):
            raise OpenClawError("No plugin chose a model. Run: openclaw plugins doctor")
        preview = Preview(self)

        def request() -> ModelRequest:  # made anew for each attempt: one may have added a summary
            shown = history.paired(self.entries)
            return ModelRequest(
                model=models[0], sections=self.sections, history=shown, tools=self.turn.tools
            )

        response = await call_with_fallback(self.host, self.turn, request, models, preview)
        if response.calls:
            await preview.show()
        return response

    async def format(self, reply: Reply, *, partial: bool = False) -> Reply:
        return await filtered(self.host, self.turn, reply, partial=partial)

    async def append(
        self, entries: Sequence[Entry], call: CallRecord | None = None, joined: Sequence[str] = ()
    ) -> Sequence[Entry]:
        stamped = [self._stamped(entry) for entry in entries]
        stored = await self._commit(self.host.store.append, stamped, call, joined)
        self.entries += stored
        if any(entry.role == "summary" for entry in entries):
            self.entries = list(await self.host.store.history(self.lease.session.id))
        self.host._workers.committed.fire()
        return stored

    async def _commit(self, write: Callable[..., Awaitable[T]], *values: Any) -> T:
        """On a full disk it waits, since an answer or a tool's result is only in memory."""
        while True:
            try:
                return await write(self.lease, *values)
            except StoreFull as error:
                self.host._workers.held_up(self.turn.id, error)
            await trio.sleep(SPACE_SECONDS)

    def report(self, kind: Any, **facts: Any) -> None:
        if self.host._watchers:
            self.host._tell(Progress(kind=kind, turn=self.turn, **facts))

    def _stamped(self, entry: Entry) -> Entry:
        entry = secrecy.entry(self.host.config, entry)
        return entry.model_copy(update={"at": self.host.now(), "turn_id": self.turn.id})

    def _turn_for(self, job: Job, *, resumed: bool) -> Turn:
        return Turn(
            id=self.lease.job.id,
            message=job.message,
            route=job.route,
            session=self.lease.session,
            workspace=self.host.config.workspace(job.route.agent),
            resumed=resumed,
        )

    def _outcome(self, status: Any, reply: Reply, stop_reason: str = "stop") -> Outcome:
        session = self.lease.session
        return Outcome(
            status=status,
            reply=reply,
            stop_reason=stop_reason,
            session_key=session.key,
            session_id=session.id,
        )


async def filtered(host: "Host", turn: Turn, reply: Reply, *, partial: bool) -> Reply:
    if partial:  # before a filter can add anything after half a secret
        text = host.config._secrets.settled(reply.text, HARMLESS_START + 1)
        reply = reply.model_copy(update={"text": text})
    try:
        made: Reply = await host._hooks.call(
            "format_reply", turn=turn, reply=reply, partial=partial
        )
    except OpenClawError as error:
        raise OpenClawError(f"The reply was withheld. {error}") from error
    return secrecy.redacted(host.config, made, "text")


def new_id() -> str:
    return os.urandom(12).hex()


def _notice(message: Message, cause: str, error: Exception) -> str:
    """The cause may name files and settings, which are for the owner's eyes."""
    return cause if message.is_private else getattr(error, "public", "") or FAILED_FOR_OTHERS


async def _parts(host: "Host", message: Message, reply: Reply) -> list[Part]:
    if not message.options.deliver:
        return []
    return await host._render(reply, message.options.deliver_to or message.chat, new_id())


async def _notice_parts(host: "Host", message: Message, notice: str) -> list[Part]:
    if not message.options.deliver_failure:
        return []
    if notice and (message.options.deliver_to or message.chat).key != message.chat.key:
        notice = FAILED_FOR_OTHERS
    return await _parts(host, message, Reply(text=notice, is_error=True))
