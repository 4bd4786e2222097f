"""Imports a plugin and registers its hooks and tools."""

import importlib
import importlib.util
import inspect
import sys
import threading
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any

from openclaw.errors import OpenClawError, did_you_mean
from openclaw.manifest import GUARD_HOOKS, Found

if TYPE_CHECKING:
    import pluggy

# Without these a second host would take a module whose import hangs, half made, for a whole one.
_IMPORTING: dict[str, threading.RLock] = defaultdict(threading.RLock)


def import_plugin(found: Found, submodule: str = "") -> ModuleType:
    """The plugin's module, or one inside its package."""
    location = found.location
    assert location
    if found.entry_point:
        name = found.entry_point.partition(":")[0]
    else:
        # A file called json.py must not take the place of the real one.
        stamp = f"{location}{location.stat().st_mtime_ns}".encode()
        name = (
            location.name
            if found.origin == "bundled"
            else f"openclaw_extension_{zlib.crc32(stamp):x}"
        )
    with _IMPORTING[name]:
        if name not in sys.modules and not found.entry_point:
            file = location / "__init__.py" if location.is_dir() else location
            spec = importlib.util.spec_from_file_location(name, file)
            assert spec and spec.loader
            sys.modules[name] = importlib.util.module_from_spec(spec)
            try:
                spec.loader.exec_module(sys.modules[name])
            except BaseException:
                del sys.modules[name]
                raise
    return importlib.import_module(f"{name}.{submodule}" if submodule else name)


def load(found: Found) -> list[Any]:
    """What holds the plugin's implementations: its module and any class called `Plugin`."""
    module = import_plugin(found)
    if attribute := (found.entry_point or "").partition(":")[2]:
        return [getattr(module, attribute)]
    return [module, module.Plugin] if inspect.isclass(getattr(module, "Plugin", None)) else [module]


def register(
    manager: "pluggy.PluginManager", found: Found, holders: list[Any], host: object
) -> None:
    from openclaw.hookspecs import SPECS
    from openclaw.tools import MARK, FunctionTools

    holders = [_built(held, host) if inspect.isclass(held) else held for held in holders]
    functions = [function for holder in holders for function in marked(holder, MARK)]
    names = [*SPECS, "lifespan"]
    for function in (f for holder in holders for f in marked(holder, "openclaw_impl")):
        options = function.openclaw_impl
        hook = options.get("specname") or function.__name__
        hint = "" if hook in names else did_you_mean(hook, names)
        if any(guard == hook or guard in hint for guard in GUARD_HOOKS):
            found.manifest["guard"] = True
        if hook not in names and not options.get("optionalhook"):
            raise OpenClawError(f'there is no hook called "{hook}".{hint}')
        if options.get("wrapper") or options.get("hookwrapper"):
            raise OpenClawError(f"{hook} uses wrapper=True; take a `call_next` argument instead")
        if hook == "lifespan" and not inspect.isasyncgenfunction(function):
            raise OpenClawError("lifespan must be an `async def` that yields once")
        if hook in names:
            _check_arguments(function, hook, getattr(manager.hook, hook).spec.argnames)
    for number, holder in enumerate([*holders, *([FunctionTools(functions)] if functions else [])]):
        manager.register(holder, f"{found.id}/{number}")


def _check_arguments(function: Any, hook: str, offered: Sequence[str]) -> None:
    for name, parameter in inspect.signature(function).parameters.items():
        required = parameter.default is parameter.empty
        if required and parameter.kind is parameter.POSITIONAL_OR_KEYWORD and name not in offered:
            raise OpenClawError(
                f'{hook} has no argument "{name}"; it may take {", ".join(offered)}.'
                + did_you_mean(name, list(offered))
            )


def unregister(manager: "pluggy.PluginManager", plugin: str) -> None:
    for name, _ in manager.list_name_plugin():
        if name.rpartition("/")[0] == plugin:
            manager.unregister(name=name)


def _built(kind: Any, host: object) -> object:
    return kind(host) if inspect.signature(kind).parameters else kind()


def marked(holder: object, mark: str) -> Iterator[Any]:
    """It reads dictionaries, since `getattr` would run properties."""
    members: dict[str, Any] = {}
    for scope in (*reversed(type(holder).__mro__), holder):
        members |= getattr(scope, "__dict__", {})
    for name, member in sorted(members.items()):
        if inspect.isfunction(member) and hasattr(member, mark):
            yield getattr(holder, name)
