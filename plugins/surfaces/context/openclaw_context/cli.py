"""`openclaw context`."""

import click

from openclaw import Host
from openclaw.cli import json_option, show, with_host

from . import VIEWS, preview
from .wording import worded


@click.command()
@click.argument("view", type=click.Choice(VIEWS), default="list")
@click.option("--session", help="A session's key, id or name. The default is the main one.")
@click.option("--agent", help="The agent. The default is the only or the chosen one.")
@json_option
@with_host
async def context(host: Host, view: str, session: str | None, agent: str | None) -> None:
    """Show a session's next request, and what each part costs. No model is called.

    `detail` lists every section and tool; --json also has the whole request.
    """
    report = await preview(host, session, agent)
    show(report, worded(report, detail=view == "detail").replace("`", ""))
