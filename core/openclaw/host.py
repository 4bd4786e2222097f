"""The host: what a plugin is handed, and what a program opens to run an agent."""

import contextvars
import logging
import time
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Collection,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, Literal, Self, TypeVar, cast

import trio

from openclaw import history, secrecy
from openclaw.config import Config
from openclaw.discovery import is_needed
from openclaw.dispatch import Dispatcher
from openclaw.errors import ConfigError, OpenClawError, describe, sole
from openclaw.lifecycle import STOP_SECONDS, Plugins
from openclaw.modelcall import call_with_fallback
from openclaw.services import Delegation, Renderer, Service, Store
from openclaw.turn import TurnRun, admit, filtered, new_id
from openclaw.values import (
    Admission,
    Approval,
    Chat,
    Entry,
    Message,
    Model,
    ModelRequest,
    ModelResponse,
    Outcome,
    Part,
    Progress,
    Reply,
    Tool,
    ToolCall,
    ToolResult,
    Turn,
)
from openclaw.workers import Workers

log = logging.getLogger("openclaw")
RENDER_SECONDS = 60
CLOCK_SECONDS = 30
"""How soon a jump of the wall clock is noticed."""
S = TypeVar("S", bound=Service)
Serving = Literal["all"] | Collection[str] | None


def _lineup(config: Config) -> set[str]:
    """The plugins that a host would run."""
    wanted = {found.id for found in config.plugins if found.enabled and is_needed(found, config)}
    return wanted - {problem.plugin for problem in config.check() if problem.level == "error"}


class Host:
    """One set of running plugins. Get one from `Host.open`, or by taking a `host` argument."""

    _tasks: trio.Nursery

    def __init__(
        self,
        config: Config,
        serve: Serving,
        plugins: Mapping[str, object],
        now: Callable[[], float],
    ) -> None:
        self.config = config
        """Replaced by `reload`: read it when you need it."""
        self.serving = serve
        self.now = now
        """The time in seconds since the epoch. Use it rather than `time.time`: tests move it."""
        self._hooks = Dispatcher(self)
        self._plugins = Plugins(self, plugins)
        self._opened_with = config
        self._workers = Workers(self)
        self._started = trio.Event()
        self._signed_tools: dict[tuple[str, str], tuple[Tool, Tool]] = {}
        self._watchers: list[Callable[[Progress], None]] = []

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        config: Config | None = None,
        *,
        serve: Serving = (),
        plugins: Mapping[str, object] | None = None,
        drain_seconds: float = 30,
        now: Callable[[], float] = time.time,
    ) -> AsyncIterator[Self]:
        """Start the plugins; on leaving, let running turns and sends end, then stop them.

        `serve="all"` is a gateway. With some channels' names, or none, it runs the messages that
        it receives itself and delivers to those channels. `serve=None` runs nothing: it is for
        using services. `plugins` adds modules, objects or classes by id.
        """
        host = cls(config or Config(), serve, plugins or {}, now)
        await host._plugins.load()
        host._plugins.require_guards()
        try:
            async with trio.open_nursery() as lifespans:
                try:
                    async with trio.open_nursery() as host._tasks:
                        await host._plugins.start(lifespans)
                        host._plugins.require_guards()
                        if serve is not None:
                            await host.store.join(None if serve == "all" else serve)
                        host._workers.start()
                        host._started.set()
                        yield host
                        with trio.move_on_after(0 if serve is None else drain_seconds):
                            await host._workers.drain()
                        with trio.move_on_after(STOP_SECONDS if host.services(Store) else 0):
                            await host._workers.flush()
                        host._tasks.cancel_scope.cancel()
                finally:
                    with trio.CancelScope(shield=True):
                        await host._plugins.stop()
        except BaseExceptionGroup as group:
            error = sole(group)
            raise error from error.__cause__

    # Plugins and services

    def services(self, kind: type[S] | Callable[..., S]) -> list[S]:
        """Every service of that kind, strongest plugin first."""
        wanted = cast(type[S], kind)
        chosen = self.config.get(("plugins", "slots", wanted.slot)) if wanted.slot else None
        return [one for plugin, one in self._plugins.offering(wanted) if chosen in (None, plugin)]

    def service(self, kind: type[S] | Callable[..., S]) -> S:
        """The one that `plugins.slots` names, or else the strongest plugin's."""
        if found := self.services(kind):
            return found[0]
        name, slot = kind.__name__, cast(type[S], kind).slot
        for plugin, reason in self._plugins.failed.items():
            if name in self._plugins.found[plugin].manifest.get("services", ()):
                raise OpenClawError(f'The {name} of plugin "{plugin}" is not available: {reason}.')
        if slot and (chosen := self.config.get(("plugins", "slots", slot))):
            raise OpenClawError(
                f'No plugin "{chosen}" offers a {name}. Correct plugins.slots.{slot}.'
            )
        remedy = "See: openclaw plugins list"
        for other in reversed(self.config.plugins):
            if not other.enabled and name in other.manifest.get("services", ()):
                remedy = f"Run: openclaw plugins enable {other.id}"
        raise OpenClawError(f"No enabled plugin offers a {name}. {remedy}")

    @property
    def store(self) -> Store:
        return self.service(Store)

    @property
    def plugin_errors(self) -> dict[str, str]:
        """The plugins that were set aside, and why."""
        return dict(self._plugins.failed)

    def implementations(self, hook: str) -> list[tuple[str, bool]]:
        """In call order: each plugin's id, and whether it is a wrapper."""
        return [(i.plugin, i.wraps) for i in self._hooks.implementations(hook)]

    async def started(self) -> None:
        """Wait until every plugin has offered its services. Await it in a task, not in setup."""
        await self._started.wait()

    def spawn(self, function: Callable[..., Awaitable[object]], *arguments: Any) -> None:
        """Run a task until it ends or the host closes. If it raises, that is only logged."""

        async def task() -> None:
            try:
                await function(*arguments)
            except (Exception, SystemExit) as error:
                cause = self.config.redact(describe(error))
                log.error(
                    "A background task failed: %s", cause, exc_info=log.isEnabledFor(logging.DEBUG)
                )

        contextvars.Context().run(self._tasks.start_soon, task)  # outside the caller's trace

    def reload(self) -> bool:
        """Read the config again. A broken one raises `ConfigError`, and the old one stays.

        Which plugins run is settled when a host opens: True means that a new one would differ.
        """
        fresh = self.config.reread()
        known = {problem.message for problem in self.config.check()}
        for problem in sorted(fresh.check()):  # errors come first
            if problem.level == "error" and problem.plugin not in self._plugins.failed:
                raise ConfigError(f"{problem.message} Correct it in {fresh.path}.")
            if problem.level == "warning" and problem.message not in known:
                log.warning("%s", problem.message)
        for agent in fresh.agents:
            fresh.workspace(agent)  # with an unset variable in it, no turn could even fail
        self.config = fresh
        return _lineup(fresh) != _lineup(self._opened_with)

    # Messages and turns

    async def receive(self, message: Message) -> Admission:
        """Take a message in. Acknowledge it to its platform only after this has returned."""
        admission = await admit(self, message)
        (self._workers.jobs if admission.turn_ids else self._workers.parts).fire()
        return admission

    async def outcome(self, turn_id: str) -> Outcome:
        """Wait for a turn to end, whichever process runs it."""
        return await self._workers.outcome(turn_id)

    @contextmanager
    def watch(self, listener: Callable[[Progress], None]) -> Iterator[None]:
        """Hear of this host's running turns. The listener must not block."""
        self._watchers.append(listener)
        try:
            yield
        finally:
            self._watchers.remove(listener)

    async def stop(
        self, session_key: str, *, before: str | None = None, only: str | None = None
    ) -> Sequence[str]:
        """Abort a session's turns: all, those `before` one turn, or `only` one. Gives their ids.

        What the session, or that one turn, has delegated is stopped too.
        """
        stopped = await self.store.stop(session_key, before=before, only=only)
        await self._workers.heed_stops()
        for delegation in self.services(Delegation):
            await delegation.stop(session_key, {only, *stopped} if only else None)
        self.wake()
        return stopped

    async def answer(self, approval_id: str, *, allowed: bool, by: str) -> Approval | None:
        """Answer an approval, for the owner. None if it is unknown, answered or expired."""
        approval = await self.store.answer(approval_id, allowed=allowed, by=by)
        self.wake()
        return approval

    async def send(
        self, chat: Chat, reply: Reply, *, turn: Turn | None = None, key: str | None = None
    ) -> Sequence[Part]:
        """Put a message in the outbox, once for each `key`.

        Give the `turn` for a model's words, so that they pass `format_reply`.
        """
        if turn:
            # A filter may quote the turn's message, whose id means nothing in another chat.
            kept = {} if chat.key == turn.message.chat.key else {"reply_to": reply.reply_to}
            reply = (await self._run(turn).format(reply)).model_copy(update=kept)
        parts = await self._render(reply, chat, key or new_id())
        await self.store.enqueue(parts)
        self._workers.parts.fire()
        return parts

    async def persisted(self) -> dict[str, int]:
        """For each plugin that has `persist`, the `seq` of the last event that it has taken."""
        return await self._workers.cursors()

    def wake(self) -> None:
        """Look at the store and the clock now, rather than within a second."""
        workers = self._workers
        for signal in (workers.jobs, workers.parts, workers.committed, workers.woken):
            signal.fire()

    async def sleep_until(self, when: float) -> None:
        """Wait for `now()`, which goes on while a laptop sleeps, as trio's clock does not."""
        await trio.lowlevel.checkpoint()
        while (left := when - self.now()) > 0:
            with trio.move_on_after(min(left, CLOCK_SECONDS)):
                await self._workers.woken.event.wait()

    # For hooks, tools and commands, while their turn runs

    async def call_tool(self, turn: Turn, call: ToolCall) -> ToolResult:
        """Validate, judge, journal and run a call, as a model's would be, with the turn's rights.

        The call's id must be unique in the turn, and the same if the turn is resumed.
        """
        run = self._run(turn)
        if not run.toolbox.filled:
            await run.prepare()
        return await run.toolbox.call(call, for_model=False)

    async def call_model(
        self, turn: Turn, request: ModelRequest, fallbacks: Sequence[Model] = ()
    ) -> ModelResponse:
        """A plugin's own call, through every wrapper and with retries. It is not streamed."""
        return await call_with_fallback(self, turn, lambda: request, [request.model, *fallbacks])

    async def format_reply(self, turn: Turn, reply: Reply) -> Reply:
        """Pass a model's words through every filter, before they go out some other way."""
        return await self._run(turn).format(reply)

    async def preview(self, turn: Turn, text: str) -> str:
        """What a stream may show of a model's words, even after their turn has ended."""
        if all("partial" in impl.takes for impl in self._hooks.implementations("format_reply")):
            with suppress(OpenClawError):
                return (await filtered(self, turn, Reply(text=text), partial=True)).text
        return ""

    async def append(self, turn: Turn, entries: Sequence[Entry]) -> Sequence[Entry]:
        """Commit entries, such as a summary, to the turn's session. Gives them as stored."""
        if turn.route.queue == "immediate":
            raise OpenClawError("A command that skips the queue cannot add to the history.")
        return await self._run(turn).append(entries)

    async def history(self, turn: Turn) -> tuple[Entry, ...]:
        """The turn's session as a model is shown it."""
        return history.paired(await self.store.history(turn.session.id))

    @contextmanager
    def waiting(self, turn: Turn) -> Iterator[None]:
        """Lend the turn's slot out while it waits for other turns. It goes on at once after."""
        in_slots = self._workers.in_slots
        lent = in_slots & {turn.id}
        in_slots -= lent
        self._workers.jobs.fire()
        try:
            yield
        finally:
            in_slots |= lent

    def _run(self, turn: Turn) -> TurnRun:
        if run := self._workers.running.get(turn.id):
            return run
        raise OpenClawError(f"Turn {turn.id} is not running here.")

    def _tell(self, progress: Progress) -> None:
        for listener in tuple(self._watchers):
            try:
                listener(progress)
            except Exception as error:
                log.warning("A listener failed: %s", describe(error))

    async def _render(self, reply: Reply, chat: Chat, key: str) -> list[Part]:
        if not (reply.text.strip() or reply.attachments):
            return []
        reply = secrecy.redacted(self.config, reply, "text")
        parts: Sequence[Part] = [Part(chat=chat, **dict(reply))]
        for renderer in self.services(Renderer)[:1]:
            try:
                with trio.fail_after(RENDER_SECONDS):
                    parts = await renderer.render(reply, chat)
            except Exception as error:
                log.warning("A reply goes out as it is; rendering failed: %s", describe(error))
        stamp = {"created_at": self.now()}
        return [
            part.model_copy(update=stamp | {"id": f"{key}-{n}"}) for n, part in enumerate(parts)
        ]
