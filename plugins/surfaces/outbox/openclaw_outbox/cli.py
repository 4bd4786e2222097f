"""`openclaw outbox`."""

import click

from openclaw import Host
from openclaw.cli import json_option, show, table, with_host

from .letters import letters, settle


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def outbox(context: click.Context) -> None:
    """Show messages that wait to be delivered, and dead letters that were given up."""
    if context.invoked_subcommand is None:
        context.invoke(list_)


@outbox.command("list")
@json_option
@with_host
async def list_(host: Host) -> None:
    """Dead letters first. --json has their whole text."""
    found = await letters(host)
    rows = [
        [one[key] for key in ("id", "state", "to", "attempts", "excerpt", "error")] for one in found
    ]
    listing = table(["ID", "STATE", "TO", "TRIES", "TEXT", "LAST ERROR"], rows)
    show({"parts": found}, listing if found else "Everything was delivered.")


@outbox.command()
@click.argument("which", metavar="ID|all")
@json_option
@with_host
async def retry(host: Host, which: str) -> None:
    """Have the gateway send dead letters again. An ID may be cut to six characters."""
    said = await settle(host, "retry", which)
    show({"ok": True, "message": said}, said)


@outbox.command()
@click.argument("which", metavar="ID|all")
@json_option
@with_host
async def discard(host: Host, which: str) -> None:
    """Erase dead letters. An ID may be cut to six characters."""
    said = await settle(host, "discard", which)
    show({"ok": True, "message": said}, said)
