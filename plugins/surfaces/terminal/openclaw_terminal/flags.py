"""The flags that `agent`, `agent exec` and `chat` share, and the message's text."""

from collections.abc import Callable
from typing import Any, BinaryIO, TypeVar, get_args

import click

from openclaw import OpenClawError, ThinkingLevel
from openclaw.cli import json_option
from openclaw.files import decode_text
from openclaw.kit.cli import not_blank

F = TypeVar("F", bound=Callable[..., Any])
LARGEST_MESSAGE = 4 * 2**20

message_file_option = click.option(
    "--message-file",
    type=click.File("rb"),
    metavar="PATH",
    help="Read the message from a file; - is standard input.",
)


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
        click.option(
            "--model", metavar="REF", callback=not_blank, help="provider/model, or an alias."
        ),
        click.option("--agent", metavar="ID", callback=not_blank, help="The agent that answers."),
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
