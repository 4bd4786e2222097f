"""`plugins list` and `inspect`, from manifests alone."""

from typing import Any

import click
import importlib_metadata

from openclaw.cli import json_option, load_config, show, table
from openclaw.config import Config
from openclaw.discovery import is_needed
from openclaw.errors import OpenClawError, did_you_mean
from openclaw.manifest import Found


@click.command("list")
@click.option("--enabled", is_flag=True, help="Leave out those that are off.")
@json_option
def list_(enabled: bool) -> None:
    """List the plugins that were found, without importing any."""
    config = load_config()
    found = sorted((f for f in config.plugins if f.enabled or not enabled), key=lambda f: f.id)
    data = {
        "workspaceDir": config.workspace(config.default_agent or config.agents[0]),
        "plugins": records(config, found),
        "diagnostics": [
            {"level": "error", "pluginId": f.id, "message": f.error} for f in found if f.error
        ],
    }
    rows = [
        [f.id, state_of(f, config), f.origin, f.off_because or f.error or _about(f)] for f in found
    ]
    show(data, table(["ID", "STATE", "ORIGIN", "DESCRIPTION"], rows))


@click.command()
@click.argument("name", metavar="ID")
@json_option
def inspect(name: str) -> None:
    """Show one plugin's manifest, source and settings."""
    config = load_config()
    found = find_plugin(config, name)
    [record] = records(config, [found])
    settings = config.masked(config.settings(name), ("plugins", "entries", name, "config"))
    reason = found.off_because or found.error
    if (state := state_of(found, config)) == "idle":
        reason = f"it starts with {' or '.join(starters(found))}"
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


def find_plugin(config: Config, name: str) -> Found:
    known = {found.id: found for found in config.plugins}
    if name not in known:
        hint = did_you_mean(name, list(known)) or " See: openclaw plugins list"
        raise OpenClawError(f'There is no plugin "{name}".{hint}')
    return known[name]


def _about(found: Found) -> str:
    return str(found.manifest.get("description", ""))


def state_of(found: Found, config: Config) -> str:
    if not found.enabled or found.error:
        return "broken" if found.enabled else "off"
    return "idle" if found.has_code and not is_needed(found, config) else "on"


def starters(found: Found) -> list[str]:
    """The keys and variables of which an idle plugin needs one."""
    starts = found.manifest.get("startsWith", {"config": [f"channels.{found.id}"]})
    return [name for names in starts.values() for name in names]


def records(config: Config, found: list[Found]) -> list[dict[str, Any]]:
    names = {"openclaw-gateway", *(one.distribution for one in found if one.distribution)}
    versions = {name: importlib_metadata.version(name) for name in names}
    return [_record(one, config, versions) for one in found]


def _record(found: Found, config: Config, versions: dict[str, str]) -> dict[str, Any]:
    """The original's shape, and after it what only we know."""
    manifest, location, kind = found.manifest, found.location, found.manifest.get("kind")
    package = "openclaw-gateway" if found.origin == "bundled" else found.distribution
    hooks, state = manifest.get("hooks", []), state_of(found, config)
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
