"""`openclaw onboard`."""

import sys
from typing import Any

import click

from openclaw import Config, OpenClawError
from openclaw.cli import json_option, show, wants_json
from openclaw.kit.cli import run_command

from .candidate import Candidate, configured_model, main_agent
from .channel import add_channel, configured_channels
from .draft import Draft
from .flags import Flags, add_settings, options, require_values
from .gateway import TemporaryGateway, install_service, service_is_offered
from .model import Chooser, prove_and_save
from .owner import channels_that_pair, has_owner, pair_owner
from .screen import agree, for_profile, forgiving, fresh_config, heading, say
from .scripted import add_model, auth_choice

ORIGINALS_STATE = (
    "state/openclaw.sqlite",
    "agents/*/agent/*.sqlite",
    "agents/*/agent/auth-profiles.json",
    "agents/*/sessions/sessions.json",
)


@click.command()
@options
@json_option
def onboard(**flags: Any) -> None:
    """Choose a model, add a chat app, pair yourself as the owner, and install the service.

    It may be run again: what is set stays, unless you change it.
    """
    require_values(flags)
    if flags["skip_daemon"]:
        flags["install_daemon"] = False
    if flags["non_interactive"]:
        _scripted(flags)
        return
    if not sys.stdin.isatty():
        raise OpenClawError("There is no terminal to ask in. Add --non-interactive --accept-risk.")
    try:
        _guided(flags)
    except (click.Abort, KeyboardInterrupt):
        say("\nStopped. Each finished step is saved. To go on, run: openclaw onboard")
        raise click.exceptions.Exit(130) from None


def _candidate(flags: Flags) -> Candidate:
    """The other flags are saved with the model, so that a failure leaves nothing half set."""
    candidate = Candidate(fresh_config(), by_reference=flags["secret_input_mode"] == "ref")
    add_settings(candidate, flags)
    return candidate


def _apply_flags(flags: Flags) -> bool:
    """False if they leave the model open, and so nothing was saved."""
    choice, candidate = auth_choice(flags), _candidate(flags)
    if _is_client(candidate) or choice == "skip":
        if choice not in (None, "skip") or flags["model"]:
            raise OpenClawError("No model is set up with --mode remote or --auth-choice skip.")
        candidate.save()
    elif choice or flags["model"] or flags["non_interactive"]:
        add_model(candidate, choice, flags)
        prove_and_save(candidate, call=not flags["skip_health"])
    else:
        return False
    return True


def _is_client(draft: Draft) -> bool:
    return bool(draft.result().get("gateway.mode") == "remote")


def _scripted(flags: Flags) -> None:
    if not flags["accept_risk"]:
        raise OpenClawError(
            "The agent can run commands on this computer. Confirm that with --accept-risk."
        )
    _mention_migration(fresh_config())
    _apply_flags(flags)
    if flags["install_daemon"]:
        install_service()
    _sum_up(service=bool(flags["install_daemon"]))


def _guided(flags: Flags) -> None:
    say("Welcome to OpenClaw. Ctrl-C stops at any point, and keeps what is done.")
    say("The agent can read files and run commands here, as you, when you ask it to.")
    _mention_migration(fresh_config())
    heading("Model")
    if not _apply_flags(flags):
        Chooser(lambda: _candidate(flags), call=not flags["skip_health"]).choose()
        _candidate(flags).save()
    if fresh_config().get("gateway.mode") == "remote":
        _sum_up(service=False)
        return
    if not flags["skip_channels"]:
        heading("Chat app")
        with forgiving():
            add_channel()
    with TemporaryGateway() as gateway:
        with forgiving():
            if (channels := channels_that_pair()) and not (flags["skip_channels"] or has_owner()):
                heading("Owner")
                gateway.start()
                pair_owner(channels)
        service = _offer_service(flags["install_daemon"], gateway)
        _sum_up(service=service)
        if not (flags["skip_ui"] or wants_json()):
            _hand_over(gateway, service=service)


def _offer_service(wanted: bool | None, gateway: TemporaryGateway) -> bool:
    if wanted is False or not (wanted or service_is_offered()):
        return False
    heading("Service")
    if wanted or agree("Keep the gateway running in the background, also after a restart?"):
        gateway.stop()
        with forgiving():
            install_service()
            return True
    return False


def _hand_over(gateway: TemporaryGateway, *, service: bool) -> None:
    if not configured_model(fresh_config()):
        return
    channels: list[str] = []
    with forgiving():
        channels = configured_channels()
    if channels and not service:
        gateway.start()
        if gateway.is_ours:
            say("\nThe gateway runs here, and answers your chats, until you press Ctrl-C.")
            try:
                gateway.wait()
            except KeyboardInterrupt:
                gateway.let_finish()
                say("\nIt has stopped. To start it again, run: openclaw gateway")
    elif not channels and agree("\nChat in this terminal now?"):
        run_command("chat")


def _mention_migration(config: Config) -> None:
    for folder in (config.state_dir, config.home / ".clawdbot"):
        if any(next(folder.glob(pattern), None) for pattern in ORIGINALS_STATE):
            source = "" if folder == config.state_dir else f" --from {folder}"
            say(f"\nThe original OpenClaw has left its state in {folder}.", "yellow")
            say(f"To bring its sessions, keys and jobs along, run: openclaw migrate{source}")
            return


def _sum_up(*, service: bool) -> None:
    config = fresh_config()
    model, mode = configured_model(config), config.get("gateway.mode")
    steps = {"openclaw chat": "talk in the terminal"}
    if not model and mode != "remote":
        steps = {"openclaw onboard": "choose a model: nothing answers without one"}
    if not service and mode != "remote":
        steps["openclaw gateway"] = "serve chat apps and the web app"
    steps |= {"openclaw dashboard": "talk in a browser", "openclaw doctor": "check everything"}
    lines = [f"\nThe settings are in {config.path}. From here:"]
    lines += [f"  {command:20}{what}" for command, what in steps.items()]
    facts = {"ok": True, "mode": mode, "config": config.path, "model": model}
    facts |= {"workspace": config.workspace(main_agent(config)), "installDaemon": service}
    show(facts, for_profile("\n".join(lines)))
