"""`openclaw trace`."""

import click

from openclaw import Host
from openclaw.cli import json_option, show, table, with_host
from openclaw.kit.times import stamp

from . import LISTED
from .stages import every_row, telling_rows
from .story import Json, find, recent, said, story, summary


@click.command()
@click.argument("name", metavar="[last|ID]", default="last")
@click.option("--list", "listing", is_flag=True, help="List recent messages instead.")
@click.option("--all", "everything", is_flag=True, help="Also show the plugins that abstained.")
@json_option
@with_host
async def trace(host: Host, name: str, listing: bool, everything: bool) -> None:
    """Show which plugin decided what for one message, and how long it took.

    ID is one from --list, a turn's id, or the message's id on its platform.
    """
    if listing:
        found = [await summary(host, event) for event in await recent(host, LISTED)]
        rows = [
            [s["id"], _time(s), _sender(s), _short(said(s), 30), _short(s["verdict"], 70)]
            for s in found
        ]
        text = table(["ID", "AT", "FROM", "TEXT", "OUTCOME"], rows) if rows else "No messages."
        show({"messages": found}, text)
        return
    one = await story(host, await find(host, name))
    head = f'{one["id"]}  {_time(one)}  from {_sender(one)}: "{_short(said(one), 60)}"'
    rows = (every_row if everything else telling_rows)(one["steps"])
    tools = "; ".join(f"{tool['name']} {tool['fate']}" for tool in one["tools"])
    stages = table(["STAGE", "PLUGIN", "MS", "SAID"], rows)
    paragraphs = [head, stages, tools and f"Tools: {tools}.", one["verdict"]]
    show(one, "\n\n".join(filter(None, paragraphs)))


def _time(found: Json) -> str:
    return stamp(found["at"] / 1000, with_seconds=True)


def _sender(found: Json) -> str:
    chat, sender = found["message"]["chat"], found["message"]["sender"]
    group = "" if chat["kind"] == "direct" else f" in {chat['id']}"
    return f"{chat['channel']}:{sender['id']}{group}"


def _short(text: str, limit: int) -> str:
    """A stranger wrote it, so it may hold anything."""
    text = "".join(filter(str.isprintable, " ".join(text.split())))
    return text[:limit] + "…" * (len(text) > limit)
