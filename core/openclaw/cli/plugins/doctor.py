"""`plugins doctor` and `hooks`, which load the plugins as a gateway would."""

import logging
import sys
import time
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

import click

from openclaw.cli import json_option, load_config, show
from openclaw.cli.plugins.switching import LAST_OF, offering
from openclaw.config import Config
from openclaw.config.keys import children
from openclaw.errors import ConfigError, OpenClawError, did_you_mean

if TYPE_CHECKING:
    from openclaw.host import Host

log = logging.getLogger("openclaw")
Fault = tuple[str, str | None, str]  # level, plugin, message


@click.command()
@click.argument("hook", required=False)
@json_option
def hooks(hook: str | None) -> None:
    """Show who implements each hook, in call order."""
    import trio

    from openclaw.hookspecs import SPECS

    names = [*SPECS, "lifespan"]
    if hook and hook not in names:
        raise OpenClawError(f'There is no hook called "{hook}".{did_you_mean(hook, names)}')
    host = unopened(load_config())
    with redirect_stdout(sys.stderr):  # a plugin may print
        trio.run(host._plugins.load)
    order = {name: host.implementations(name) for name in ([hook] if hook else names)}
    data = {k: [{"plugin": p, "wrapper": wraps} for p, wraps in v] for k, v in order.items()}
    lines = [
        f"{name:14} " + (", ".join(p + " (wrapper)" * wraps for p, wraps in found) or "-")
        for name, found in order.items()
    ]
    show({"hooks": data, "errors": host.plugin_errors}, "\n".join(lines))


@click.command()
@json_option
def doctor() -> None:
    """Load and start the plugins, and report each fault with its remedy."""
    import trio

    config = load_config()
    faults: list[Fault] = [
        (p.level, p.plugin, p.message) for p in config.check() if p.level == "warning"
    ]
    said = {message for *_, message in faults}

    def is_news(record: logging.LogRecord) -> bool:
        return record.getMessage() not in said and "is set aside" not in str(record.msg)

    log.addFilter(is_news)
    click.get_current_context().call_on_close(lambda: log.removeFilter(is_news))
    with redirect_stdout(sys.stderr):
        faults += trio.run(_examine, config) + _gaps(config)
    errors = sum(level == "error" for level, *_ in faults)
    count = sum(found.enabled for found in config.plugins)
    verdict = f"Checked {count} enabled plugins: {errors or 'no'} fault{'s' * (errors != 1)}."
    lines = [f"{level}: {f'{plugin}: ' if plugin else ''}{text}" for level, plugin, text in faults]
    records = [dict(zip(("level", "pluginId", "message"), f, strict=True)) for f in faults]
    show({"ok": not errors, "diagnostics": records}, "\n".join([*lines, verdict]))
    click.get_current_context().exit(1 if errors else 0)


def unopened(config: Config) -> "Host":
    """A host to load plugins into, with none started."""
    from openclaw.host import Host

    return Host(config, None, {}, time.time)


async def _examine(config: Config) -> list[Fault]:
    from openclaw.cli.plugins.agreement import disagreements, undeclared_services
    from openclaw.discovery import is_needed
    from openclaw.host import Host

    faults: list[Fault] = []
    try:
        async with Host.open(config, serve=None) as host:
            plugins, services = host._plugins, dict(host._plugins.services)
    except ConfigError as error:
        return [("error", None, str(error))]
    for name, found in plugins.found.items():
        wrong: list[str] = []
        if name not in plugins.failed:  # idle plugins and commands are imported only now
            wrong = await plugins.attempt(found, disagreements) or []
            wrong += undeclared_services(found, services[name])
        faults += [("error", name, f"{text}.") for text in wrong]
        if name in plugins.failed:
            used = is_needed(found, config) or not found.has_code or bool(found.error)
            stops = "It is a guard, so nothing runs." if found.guard and used else ""
            faults.append(("error" if used else "warning", name, plugins.complaint(name, stops)))
    return faults


def _gaps(config: Config) -> list[Fault]:
    faults: list[Fault] = [
        ("error", None, f"{consequence} See which is off: openclaw plugins list")
        for name, consequence in LAST_OF.items()
        if not offering(config, name)
    ]
    enabled = [found.id for found in config.plugins if found.enabled]
    for slot, holder in children(config.get("plugins.slots")):
        if holder not in (*enabled, "none"):
            fault = f"plugins.slots.{slot} names no enabled plugin."
            remedy = f"Run: openclaw config unset plugins.slots.{slot}"
            faults.append(("error" if slot == "store" else "warning", None, f"{fault} {remedy}"))
    return faults
