"""`openclaw plugins`. Only `doctor` and `hooks` import a plugin."""

from typing import Any

import click
import importlib_metadata

from openclaw.cli import json_option, load_config, show, table
from openclaw.cli.config import masked
from openclaw.config import Config
from openclaw.config.keys import Keys
from openclaw.discovery import is_needed
from openclaw.errors import OpenClawError, did_you_mean
from openclaw.manifest import Found

RESTART = "A running gateway keeps its plugins until it restarts."
# What follows when no enabled plugin has this hook or service.
_LAST_OF = {
    "Store": "No other store is on, so no message can be accepted. The data stays where it is.",
    "Sandbox": "No other sandbox is on, so tools that need one are refused.",
    "authorize": "No other plugin lets anyone in, so every message is denied.",
    "route": "No other plugin routes messages, so none reaches an agent.",
    "select_model": "No other plugin chooses a model, so every turn fails.",
    "call_model": "No other plugin calls a model, so every turn fails.",
}


@click.group()
def plugins() -> None:
    """List, switch, install and check plugins."""


@plugins.command("list")
@click.option("--enabled", is_flag=True, help="Leave out those that are off.")
@json_option
def list_(enabled: bool) -> None:
    """List the plugins that were found, without importing any."""
    config = load_config()
    found = sorted((f for f in config.plugins if f.enabled or not enabled), key=lambda f: f.id)
    versions = _versions(found)
    data = {
        "workspaceDir": config.workspace(config.default_agent or config.agents[0]),
        "plugins": [_record(one, config, versions) for one in found],
        "diagnostics": [
            {"level": "error", "pluginId": f.id, "message": f.error} for f in found if f.error
        ],
    }
    rows = [
        [f.id, _state(f, config), f.origin, f.off_because or f.error or _about(f)] for f in found
    ]
    show(data, table(["ID", "STATE", "ORIGIN", "DESCRIPTION"], rows))


@plugins.command()
@click.argument("name", metavar="ID")
@json_option
def inspect(name: str) -> None:
    """Show one plugin's manifest, source and settings."""
    config = load_config()
    found = find(config, name)
    record = _record(found, config, _versions([found]))
    settings = masked(config, config.settings(name), ("plugins", "entries", name, "config"))
    starts = found.manifest.get("startsWith", {"config": [f"channels.{name}"]})
    reason = found.off_because or found.error
    if (state := _state(found, config)) == "idle":
        reason = f"it starts with {' or '.join(n for names in starts.values() for n in names)}"
    facts = {
        "State": f"{state}: {reason}" if reason else state,
        "Version": record["version"],
        "Source": f"{found.origin}: {found.location}",
        "Overrides": found.overrides,
        "Guard": "yes: if it is broken, nothing runs" if found.guard else "",
        **{k.title(): found.manifest.get(k) for k in ("hooks", "services", "tools", "commands")},
        "Config": [path.strip() for paths in found.sections for path in paths.split("|")],
        "Settings": [f"{key}={value!r}" for key, value in settings.items()],
    }
    lines = [f"{k:10} {v if isinstance(v, str) else ', '.join(v)}" for k, v in facts.items() if v]
    more = {"overrides": found.overrides, "settings": settings, "manifest": found.manifest}
    show(record | more, "\n".join([f"{name}  {_about(found)}".rstrip(), *lines]))


plugins.add_command(inspect, "info")


@plugins.command()
@click.argument("name", metavar="ID")
@json_option
def enable(name: str) -> None:
    """Turn a plugin on, mending plugins.deny and plugins.allow if need be."""
    config = load_config()
    config = config.edit(_to_enable(config, find(config, name)))
    report(name, f"Enabled {name}.", remarks(config, find(config, name)))


@plugins.command()
@click.argument("name", metavar="ID")
@json_option
def disable(name: str) -> None:
    """Turn a plugin off. This works even when it is broken."""
    config = load_config()
    found = find(config, name)
    config = config.edit({("plugins", "entries", name, "enabled"): False})
    report(name, f"Disabled {name}.", consequences(config, found))


def find(config: Config, name: str) -> Found:
    known = {found.id: found for found in config.plugins}
    if name not in known:
        hint = did_you_mean(name, list(known)) or " See: openclaw plugins list"
        raise OpenClawError(f'There is no plugin "{name}".{hint}')
    return known[name]


def report(name: str, done: str, notes: list[str]) -> None:
    show({"ok": True, "id": name, "notes": notes}, "\n".join([done, *notes, RESTART]))


def remarks(config: Config, found: Found) -> list[str]:
    """Why a plugin that was just enabled or installed may still do nothing."""
    if not found.enabled:
        return [f"It is off: {found.off_because}. Run: openclaw plugins enable {found.id}"]
    if found.error:
        return [f"It cannot load: {found.error}. Run: openclaw plugins doctor"]
    idle = _state(found, config) == "idle"
    notes = [f"It starts once it is configured. See: openclaw plugins inspect {found.id}"] * idle
    for service in {"Store", "Sandbox", "Memory"} & {*found.manifest.get("services", ())}:
        rivals = [f for f in _offering(config, service) if is_needed(f, config)]
        if rivals and rivals[0].id != found.id:
            choose = f"openclaw config set plugins.slots.{service.lower()} {found.id}"
            notes.append(f'The {service} of "{rivals[0].id}" is used. To change that: {choose}')
    return notes


def consequences(config: Config, gone: Found) -> list[str]:
    """What follows, now that the plugin is off or removed."""
    if not gone.enabled:
        return []
    had = [*gone.manifest.get("hooks", ()), *gone.manifest.get("services", ())]
    notes = [_LAST_OF[name] for name in had if name in _LAST_OF and not _offering(config, name)]
    if gone.guard:
        rules = " Access and tool rules that only it read now deny." * ("config" in gone.manifest)
        notes.insert(0, f"It was a guard: its checks no longer apply.{rules}")
    if "Store" in had and (others := _offering(config, "Store")):
        notes.append(f'Sessions are not carried over to the store "{others[0].id}".')
    slots = config.get("plugins.slots")
    for slot in [k for k, v in slots.items() if v == gone.id] if isinstance(slots, dict) else ():
        notes.append(f"Its slot still names it. Run: openclaw config unset plugins.slots.{slot}")
    return notes


def _to_enable(config: Config, found: Found) -> dict[str | Keys, Any]:
    name = found.id
    if name.endswith(".js"):
        raise OpenClawError(f'"{name}" cannot be enabled: {found.off_because}. Port it to Python.')
    changes: dict[str | Keys, Any] = {("plugins", "entries", name, "enabled"): True}
    if found.optional and config.get("plugins.enabled") is False:
        raise OpenClawError(
            f'"{name}" stays off while plugins.enabled is false. '
            "Run: openclaw config set plugins.enabled true"
        )
    denied, allowed = (config.get(("plugins", key)) for key in ("deny", "allow"))
    if isinstance(denied, list):
        changes |= {
            f"plugins.deny.{n}": None for n in range(len(denied))[::-1] if denied[n] == name
        }
    if found.optional and isinstance(allowed, list) and allowed and name not in allowed:
        changes[f"plugins.allow.{len(allowed)}"] = name
    for service in found.manifest.get("services", ()):
        slot = f"plugins.slots.{service.lower()}"
        if (holder := config.get(slot, name)) == name:
            continue
        if any(other.id == holder for other in _offering(config, service)):
            raise OpenClawError(
                f'"{name}" stays off while "{holder}" holds {slot}. '
                f"To replace it, run: openclaw config set {slot} {name}"
            )
        changes[slot] = name
    return changes


def _offering(config: Config, name: str) -> list[Found]:
    """The enabled plugins that have this hook or service, strongest first."""
    return [
        found
        for found in config.plugins
        if found.enabled and any(name in found.manifest.get(k, ()) for k in ("hooks", "services"))
    ]


def _about(found: Found) -> str:
    return str(found.manifest.get("description", ""))


def _state(found: Found, config: Config) -> str:
    if not found.enabled or found.error:
        return "broken" if found.enabled else "off"
    return "idle" if found.has_code and not is_needed(found, config) else "on"


def _versions(found: list[Found]) -> dict[str, str]:
    names = {"openclaw-gateway", *(one.distribution for one in found if one.distribution)}
    return {name: importlib_metadata.version(name) for name in names}


def _record(found: Found, config: Config, versions: dict[str, str]) -> dict[str, Any]:
    """The original's shape, and after it what only we know."""
    manifest, location, kind = found.manifest, found.location, found.manifest.get("kind")
    package = "openclaw-gateway" if found.origin == "bundled" else found.distribution
    hooks, state = manifest.get("hooks", []), _state(found, config)
    return {
        "id": found.id,
        "name": found.id,
        "version": manifest.get("version") or versions.get(package or ""),
        "description": _about(found),
        "format": "openclaw",
        "source": location,
        "rootDir": location.parent if location and location.suffix == ".py" else location,
        "origin": found.origin,
        "enabled": found.enabled,
        "status": {"off": "disabled", "broken": "error"}.get(state, "loaded"),
        "toolNames": manifest.get("tools", []),
        "hookNames": hooks,
        "channelIds": [found.id] * (kind == "channel"),
        "providerIds": [found.id] * (kind == "provider"),
        "cliCommands": list(manifest.get("commands", {})),
        "services": manifest.get("services", []),
        "commands": [],  # chat commands and routes are known only to a running plugin
        "httpRoutes": 0,
        "hookCount": len(hooks),
        "configSchema": bool(found.sections),
        "kind": kind,
        "guard": found.guard,
        "state": state,
        "reason": found.off_because or found.error,
        "distribution": found.distribution,
    }
