"""Loads and starts a host's plugins, sets aside those that fail, and stops the rest in order."""

import logging
import math
import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import pluggy
import trio

from openclaw import loading
from openclaw.discovery import is_needed
from openclaw.dispatch import Implementation, remedy
from openclaw.errors import ConfigError, OpenClawError, describe, sole
from openclaw.manifest import GUARD_HOOKS, Found
from openclaw.services import Service
from openclaw.threads import call_anywhere

if TYPE_CHECKING:
    from openclaw.host import Host

log = logging.getLogger("openclaw")
STOP_SECONDS = 10
ONCE = {"once": True}
"""Marks what each host says as it opens, since one command may open several."""
S = TypeVar("S", bound=Service)
T = TypeVar("T")


class Plugins:
    def __init__(self, host: "Host", extra: Mapping[str, object]) -> None:
        self._host, self._extra = host, extra
        given = [Found(name, "given", None) for name in extra]
        own = (replace(f, manifest=dict(f.manifest)) for f in host.config.plugins)
        found = [*given, *(one for one in own if one.id not in extra)]
        self.found = {one.id: one for one in found if one.enabled}
        self.failed: dict[str, str] = {}
        self._blameless: set[str] = set()
        """Those whose reason has its own remedy: a setting to correct, or a store to restore."""
        self.services: dict[str, list[Service]] = {name: [] for name in self.found}
        self._by_kind: dict[type[Service], list[Any]] = {}
        self._stops: list[tuple[trio.Event, trio.CancelScope, trio.Event]] = []

    async def load(self) -> None:
        config = self._host.config
        for problem in config.check():
            if problem.level == "error" and problem.plugin is None:
                raise ConfigError(f"{problem.message} Correct it in {config.path}.")
            if problem.level == "error" and problem.plugin in self.found:
                if not (found := self.found[problem.plugin]).error:
                    found.error = f"{problem.message} Correct it in {config.path}"
                    self._blameless.add(found.id)
            elif problem.level == "warning":
                log.warning("%s", problem.message, extra=ONCE)
        for agent in config.agents:
            config.workspace(agent)  # an unset variable in it is an error now, not in each turn
        # pluggy calls the last one registered first.
        for found in reversed(self.found.values()):
            if is_needed(found, config) or (found.error and found.guard):
                await self.register(found)

    async def register(self, found: Found) -> None:
        given = self._extra.get(found.id)
        if holders := [given] if given else await self.attempt(found, loading.load):
            try:
                loading.register(self._host._hooks.manager, found, holders, self._host)
            except (Exception, SystemExit) as error:
                self.set_aside(found.id, _explain(error, found))

    async def attempt(self, found: Found, work: Callable[[Found], T]) -> T | None:
        """Run what imports a plugin, under the deadline. None if that fails."""
        try:
            if found.error:
                raise OpenClawError(found.error)
            if found.origin == "bundled":  # they do not hang, and each thread would cost time
                await trio.lowlevel.checkpoint()
                return work(found)
            with trio.move_on_after(self._patience):
                return cast(T, await call_anywhere(work, {"found": found}))
            raise OpenClawError(f"importing it took more than {self._patience:g} s")
        except Exception as error:
            self.set_aside(found.id, _explain(error, found))
            return None

    async def start(self, nursery: trio.Nursery) -> None:
        def turn_to_start(impl: Implementation) -> bool:
            return not self._is_store(impl.plugin)

        for impl in sorted(self._host._hooks.implementations("lifespan"), key=turn_to_start):
            if impl.plugin not in self.failed:
                await nursery.start(self._live, impl)

    def _is_store(self, plugin: str) -> bool:
        return "Store" in self.found[plugin].manifest.get("services", ())

    async def _live(self, impl: Implementation, task_status: trio.TaskStatus[None]) -> None:
        plugin, started = impl.plugin, False
        stop, ended = trio.Event(), trio.Event()
        scope = trio.move_on_after(self._patience)
        arguments = {"host": self._host} if "host" in impl.takes else {}
        try:
            with scope:
                async with asynccontextmanager(impl.function)(**arguments) as offered:
                    offered = [offered] if isinstance(offered, Service) else list(offered or ())
                    if not all(isinstance(service, Service) for service in offered):
                        raise OpenClawError("lifespan may yield only services, or nothing")
                    # A cancelled `start` waits for this task, and `stop` would never come.
                    await trio.lowlevel.checkpoint_if_cancelled()
                    self.services[plugin] += offered
                    self._by_kind.clear()
                    # Shielded, so that even after Ctrl-C it cleans up in its turn.
                    scope.deadline, scope.shield, started = math.inf, True, True
                    self._stops.append((stop, scope, ended))
                    task_status.started()
                    await stop.wait()
            if not started:
                raise OpenClawError(f"starting it took more than {self._patience:g} s")
        except (Exception, SystemExit) as error:
            if stop.is_set():
                log.warning('Plugin "%s" did not stop cleanly: %s', plugin, describe(error))
            else:
                found = self.found[plugin]
                if isinstance(sole(error), OpenClawError) and _own_frames(error, found):
                    self._blameless.add(plugin)
                self.set_aside(plugin, _explain(error, found))
            if not started:
                task_status.started()
            elif not stop.is_set():
                self.require_guards()
        finally:
            ended.set()

    def offering(self, kind: type[S]) -> list[tuple[str, S]]:
        """Each service of that kind with its plugin, strongest first."""
        if kind not in self._by_kind:
            offers = ((plugin, one) for plugin, own in self.services.items() for one in own)
            self._by_kind[kind] = [offer for offer in offers if isinstance(offer[1], kind)]
        return self._by_kind[kind]

    async def stop(self) -> None:
        for stop, scope, ended in reversed(self._stops):
            stop.set()
            scope.relative_deadline = STOP_SECONDS
            await ended.wait()

    def set_aside(self, plugin: str, reason: str) -> None:
        hooks = self._host._hooks
        if any(i.plugin == plugin for hook in GUARD_HOOKS for i in hooks.implementations(hook)):
            self.found[plugin].manifest["guard"] = True
        self.failed[plugin] = self._host.config.redact(reason).rstrip(".")
        self.services[plugin] = []
        self._by_kind.clear()
        loading.unregister(hooks.manager, plugin)
        if self._store_behind(plugin, reason):
            return  # the store's failure has been told, and most plugins would only repeat it
        if not (self.found[plugin].guard and self._host.serving is not None):
            log.warning('Plugin "%s" is set aside: %s', plugin, self.complaint(plugin), extra=ONCE)

    def _store_behind(self, plugin: str, reason: str) -> str | None:
        """The store whose failure this one only repeats."""
        stores = filter(self._is_store, self.failed.keys() - {plugin})
        return next((store for store in stores if self.failed[store] in reason), None)

    def complaint(self, plugin: str, consequence: str = "") -> str:
        """Why it was set aside, and the remedy."""
        reason = self.failed[plugin]
        advice = "" if plugin in self._blameless else remedy(plugin, reason)
        return " ".join(filter(None, [reason + "." * (reason[-1:] != "?"), consequence, advice]))

    def require_guards(self) -> None:
        for plugin in self.failed:
            if self.found[plugin].guard and self._host.serving is not None:
                if store := self._store_behind(plugin, self.failed[plugin]):
                    raise OpenClawError(f"Nothing can run without the store. {self.failed[store]}.")
                raise OpenClawError(
                    f'Nothing can run, because the guard "{plugin}" is broken: '
                    + self.complaint(plugin)
                )

    @property
    def _patience(self) -> float:
        return float(self._host.config.settings("core")["loadTimeoutSeconds"])


def _own_frames(error: BaseException, found: Found) -> list[traceback.FrameSummary]:
    frames = traceback.extract_tb(error.__traceback__)
    return [f for f in frames if found.location and Path(f.filename).is_relative_to(found.location)]


def _explain(error: BaseException, found: Found) -> str:
    """The error, and the last line of the plugin's own that led to it."""
    if isinstance(error, pluggy.PluginValidationError):
        return " ".join(str(error).split())
    own = _own_frames(error, found)
    located = own and not isinstance(error, OpenClawError)
    place = f" ({own[-1].filename}:{own[-1].lineno})" if located else ""
    lacking = isinstance(error, ModuleNotFoundError)
    return describe(error) + place + f"; install what provides it into {sys.prefix}" * lacking
