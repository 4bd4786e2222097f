"""pluggy registers, validates and orders the implementations; this awaits them."""

import dis
import inspect
import logging
import math
import operator
import re
import shlex
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import TYPE_CHECKING, Any

import pluggy
import trio

from openclaw import tracing
from openclaw.errors import LeaseLost, OpenClawError, StoreFull, describe, sole
from openclaw.hookspecs import SPECS, Hooks
from openclaw.manifest import GUARD_HOOKS
from openclaw.results import checked
from openclaw.threads import in_thread
from openclaw.values import Context, Deny, Drop, Json, Receipt, ToolFilter, Value

if TYPE_CHECKING:
    from openclaw.host import Host

log = logging.getLogger("openclaw")
QUICK_SECONDS = 0.005
"""A slower implementation is always traced."""
_DISK_FULL = re.compile(r"No space left on device|[Dd]is[ck] quota exceeded|disk is full")


class HookFailure(OpenClawError):
    """An implementation crashed, hung, or returned the wrong kind of thing."""

    def __init__(self, plugin: str, hook: str, what: str) -> None:
        super().__init__(f'Plugin "{plugin}" failed in {hook} ({what}). {remedy(plugin, what)}')


def remedy(plugin: str, cause: str) -> str:
    """A full disk is no plugin's fault. It is known by its words, whichever library met it."""
    if _DISK_FULL.search(cause):
        return "Free some disk space."
    return f"Mend it, or run: openclaw plugins disable {shlex.quote(plugin)}"


class Implementation:
    """What pluggy knows of one, in the form that every call needs."""

    def __init__(self, impl: pluggy.HookImpl) -> None:
        self.plugin = impl.plugin_name.rpartition("/")[0]  # its objects are `<id>/<n>`
        self.function: Callable[..., Any] = impl.function
        self.takes = {*impl.argnames, *impl.kwargnames}
        self.wraps = "call_next" in self.takes
        self.is_async = inspect.iscoroutinefunction(impl.function)
        self.may_wait = not self.is_async or _has_an_await(impl.function)
        self.may_pass_untraced = False
        """Whether it is left out of the trace when it adds nothing and is quick."""


def _has_an_await(function: Callable[..., Any]) -> bool:
    """A proxy or a compiled function shows code that is not what runs, so any of those may."""
    plain = function.__func__ if type(function) is MethodType else function
    if type(plain) is not FunctionType or not plain.__code__.co_flags & inspect.CO_COROUTINE:
        return True
    return dis.opmap["YIELD_VALUE"] in plain.__code__.co_code[::2]


class _Rest:
    """The implementations after a wrapper. `call` is its `call_next`."""

    UNCALLED, CUT_SHORT = object(), object()
    scope: trio.CancelScope

    def __init__(self, run: Callable[[Json], Awaitable[Any]], arguments: Json) -> None:
        self._run, self._arguments = run, arguments
        self.seconds = 0.0
        self.ending: Any = self.UNCALLED
        """The result or the error of the last call."""

    def gave(self, result: object) -> bool:
        ending = self.ending
        if isinstance(ending, tuple) and isinstance(result, list | tuple):
            return len(result) == len(ending) and all(map(operator.is_, result, ending))
        return result is ending and isinstance(result, Value)

    async def call(self, **changed: Any) -> Any:
        if unknown := changed.keys() - (self._arguments.keys() - {"call"}):
            raise TypeError(f"call_next cannot change {', '.join(sorted(unknown))}")
        left, since = self.scope.relative_deadline, time.perf_counter()
        self.scope.deadline, self.ending = math.inf, self.CUT_SHORT
        try:
            self.ending = result = await self._run(self._arguments | changed)
            return result
        except OpenClawError as error:
            self.ending = error
            raise
        finally:
            self.scope.deadline = trio.current_time() + left
            self.seconds += time.perf_counter() - since


class _Manager(pluggy.PluginManager):
    def __init__(self) -> None:
        super().__init__("openclaw")
        self.lineups: dict[str, Sequence[Implementation]] = {}

    def register(self, plugin: object, name: str | None = None) -> str | None:
        self.lineups.clear()
        return super().register(plugin, name)

    def unregister(self, plugin: object | None = None, name: str | None = None) -> Any:
        self.lineups.clear()
        return super().unregister(plugin, name)

    def parse_hookimpl_opts(self, plugin: object, name: str) -> pluggy.HookimplOpts | None:
        """Inspecting every name of every plugin would be a good part of start-up."""
        member = getattr(plugin, "__dict__", {}).get(name)
        if name.startswith("__") or isinstance(member, type | ModuleType):
            return None
        return super().parse_hookimpl_opts(plugin, name)


class Dispatcher:
    def __init__(self, host: "Host") -> None:
        self.manager = _Manager()
        self.manager.add_hookspecs(Hooks)
        self._host = host

    def implementations(self, hook: str) -> Sequence[Implementation]:
        """In call order: wrappers first, outermost first."""
        lineups = self.manager.lineups
        if hook not in lineups:
            found = map(Implementation, reversed(getattr(self.manager.hook, hook).get_hookimpls()))
            lineups[hook] = sorted(found, key=lambda impl: not impl.wraps)
            if hook in SPECS and SPECS[hook].rule in ("first", "collect"):
                # Dozens of ours pass by each turn. An author wants to see that theirs ran.
                for impl in lineups[hook]:
                    impl.may_pass_untraced = (
                        self._host._plugins.found[impl.plugin].origin == "bundled"
                    )
        return lineups[hook]

    async def call(self, hook: str, *, deadline: float | None = None, **arguments: Any) -> Any:
        """Combine the implementations by the hook's rule.

        `collect` and `strictest` give (plugin, result) pairs; the others give one result.
        """
        spec, impls = SPECS[hook], self.implementations(hook)
        if spec.rule == "first":
            return await self._first(hook, impls, arguments, deadline)
        chained = "message" if "message" in arguments else "reply"
        results = []
        for impl in impls:
            try:
                result = await self.invoke(hook, impl, arguments)
            except OpenClawError as error:
                if spec.on_failure == "raise" or isinstance(error, LeaseLost | StoreFull):
                    raise
                result = self._stand_in(hook, impl.plugin, error)
            if result is None or result is False:
                continue
            if spec.rule == "any" or isinstance(result, Drop):
                return result
            if spec.rule == "chain":
                arguments[chained] = result
            results.append((impl.plugin, result))
            if isinstance(result, Deny):
                break
        return {"chain": arguments.get(chained), "any": False}.get(spec.rule, results)

    def _stand_in(self, hook: str, plugin: str, error: OpenClawError) -> Deny | Context | None:
        """What counts as the answer of an implementation that failed."""
        cause = self._host.config.redact(str(error))
        if isinstance(error, HookFailure):
            log.warning("%s", cause)
        else:
            self._host._workers.warn(error, f"{plugin}: ")
        if SPECS[hook].on_failure == "deny":
            return Deny(reason=cause)
        if hook == "build_context" and self._is_guard(plugin):  # it may have meant to withhold some
            return Context(filters=(ToolFilter(reason=cause, deny=("*",)),))
        return None

    def _is_guard(self, plugin: str) -> bool:
        guards = {impl.plugin for hook in GUARD_HOOKS for impl in self.implementations(hook)}
        return plugin in guards or self._host._plugins.found[plugin].guard

    async def _first(
        self, hook: str, impls: Sequence[Implementation], arguments: Json, deadline: float | None
    ) -> Any:
        for at, impl in enumerate(impls, 1):
            if not impl.wraps:
                if (result := await self.invoke(hook, impl, arguments, deadline)) is not None:
                    return result
                continue
            rest = _Rest(partial(self._first, hook, impls[at:], deadline=deadline), arguments)
            try:
                result = await self.invoke(hook, impl, arguments, deadline, rest)
            except HookFailure as error:
                if not isinstance(result := rest.ending, Receipt):
                    raise
                log.warning("%s", error)  # the part has gone out, and a retry would repeat it
            if result is not None:
                return result
            if rest.ending is _Rest.CUT_SHORT:
                raise HookFailure(impl.plugin, hook, "it cut call_next short")
            if isinstance(rest.ending, OpenClawError):
                raise rest.ending
            if rest.ending is not _Rest.UNCALLED:  # they must not run twice
                return rest.ending
        return None

    async def invoke(
        self,
        hook: str,
        impl: Implementation,
        arguments: Json,
        deadline: float | None = None,
        rest: _Rest | None = None,
    ) -> Any:
        """Run one implementation under its deadline. Every failure is an `OpenClawError`."""
        spec, began = SPECS[hook], time.perf_counter()
        seconds = deadline or spec.deadline
        wanted = {name: arguments[name] for name in impl.takes if name in arguments}
        if "host" in impl.takes:
            wanted["host"] = self._host
        if "call" in wanted:  # its dict is not frozen
            wanted["call"] = arguments["call"].model_copy(deep=True)
        said: object = None
        try:
            if not (impl.may_wait or rest):  # nothing could cancel it, and a scope is costly
                made = await impl.function(**wanted)
                said = made if made is None else checked(spec, made)
                return said
            with trio.CancelScope(relative_deadline=seconds) as scope:
                if rest:
                    wanted["call_next"], rest.scope = rest.call, scope
                function = impl.function
                made = await (function(**wanted) if impl.is_async else in_thread(function, wanted))
                if rest and rest.gave(made):
                    return rest.ending  # it was checked and traced where it came from
                said = made if made is None else checked(spec, made)
                # A guard that swallows its cancellation has not abstained.
                if said is not None or not scope.cancel_called:
                    return said
            raise HookFailure(impl.plugin, hook, f"no answer in {seconds:g} s")
        except (Exception, SystemExit) as error:
            said = cause = sole(error)
            if isinstance(cause, OpenClawError):
                raise cause from cause.__cause__
            log.debug("%s failed in %s", impl.plugin, hook, exc_info=True)
            told = self._host.config.redact(describe(cause))
            raise HookFailure(impl.plugin, hook, told) from cause
        finally:
            spent = time.perf_counter() - began - (rest.seconds if rest else 0)
            if said is not None or spent > QUICK_SECONDS or not impl.may_pass_untraced:
                tracing.record(self._host.config, hook, impl.plugin, spent, said)
