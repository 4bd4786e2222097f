"""`openclaw chat`: many messages to one session."""

import sys
from typing import Any

import click

from openclaw import Options
from openclaw.cli import load_config, wants_json
from openclaw.kit.chats import known_agent
from openclaw.kit.cli import not_blank

from .flags import turn_options


@click.command()
@click.option("--session", metavar="NAME", callback=not_blank, help="A key, an id, or a new name.")
@turn_options
def chat(**fields: Any) -> None:
    """Chat with the agent. Piped input is read as one message a line."""
    config, options = load_config(), Options(deliver=False, **fields)
    if options.agent:
        known_agent(config, options.agent)
    if sys.stdin.isatty() and sys.stdout.isatty() and not wants_json():
        from .interactive import run
    else:
        from .piped import run
    if not run(config, options):
        raise click.exceptions.Exit(1)
