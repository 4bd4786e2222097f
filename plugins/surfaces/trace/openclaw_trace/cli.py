"""`openclaw trace`."""

import time
from itertools import groupby

import click

from openclaw import Host
from openclaw.cli import json_option, show, table, with_host

from .story import Json, find, recent, story

LISTED, EXCERPT_CHARS = 20, 60


@click.command()
@click.argument("name", metavar="[last|ID]", default="last")
@click.option("--list", "listing", is_flag=True, help="List recent messages instead.")
@click.option("--all", "everything", is_flag=True, help="Also show the plugins that abstained.")
@json_option
@with_host
async def trace(host: Host, name: str, listing: bool, everything: bool) -> None:
    """Show which plugin decided what for one message, and how long it took.

    ID is a number from --list, a turn's id, or the message's id on its platform.
    """
    if listing:
        stories = [await story(host, event) for event in await recent(host, LISTED)]
        rows = [
            [f"#{s['id']}", _time(s), _sender(s), _excerpt(s), s["verdict"][:70]] for s in stories
        ]
        text = table(["ID", "AT", "FROM", "TEXT", "OUTCOME"], rows) if rows else "No messages."
        show(
            {"messages": [{k: v for k, v in s.items() if k != "steps"} for s in stories]},
            host.config.redact(text),
        )
        return
    found = await story(host, await find(host, name))
    head = f'#{found["id"]}  {_time(found)}  from {_sender(found)}: "{_excerpt(found)}"'
    steps = table(["STAGE", "PLUGIN", "MS", "SAID"], _rows(found["steps"], everything))
    show(found, host.config.redact(f"{head}\n\n{steps}\n\n{found['verdict']}"))


def _rows(steps: list[Json], everything: bool) -> list[list[str]]:
    rows = []
    for (hook, _), group in groupby(steps, key=lambda step: (step["hook"], step.get("turn"))):
        quiet: list[Json] = []
        said_before = None
        for step in group:
            # A wrapper that passes a result on says the same as the plugin before it.
            passes_on = hook != "build_context" and step.get("said") == said_before
            if everything or not (passes_on or "said" not in step):
                spent = f"{step['ms']:.1f}" if "ms" in step else ""
                rows.append([hook, step["plugin"], spent, step.get("said", "-")])
                said_before = step.get("said")
            else:
                quiet.append(step)
        if quiet and (said_before is None or sum(step.get("ms", 0) for step in quiet) >= 50):
            names = ", ".join(dict.fromkeys(step["plugin"] for step in quiet))
            rows.append(
                [hook, "-", f"{sum(s.get('ms', 0) for s in quiet):.1f}", f"no change by {names}"]
            )
    return rows


def _time(found: Json) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(found["at"]))


def _sender(found: Json) -> str:
    chat, sender = found["message"]["chat"], found["message"]["sender"]
    group = "" if chat["kind"] == "direct" else f" in {chat['id']}"
    return f"{chat['channel']}:{sender['id']}{group}"


def _excerpt(found: Json) -> str:
    text = " ".join(found["message"]["text"].split())
    return "".join(filter(str.isprintable, text[:EXCERPT_CHARS])) + "…" * (
        len(text) > EXCERPT_CHARS
    )
