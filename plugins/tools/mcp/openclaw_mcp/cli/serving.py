"""`openclaw mcp serve`."""

import logging
import signal
from pathlib import Path

import click
import trio

from openclaw import OpenClawError
from openclaw.cli import json_option, load_config
from openclaw.files import decode_text, expand_home

log = logging.getLogger("openclaw.mcp")


@click.command()
@click.option("--url", help="A gateway elsewhere, such as wss://host:18789.")
@click.option("--token", "--password", "secret", metavar="SECRET", help="That gateway's secret.")
@click.option(
    "--token-file",
    "--password-file",
    "file",
    type=click.Path(path_type=Path),
    help="A file that holds it.",
)
@click.option("--claude-channel-mode", type=click.Choice(["auto", "on", "off"]), hidden=True)
@click.option("-v", "--verbose", is_flag=True, help="Say on stderr when the gateway is reached.")
@json_option
def serve(
    url: str | None,
    secret: str | None,
    file: Path | None,
    claude_channel_mode: str | None,
    verbose: bool,
) -> None:
    """Be an MCP server on stdio, for the conversations of the running gateway."""
    if file and secret:
        raise click.UsageError("Give the secret or its file, and not both.")
    if file:  # an MCP client starts this with no shell to expand a ~
        file = expand_home(file)
        secret = decode_text(file.read_bytes())[0].removeprefix("\ufeff").strip()
        if not secret:
            raise OpenClawError(f"{file} is empty. Fill it from: openclaw gateway token")
    if claude_channel_mode == "on":
        log.warning("Claude's channel notifications are not sent. Use the tool events_wait.")
    from ..serving.bridge import Bridge
    from ..serving.tools import run

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the thread that reads stdin cannot be cancelled
    trio.run(run, Bridge(load_config(), url, secret, verbose=verbose))
