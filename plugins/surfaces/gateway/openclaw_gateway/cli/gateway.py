"""`openclaw gateway`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click
import trio

from openclaw import OpenClawError
from openclaw.cli import json_option, load_config, show

from ..settings import Flags, find_secret

F = TypeVar("F", bound=Callable[..., Any])
BINDS = ("loopback", "lan", "tailnet", "auto", "custom")


def run_options(command: F) -> F:
    options = [
        click.option("--port", type=click.IntRange(0, 65535), help="0 takes a free one."),
        click.option("--bind", type=click.Choice(BINDS), help="Who can connect."),
        click.option(
            "--auth",
            type=click.Choice(["token", "password", "none", "trusted-proxy"]),
            help="Which kind of secret. One is always required.",
        ),
        click.option("--token", help="The secret, for this run."),
        click.option("--password", help="The same, as a password."),
        click.option("--force", is_flag=True, help="Stop the gateway of this state folder first."),
        click.option("--allow-unconfigured", is_flag=True, help="Run even in remote mode."),
        click.option("--verbose", is_flag=True, help="Show the debug log."),
    ]
    for option in reversed(options):
        command = option(command)
    return json_option(command)


@click.group(invoke_without_command=True)
@run_options
@click.pass_context
def gateway(context: click.Context, /, **options: Any) -> None:
    """Run the gateway, or talk to the one that runs."""
    if context.invoked_subcommand is None:
        context.invoke(run, **options)


@gateway.command()
@run_options
def run(force: bool, allow_unconfigured: bool, **flags: Any) -> None:
    """Run the gateway until Ctrl-C or SIGTERM."""
    from ..process import run_gateway

    config = load_config()
    if config.get("gateway.mode") == "remote" and not allow_unconfigured:
        raise OpenClawError(
            'gateway.mode is "remote", so this computer is a client. '
            'Set it to "local", or add --allow-unconfigured.'
        )
    trio.run(run_gateway, config, Flags(**flags), force)


@gateway.command()
@json_option
def token() -> None:
    """Print the secret that clients log in with."""
    secret, source = trio.run(find_secret, load_config(), Flags())
    show({"token": secret, "source": source}, secret)
