"""For CLI commands: checking a flag, and building on other commands, which are found by name."""

import io
import json
from contextlib import redirect_stdout
from typing import Any

import click

from openclaw.cli import chosen_profile


def run_command(*arguments: str) -> int:
    """Run `openclaw ARGUMENTS` in this process, on a fresh reading of this profile's config.

    Gives its exit code; what it raises is passed on. Call it outside trio.
    """
    root = click.get_current_context().find_root()
    profile = ["--profile", name] if (name := chosen_profile()) else []
    try:
        with root.command.make_context(root.info_name, [*profile, *arguments]) as context:
            root.command.invoke(context)
    except click.exceptions.Exit as ended:
        return ended.exit_code
    return 0


def command_json(*arguments: str) -> Any:
    """What the command prints for `--json`, whatever its exit code."""
    with redirect_stdout(io.StringIO()) as printed:
        run_command(*arguments, "--json")
    return json.loads(printed.getvalue())


def not_blank(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    """An option's `callback`: an unset shell variable must not quietly choose the default."""
    if value is not None and not value.strip():
        raise click.BadParameter("it is empty. Give a value, or leave the flag out.")
    if value and value.encode(errors="replace").decode() != value:
        raise click.BadParameter("it is not UTF-8. Check the terminal's encoding.")
    return value and value.strip()
