"""`openclaw agent`: one message, one answer."""

import uuid
from typing import Any, BinaryIO

import click
from click.core import ParameterSource

from openclaw import Config, OpenClawError, Options
from openclaw.cli import load_config, printable, wants_json
from openclaw.kit.cli import not_blank

from .flags import message_file_option, message_text, turn_options
from .plain import PlainView
from .request import Recipient, Request
from .result import Result


@click.group(invoke_without_command=True, subcommand_metavar="[exec PROMPT]")
@click.option("-m", "--message", metavar="TEXT", help="What to say.")
@message_file_option
@click.option("--session-key", metavar="KEY", callback=not_blank, help="A session's key or name.")
@click.option(
    "--session-id", metavar="ID", callback=not_blank, help="A session's id, or a new name."
)
@click.option("-t", "--to", metavar="ID", callback=not_blank, help="Use this recipient's session.")
@click.option("--channel", metavar="NAME", callback=not_blank, help="The channel of --to.")
@click.option("--deliver", is_flag=True, help="Also send the answer to --reply-to, or else --to.")
@click.option("--reply-to", metavar="ID", callback=not_blank, help="Who gets the answer.")
@click.option(
    "--reply-channel", metavar="NAME", callback=not_blank, help="The channel of --reply-to."
)
@click.option(
    "--reply-account", metavar="ID", callback=not_blank, help="The account that sends the answer."
)
@click.option("--local", is_flag=True, help="Run the turn in this process, not in the gateway.")
@turn_options
@click.pass_context
def agent(
    context: click.Context,
    /,
    message: str | None,
    message_file: BinaryIO | None,
    session_key: str | None,
    session_id: str | None,
    to: str | None,
    channel: str | None,
    deliver: bool,
    reply_to: str | None,
    reply_channel: str | None,
    reply_account: str | None,
    local: bool,
    **options: Any,
) -> None:
    """Send the agent one message and print its answer."""
    if context.invoked_subcommand:
        if any(context.get_parameter_source(p) != ParameterSource.DEFAULT for p in context.params):
            raise OpenClawError("Put the flags after `exec`. See: openclaw agent exec --help")
        return
    if session_key and session_id:
        raise OpenClawError("Give --session-key or --session-id, not both.")
    if deliver and not (reply_to or to):
        raise OpenClawError("--deliver needs a recipient. Add --to or --reply-to.")
    request = Request(
        text=message_text(message, message_file, '-m "TEXT"'),
        options=Options(session=session_key or session_id, deliver=False, **options),
        peer=Recipient(to, channel) if to else None,
        deliver_to=Recipient(reply_to or to or "", reply_channel or channel, reply_account)
        if deliver
        else None,
    )
    if not deliver and (reply_to or reply_channel or reply_account):
        PlainView().notice("warning: without --deliver, the --reply flags send nothing.")
    _answer(request, local=local)


@agent.command("exec")
@click.argument("prompt", required=False)
@message_file_option
@turn_options
def exec_once(prompt: str | None, message_file: BinaryIO | None, **options: Any) -> None:
    """Answer PROMPT in a new session, and erase that session afterwards."""
    text = message_text(prompt, message_file, 'exec "TEXT"')
    session = f"exec:{uuid.uuid4()}"
    request = Request(text, Options(session=session, deliver=False, **options), throwaway=True)
    _answer(request, local=True)


def _answer(request: Request, *, local: bool) -> None:
    result = _run(load_config(), request, local=local)
    if result.failure and wants_json() and not result.failed:
        raise click.exceptions.Exit(1)  # standard output has its one JSON document, which says so
    if result.failure:
        raise OpenClawError(printable(result.failure))


def _run(config: Config, request: Request, *, local: bool) -> Result:
    import trio

    from openclaw.kit.client import find_gateway

    if not local and (gateway := trio.run(find_gateway, config)):
        from . import remote

        return trio.run(remote.run_once, config, gateway, request, PlainView())
    from .local import run_once

    return run_once(config, request, PlainView())
