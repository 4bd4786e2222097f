"""Whether a plugin's code is what its manifest says."""

import inspect
from collections.abc import Sequence

import click

from openclaw import loading
from openclaw.hookspecs import SPECS
from openclaw.manifest import Found
from openclaw.services import Service
from openclaw.tools import MARK


def implemented(found: Found) -> tuple[set[str], set[str]]:
    """The names of its hooks and of its `@tool`s. This imports it."""
    holders = loading.load(found)
    hooks = (f for holder in holders for f in loading.marked(holder, "openclaw_impl"))
    tools = (f for holder in holders for f in loading.marked(holder, MARK))
    return (
        {f.openclaw_impl.get("specname") or f.__name__ for f in hooks},
        {getattr(f, MARK).get("name", f.__name__) for f in tools},
    )


def disagreements(found: Found) -> list[str]:
    hooks, tools = implemented(found)
    faults = [
        f"{name} is never called. Put @hookimpl above it"
        for holder in loading.load(found)
        for name in sorted(SPECS.keys() - hooks)
        if not found.has_manifest and inspect.isfunction(getattr(holder, name, None))
    ]
    if not found.has_manifest:
        return faults or ["it has no @hookimpl and no @tool. Add one, or remove it"] * (
            not hooks | tools
        )
    # @tool functions are served through two hooks, and build_context can offer any tool.
    excused = {"hooks": {"build_context", "run_tool"} if tools else set(), "tools": set()}
    if "build_context" in hooks:
        excused["tools"] = {*found.manifest.get("tools", ())}
    for field, real in (("hooks", hooks), ("tools", tools)):
        listed = {*found.manifest.get(field, ())}
        for name in sorted(real - listed):
            faults.append(f'the code has {name}. Add it to "{field}" in plugin.json')
        for name in sorted(listed - real - excused[field]):
            faults.append(
                f'the code has no {name}. Write it, or drop it from "{field}" in plugin.json'
            )
    for name, offer in found.manifest.get("commands", {}).items():
        module, _, attribute = offer["run"].rpartition(":")
        if not isinstance(
            getattr(loading.import_plugin(found, module), attribute, None), click.Command
        ):
            faults.append(f'{offer["run"]} is no click command. Correct "{name}" in plugin.json')
    return faults


def undeclared_services(found: Found, offered: Sequence[Service]) -> list[str]:
    listed = {*found.manifest.get("services", ())}
    lineages = ([kind.__name__ for kind in type(service).__mro__] for service in offered)
    kinds = ([names[0], *(n for n in names[1:] if not n.startswith("_"))] for names in lineages)
    return [
        f"it offers the service {names[names.index('Service') - 1]}. "
        'Add that to "services" in plugin.json'
        for names in kinds
        if found.has_manifest and not listed & {*names}
    ]
