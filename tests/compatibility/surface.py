"""Records the public surface in surface.txt: python tests/compatibility/surface.py

A line is a name, a tab, and the facts that callers may rely on. A fact that ends in `!` is what
they must supply: a required argument, field or parameter, or an abstract method. So a change is
compatible if it takes no name or fact away, and adds no `!` to a name that was there.
"""

import ast
import contextlib
import dataclasses
import importlib
import inspect
import os
import pkgutil
import runpy
import sys
import tempfile
import textwrap
import typing
from pathlib import Path
from unittest import mock

import click
import trio
from pydantic import BaseModel

import openclaw.kit
from openclaw import hookimpl
from openclaw.config.problems import Problem
from openclaw.hookspecs import SPECS, Hooks
from openclaw.manifest import _FIELDS, Found
from openclaw.services import Command, HttpRoute, RpcEvent, RpcMethod, Service
from openclaw.testing import Installation, serve_gateway

RECORD = Path(__file__).with_name("surface.txt")
MODULES = [
    "openclaw",
    "openclaw.cli",
    "openclaw.errors",
    "openclaw.files",
    "openclaw.kit.completions.providers",
    "openclaw.services",
    "openclaw.testing",
    "openclaw.testing.channel",
    "openclaw.testing.relay",
    "openclaw.testing.websocket",
    *(
        f"openclaw.testing.conformance.{suite}"
        for suite in ("channel", "memory", "provider", "sandbox", "store")
    ),
    *(
        f"openclaw.kit.{module.name}"
        for module in pkgutil.iter_modules(openclaw.kit.__path__)
        if not module.name.startswith("_")
    ),
]
HANDED_OUT = {
    "Child", "Client", "Closed", "FolderEntry", "Fetched", "Finished", "Host", "OutgoingFile",
    "Peer", "Problem", "Refused", "RpcError", "Running", "Socket", "Target", "Trial",
}  # fmt: skip
"""Plugins are given these and never make one, so their constructors are not promised."""
OF_A_PLUGIN = (
    "id", "origin", "location", "root", "distribution", "manifest", "sections", "enabled", "guard",
    "error", "overrides",
)  # fmt: skip
PROBES = ("/healthz", "/readyz")
EVERYTHING_ON = {
    "gateway.http.endpoints": {
        "chatCompletions": {"enabled": True},
        "responses": {"enabled": True},
    },
    "hooks": {"enabled": True, "token": "a-token-for-webhooks-0123456789"},
    "plugins.entries.diagnostics-prometheus.enabled": True,
    "tools.web.search.provider": "brave",
    "plugins.entries.brave.config.webSearch.apiKey": "a-key-0123456789",
}


def of_function(function, *, bound=False):
    yield from ["async"] * inspect.iscoroutinefunction(function)
    for at, parameter in enumerate([*inspect.signature(function).parameters.values()][bound:]):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield "*" if parameter.kind is parameter.VAR_POSITIONAL else "**"
        elif not parameter.name.startswith("_"):
            place = "" if parameter.kind is parameter.KEYWORD_ONLY else f"{at}:"
            yield place + parameter.name + "!" * (parameter.default is parameter.empty)


def of_class(name, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("openclaw")]
    bases = [base for base in kind.__mro__[1:] if issubclass(base, Exception | Service)]
    bases = [base for base in bases if not base.__name__.startswith("_")]
    facts = [f"is:{base.__name__}" for base in bases]
    facts += [f"{method}()!" for method in getattr(kind, "__abstractmethods__", ())]
    fields = {}
    if issubclass(kind, BaseModel):
        fields = kind.model_fields
        for field, info in fields.items():
            facts += [field + "!" * info.is_required()]
            facts += [f"{field}={choice}" for choice in choices(info.annotation)]
    elif kind.__name__ not in HANDED_OUT and any("__init__" in vars(base) for base in ours):
        facts += of_function(kind.__init__, bound=True)
        fields = kind.__dataclass_fields__ if dataclasses.is_dataclass(kind) else {}
    for base in (base for base in ours if base not in bases):
        for member in {*members(base)} - {*fields}:
            value = inspect.getattr_static(kind, member, None)
            is_hook = hasattr(value, "openclaw_impl")
            if is_hook or member.startswith(("_", "model_", "test_", "pytestmark")):
                continue
            if inspect.isfunction(function := getattr(value, "__func__", value)):
                yield (
                    f"{name}.{member}",
                    of_function(function, bound=type(value) is not staticmethod),
                )
            else:
                facts.append(f".{member}")
    yield name, facts


def members(kind):
    """Those that its methods set too."""
    yield from [*vars(kind), *vars(kind).get("__annotations__", ())]
    for method in filter(inspect.isfunction, vars(kind).values()):
        with contextlib.suppress(OSError):  # a dataclass's constructor has no source
            for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(method)))):
                is_set = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
                if is_set and ast.unparse(node.value) == "self":
                    yield node.attr


def choices(annotation):
    if typing.get_origin(annotation) is typing.Literal:
        return typing.get_args(annotation)
    return [choice for inner in typing.get_args(annotation) for choice in choices(inner)]


def python_names():
    seen = {}
    for module in map(importlib.import_module, MODULES):
        for short in module.__all__:
            name, thing = f"{module.__name__}.{short}", getattr(module, short)
            if not inspect.isclass(thing):
                yield name, of_function(thing) if inspect.isfunction(thing) else choices(thing)
            elif seen.setdefault(thing, name) == name:
                yield from of_class(name, thing)
            else:
                yield name, [seen[thing]]
    held = {*members(Found)}
    yield "what Config.plugins holds", [f".{name}" for name in OF_A_PLUGIN if name in held]
    yield from of_class("what Config.check gives", Problem)
    for hook in (*SPECS, "lifespan"):
        arguments = [*inspect.signature(getattr(Hooks, hook)).parameters][1:]
        rules = [f"rule={s.rule}" for s in [SPECS.get(hook)] if s]
        rules += [f"failure={s.on_failure}" for s in [SPECS.get(hook)] if s]
        yield f"hook {hook}", [*arguments, *rules]
    yield "manifest", _FIELDS


def commands():
    reference = runpy.run_path(str(Path(__file__).parents[2] / "docs/generate_reference.py"))
    for context in reference["commands"]():
        facts = []
        arguments = [p for p in context.command.params if isinstance(p, click.Argument)]
        for p in context.command.params:
            names = [f"${arguments.index(p)}"] if p in arguments else [*p.opts, *p.secondary_opts]
            facts += [name + "!" * p.required for name in names]
            facts += [f"{names[-1]}={choice}" for choice in getattr(p.type, "choices", ())]
        yield f"$ {context.info_name}", facts


def of_schema(schema, at=""):
    for name, inner in schema.get("properties", {}).items():
        yield at + name + "!" * (not at and name in schema.get("required", ()))
        if isinstance(inner, dict):
            yield from of_schema(inner, f"{at}{name}.")


def settings(config):
    for found in config.plugins:
        yield f"plugin {found.id}", []
    for name, section in config.schema["properties"].items():
        yield from keys_below(f"config {name}", section)


def keys_below(path, schema):
    inner = schema.get("properties", {}) | {"*": schema.get("patternProperties", {}).get("")}
    if inner := {name: one for name, one in inner.items() if isinstance(one, dict)}:
        yield path, inner
    for name, one in inner.items():
        yield from keys_below(f"{path}.{name}", one)


async def served(claw):
    offered = []

    class Witness:
        @hookimpl
        async def select_model(self, turn):
            offered.extend(turn.tools)

    async with serve_gateway(claw, {"witness": Witness()}) as gateway:
        host = gateway.running.host
        assert not host.plugin_errors
        await gateway.running.ask("Which tools are there?")
        routes = [route for route in host.services(HttpRoute) if "." not in route.path]  # no files
        probes = [await trio.to_thread.run_sync(gateway.http, "GET", path) for path in PROBES]
        return [
            *((f"route {route.path}", route.methods) for route in routes),
            *(
                (f"route {path}", [status])
                for path, (status, _) in zip(PROBES, probes, strict=True)
            ),
            *((f"rpc {m.name}", [m.scope, *of_schema(m.params)]) for m in host.services(RpcMethod)),
            *((f"event {event.name}", [event.scope]) for event in host.services(RpcEvent)),
            *((f"chat /{command.name}", command.aliases) for command in host.services(Command)),
            *(
                (f"tool {tool.name}", [*tool.aliases, *of_schema(tool.parameters)])
                for tool in offered
            ),
        ]


def current(home):
    claw, surface = Installation(home), {}
    for path, value in EVERYTHING_ON.items():
        claw.set(path, value)
    with mock.patch.dict(os.environ, claw.env, clear=True):
        lines = [*python_names(), *commands(), *settings(claw.config()), *trio.run(served, claw)]
    for name, facts in lines:
        surface.setdefault(name, set()).update(map(str, facts))
    return surface


def recorded():
    lines = (line.partition("\t") for line in RECORD.read_text("utf-8").splitlines())
    return {name: set(facts.split()) for name, _, facts in lines}


def breaks(old, new):
    for name, facts in old.items():
        if name not in new:
            yield f"{name} is gone"
            continue
        kept = {fact.rstrip("!") for fact in new[name]}
        for fact in sorted(facts):
            if fact.rstrip("!") not in kept and not fact.endswith("()!"):
                yield f"{name} has lost {fact}"
        for fact in sorted(new[name] - facts):
            if fact.endswith("!") or fact == "async":
                yield f"{name} now demands {fact}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        now = current(Path(folder))
    if broken := [*breaks(recorded(), now)]:
        sys.exit("\n".join([*broken, "Nothing was recorded: see docs/compatibility.md."]))
    lines = (f"{name}\t{' '.join(sorted(now[name]))}".rstrip() + "\n" for name in sorted(now))
    RECORD.write_text("".join(lines), "utf-8")
