"""`openclaw gateway`."""

import json
import os
from collections.abc import Callable
from typing import Any, TypeVar

import click
import trio

from openclaw import Config, ConfigError, OpenClawError
from openclaw.cli import json_option, load_config, show
from openclaw.errors import describe, sole
from openclaw.kit.cli import Target, with_target

from ..record import running_record
from ..settings import Flags, find_secret
from .status import health, process_status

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
    elif any(value is not None and value is not False for value in options.values()):
        raise click.UsageError(f'Put the options after "{context.invoked_subcommand}".')


gateway.add_command(health)
gateway.add_command(process_status)


@gateway.command()
@run_options
def run(force: bool, allow_unconfigured: bool, **flags: Any) -> None:
    """Run the gateway until Ctrl-C or SIGTERM."""
    from ..process import run_gateway

    config = None
    try:
        config = load_config()
        if config.get("gateway.mode") == "remote" and not allow_unconfigured:
            raise ConfigError(
                'gateway.mode is "remote", so this computer is a client. '
                'Set it to "local", or add --allow-unconfigured.'
            )
        trio.run(run_gateway, config, Flags(**flags), force)
    except Exception as error:
        if not _needs_an_edit(sole(error), config):
            raise

        class WrongConfig(click.ClickException):
            # No restart would help. launchd starts again whatever ends with another code than 0.
            exit_code = 0 if os.environ.get("OPENCLAW_LAUNCHD_LABEL") else os.EX_CONFIG

        raise WrongConfig(describe(error)) from error


def _needs_an_edit(error: BaseException, config: Config | None) -> bool:
    if isinstance(error, ConfigError) or not config:
        return isinstance(error, ConfigError)
    guards = {found.id for found in config.plugins if found.guard and found.enabled}
    return any(problem.level == "error" and problem.plugin in guards for problem in config.check())


@gateway.command()
@json_option
def token() -> None:
    """Print the secret that clients log in with."""
    config = load_config()
    secret, source = trio.run(find_secret, config, Flags())
    if (in_force := running_record(config).get("secretSource", source)) != source:
        raise OpenClawError(
            f"The running gateway took its secret from {in_force}, which this command does not "
            f"see. Use that one, or start the gateway again to use {source}."
        )
    show({"token": secret, "source": source}, secret)


@gateway.command()
@click.argument("method")
@click.option("--params", default="{}", metavar="JSON", help="The method's parameters.")
@click.option("--expect-final", is_flag=True, help="Wait for the last response, as of `agent`.")
@with_target
async def call(target: Target, method: str, params: str, expect_final: bool) -> None:
    """Call a method of the WebSocket protocol, and print its result."""
    try:
        parsed = json.loads(params)
    except (ValueError, RecursionError) as error:
        raise click.UsageError(f"--params is not JSON: {error}.") from None
    if not isinstance(parsed, dict):
        raise click.UsageError("""--params must be an object, such as '{"limit": 5}'.""")
    async with target.connected() as client:
        result = await client.call(
            method, parsed, accepted=(lambda _: None) if expect_final else None
        )
    show(result, json.dumps(result, indent=2, ensure_ascii=False))
