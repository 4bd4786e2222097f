"""`openclaw gateway install`, `start`, `stop`, `restart` and `uninstall`."""

import logging
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from openclaw import Config, OpenClawError
from openclaw.cli import json_option, load_config, show, wants_json
from openclaw.files import write_atomically
from openclaw.kit.cli import any_config
from openclaw.kit.client import local_gateway

from .launch import left_behind, plan, require_runnable
from .launchd import Launchd
from .manager import Manager
from .process import stop_by_signal, wait_until_it_answers
from .systemd import Systemd

log = logging.getLogger("openclaw.service")
F = TypeVar("F", bound=Callable[..., Any])
Json = dict[str, Any]
BY_HAND = "A gateway that was started by hand runs. Hand over with: openclaw gateway restart"


def _ignored(name: str, *, flag: bool = True) -> Callable[[F], F]:
    """An option of the original that means nothing here, so that its scripts go on working."""
    return click.option(name, is_flag=flag, hidden=True, expose_value=False)


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="In place of gateway.port.")
@click.option("--token", help="Save this as the secret, in the config.")
@click.option(
    "--wrapper",
    type=click.Path(exists=True, dir_okay=False, executable=True, path_type=Path),
    help="A program to run in place of openclaw, with the same arguments.",
)
@click.option("--force", is_flag=True, help="Replace what is installed.")
@_ignored("--runtime", flag=False)
@_ignored("--runtime-path", flag=False)
@json_option
def install(port: int | None, token: str | None, wrapper: Path | None, force: bool) -> None:
    """Run the gateway now and from every boot or login, under systemd or launchd."""
    require_runnable(config := load_config())
    manager = _required_manager(config)
    launch = plan(config, port, wrapper)
    definition, file = manager.render(launch), manager.file
    if not force:
        _refuse_beside_original(manager)
        if file.exists() and not manager.installed:
            raise OpenClawError(
                f"{file} is not the service of {config.state_dir}. "
                "Use --profile for a second gateway, or --force to replace it."
            )
        if file.exists() and (token or ((port or wrapper) and file.read_bytes() != definition)):
            raise OpenClawError(f"{manager.name} is installed already. Add --force to change it.")
    if token:
        config.edit({"gateway.auth.mode": "token", "gateway.auth.token": token})
    warnings = left_behind(config, launch)
    if file.exists() and not force:
        if file.read_bytes() != definition:
            warnings.append(f"{file} differs from a new one. --force writes it again.")
        _report("install", "already-installed", manager, _ensure_running(manager), warnings)
        return
    if manager.original_is_on():
        undo = manager.switch_off_original()
        log.warning("The original's %s is now off. To go back: %s", manager.original, undo)
    was_running = manager.pid()
    config.data_dir()
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(file, definition, mode=0o644)
    warnings += manager.register()
    if was_running:
        manager.stop()
    _report("install", "installed", manager, f"Wrote {file}. {_ensure_running(manager)}", warnings)


class _Start(click.Command):
    def service_status(self, config: Config) -> tuple[Json, str] | None:
        """For `gateway status`, which belongs to another plugin."""
        if not (manager := _installed_manager(config)):
            return None
        facts = _facts(manager)
        state = "running" if facts["pid"] else "stopped"
        remedy = "" if facts["pid"] else f" Its output: {manager.output}"
        return facts, f"Its {manager.kind} service {manager.name} is {state}.{remedy}"


@click.command(cls=_Start)
@json_option
def start() -> None:
    """Start the service."""
    require_runnable(config := load_config())
    if not (manager := _installed_manager(config)):
        raise OpenClawError(f"No service is installed. {_how_to_run(config)}")
    _refuse_beside_original(manager)
    result = "already-running" if local_gateway(config) else "started"
    _report("start", result, manager, _ensure_running(manager))


@click.command()
@click.option("--disable", is_flag=True, help="Also keep it from starting at a boot or login.")
@_ignored("--force")
@json_option
def stop(disable: bool) -> None:
    """Stop the gateway, once the work in hand is done."""
    config = any_config()
    was_running = local_gateway(config)
    if manager := _installed_manager(config):
        try:
            manager.stop(disable=disable)
        except OpenClawError:
            if manager.pid() or not was_running or disable:
                raise  # else the manager is out of reach, and a signal will do
    stop_by_signal(config)
    if was_running:
        _report("stop", "stopped", manager, "The gateway has stopped.")
    else:
        _report("stop", "not-running", manager, "No gateway was running.")


@click.command()
@_ignored("--safe")
@_ignored("--force")
@_ignored("--skip-deferral")
@_ignored("--preserve-definition")
@_ignored("--wait", flag=False)
@json_option
def restart() -> None:
    """Stop the gateway, once the work in hand is done, and start its service."""
    require_runnable(config := load_config())
    if not (manager := _installed_manager(config)):
        remedy = "Replace the running one with: openclaw gateway --force"
        raise OpenClawError(
            "No service is installed, so nothing would start it again. "
            + (remedy if local_gateway(config) else _how_to_run(config))
        )
    manager.require_reachable()
    _refuse_beside_original(manager)
    if not manager.pid():
        stop_by_signal(config)
    manager.restart()
    _report("restart", "restarted", manager, _listening(manager))


@click.command()
@json_option
def uninstall() -> None:
    """Stop the service and remove it. The config and the state stay."""
    if not (manager := _installed_manager(any_config())):
        _report("uninstall", "not-installed", None, "No service is installed.")
        return
    manager.remove()
    _report("uninstall", "uninstalled", None, f"Removed {manager.file}.")


def _manager(config: Config) -> Manager | None:
    if shutil.which("launchctl"):
        return Launchd(config)
    return Systemd(config) if shutil.which("systemctl") else None


def _installed_manager(config: Config) -> Manager | None:
    return manager if (manager := _manager(config)) and manager.installed else None


def _required_manager(config: Config) -> Manager:
    if not (manager := _manager(config)):
        raise OpenClawError(f"This computer has neither systemd nor launchd. {_how_to_run(config)}")
    manager.require_reachable()
    return manager


def _how_to_run(config: Config) -> str:
    if _manager(config):
        return "Run `openclaw gateway install`, or in a terminal: openclaw gateway"
    return "Have a terminal or your own supervisor run: openclaw gateway"


def _refuse_beside_original(manager: Manager) -> None:
    if manager.original_is_on():
        raise OpenClawError(
            f"The original OpenClaw's service {manager.original} is on, and the two would fight "
            "over the port and the chats. To switch it off and keep its file, run: "
            "openclaw gateway install --force"
        )


def _ensure_running(manager: Manager) -> str:
    if not manager.pid():
        if local_gateway(manager.config):
            return BY_HAND
        manager.start()
    return _listening(manager)


def _listening(manager: Manager) -> str:
    return f"The gateway is listening on {wait_until_it_answers(manager).url}."


def _facts(manager: Manager) -> Json:
    return {
        "manager": manager.kind,
        "name": manager.name,
        "file": manager.file,
        "pid": manager.pid(),
    }


def _report(
    action: str, result: str, manager: Manager | None, text: str, warnings: Sequence[str] = ()
) -> None:
    for warning in () if wants_json() else warnings:
        log.warning("%s", warning)
    facts = {"action": action, "ok": True, "result": result, "message": text, "warnings": warnings}
    show(facts | {"service": _facts(manager) if manager else None}, text)
