"""The flags that `agent`, `agent exec` and `chat` share, and the message's text."""

from collections.abc import Callable
from typing import Any, BinaryIO, TypeVar, get_args

import click

from openclaw import OpenClawError, ThinkingLevel
from openclaw.cli import json_option
from openclaw.files import decode_text

F = TypeVar("F", bound=Callable[..., Any])
LARGEST_MESSAGE = 4 * 2**20

message_file_option = click.option(
    "--message-file",
    type=click.File("rb"),
    metavar="PATH",
    help="Read the message from a file; - is standard input.",
)


def named(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    """An unset shell variable must not quietly choose the main session or the default model."""
    if value is not None and not value.strip():
        raise click.BadParameter("it is empty. Give a value, or leave the flag out.")
    if value and value.encode(errors="replace").decode() != value:
        raise click.BadParameter("it is not UTF-8. Check the terminal's encoding.")
    return value and value.strip()


def turn_options(command: F) -> F:
    """Each has the name of a field of `Options`."""
    for option in (
        json_option,
        click.option(
            "--timeout",
            type=click.IntRange(min=0),
            metavar="SECONDS",
            help="Stop the turn after this long; 0 for never.",
        ),
        click.option(
            "--thinking",
            type=click.Choice(get_args(ThinkingLevel), case_sensitive=False),
            help="How much the model reasons.",
        ),
        click.option("--model", metavar="REF", callback=named, help="provider/model, or an alias."),
        click.option("--agent", metavar="ID", callback=named, help="The agent that answers."),
    ):
        command = option(command)
    return command


def message_text(given: str | None, file: BinaryIO | None, usage: str) -> str:
    if (given is None) == (file is None):
        raise OpenClawError(f"Give one message: {usage}, or --message-file PATH.")
    if file:
        if len(data := file.read(LARGEST_MESSAGE + 1)) > LARGEST_MESSAGE:
            raise OpenClawError(
                f"{file.name} is larger than {LARGEST_MESSAGE >> 20} MB. "
                "Put it in the workspace, and ask the agent to read it."
            )
        if "\0" in (given := decoded(data)):
            raise OpenClawError(f"{file.name} is not a text file. Save it as plain text.")
    if not (given and given.strip()):
        raise OpenClawError("The message is empty. Write what the agent should do.")
    return given


def decoded(data: bytes) -> str:
    return decode_text(data)[0].removeprefix("\ufeff")
