"""`plugins enable` and `disable`, and what follows from either."""

from typing import Any

import click

from openclaw.cli import json_option, load_config, show
from openclaw.cli.plugins.listing import find_plugin, state_of
from openclaw.config import Config
from openclaw.config.keys import Keys
from openclaw.discovery import is_needed
from openclaw.errors import OpenClawError
from openclaw.manifest import Found

# What follows when no enabled plugin has this hook or service.
LAST_OF = {
    "Store": "No store is on, so no message can be accepted. The data stays where it is.",
    "authorize": "No enabled plugin lets anyone in, so every message is denied.",
    "route": "No enabled plugin routes messages, so none reaches an agent.",
    "select_model": "No enabled plugin chooses a model, so every turn fails.",
    "call_model": "No enabled plugin calls a model, so every turn fails.",
}


@click.command()
@click.argument("name", metavar="ID")
@json_option
def enable(name: str) -> None:
    """Turn a plugin on, mending plugins.deny and plugins.allow if need be."""
    config = load_config()
    config = config.edit(to_enable(config, find_plugin(config, name)))
    _report(config, name, f"Enabled {name}.", notes_on_adding(config, find_plugin(config, name)))


@click.command()
@click.argument("name", metavar="ID")
@json_option
def disable(name: str) -> None:
    """Turn a plugin off. This works even when it is broken."""
    config = load_config()
    found = find_plugin(config, name)
    config = config.edit({("plugins", "entries", name, "enabled"): False})
    _report(config, name, f"Disabled {name}.", notes_on_removing(config, found))


def _report(config: Config, name: str, done: str, notes: list[str]) -> None:
    in_a_gateway = "A running gateway picks this up by itself."
    if config.get("gateway.reload.mode") == "off":
        in_a_gateway = "Restart a running gateway to be sure that it has this change."
    show({"ok": True, "id": name, "notes": notes}, "\n".join([done, *notes, in_a_gateway]))


def notes_on_adding(config: Config, found: Found) -> list[str]:
    """Why a plugin that was just enabled or installed may still do nothing."""
    if not found.enabled:
        return [f"It is off: {found.off_because}. Run: openclaw plugins enable {found.id}"]
    if found.error:
        return [f"It cannot load: {found.error}. Run: openclaw plugins doctor"]
    idle = state_of(found, config) == "idle"
    notes = [f"It starts once it is configured. See: openclaw plugins inspect {found.id}"] * idle
    for service in found.manifest.get("services", ()):
        rivals = _starting(config, service)
        if rivals and rivals[0].id != found.id and (slot := _slot(service)):
            choose = f"openclaw config set plugins.slots.{slot} {found.id}"
            notes.append(f'The {service} of "{rivals[0].id}" is used. To change that: {choose}')
    return notes


def notes_on_removing(config: Config, gone: Found) -> list[str]:
    """What follows, now that the plugin is off or removed."""
    if not gone.enabled:
        return []
    had = [*gone.manifest.get("hooks", ()), *gone.manifest.get("services", ())]
    notes = [LAST_OF[name] for name in had if name in LAST_OF and not _starting(config, name)]
    if gone.guard:
        rules = " Access and tool rules that only it read now deny." * ("config" in gone.manifest)
        notes.insert(0, f"It was a guard: its checks no longer apply.{rules}")
    if "Store" in had and (others := _starting(config, "Store")):
        notes.append(f'Sessions are not carried over to the store "{others[0].id}".')
    slots = config.get("plugins.slots")
    for slot in [k for k, v in slots.items() if v == gone.id] if isinstance(slots, dict) else ():
        notes.append(f"Its slot still names it. Run: openclaw config unset plugins.slots.{slot}")
    return notes


def to_enable(config: Config, found: Found) -> dict[str | Keys, Any]:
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
        if any(other.id == holder for other in offering(config, service)):
            raise OpenClawError(
                f'"{name}" stays off while "{holder}" holds {slot}. '
                f"To replace it, run: openclaw config set {slot} {name}"
            )
        changes[slot] = name
    return changes


def _slot(service: str) -> str | None:
    from openclaw import services

    return getattr(getattr(services, service, None), "slot", None)


def _starting(config: Config, name: str) -> list[Found]:
    return [found for found in offering(config, name) if is_needed(found, config)]


def offering(config: Config, name: str) -> list[Found]:
    """The enabled plugins that have this hook or service, strongest first."""
    return [
        found
        for found in config.plugins
        if found.enabled and any(name in found.manifest.get(k, ()) for k in ("hooks", "services"))
    ]
