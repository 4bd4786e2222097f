"""`openclaw sessions`."""

import os
import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click
import trio
from click.core import ParameterSource

from openclaw import Entry, Host, OpenClawError, Session
from openclaw.cli import json_option, printable, printable_json, table, wants_json, with_host
from openclaw.files import write_atomically
from openclaw.kit.chats import known_agent
from openclaw.kit.cli import not_blank
from openclaw.kit.times import stamp

from . import formats
from .finding import EVERY, find
from .forking import fork as fork_session

F = TypeVar("F", bound=Callable[..., Any])
POSITIVE = click.IntRange(min=1)


def _list_options(command: F) -> F:
    for option in (
        json_option,
        click.option("--limit", type=POSITIVE, default=100, metavar="N", help="At most this many."),
        click.option("--active", type=POSITIVE, metavar="MINUTES", help="Only those used lately."),
        click.option("--all-agents", is_flag=True, help="Those of every agent."),
        click.option(
            "--agent",
            metavar="ID",
            callback=not_blank,
            help="This agent's, not the default agent's.",
        ),
    ):
        command = option(command)
    return command


def _names_a_session(command: F) -> F:
    command = click.option(
        "--agent", metavar="ID", callback=not_blank, help="Whose session a bare name is."
    )(command)
    return click.argument("name", metavar="SESSION", callback=not_blank)(json_option(command))


@click.group(invoke_without_command=True, subcommand_metavar="[COMMAND]")
@_list_options
@click.pass_context
def sessions(context: click.Context, /, **options: Any) -> None:
    """List sessions. A command's SESSION is a key, a bare name such as main, or an id."""
    if not context.invoked_subcommand:
        context.invoke(list_sessions, **options)
    elif any(context.get_parameter_source(name) != ParameterSource.DEFAULT for name in options):
        raise click.UsageError(f"Put the flags after `{context.invoked_subcommand}`.", context)


@sessions.command("list")
@_list_options
@with_host
async def list_sessions(
    host: Host, agent: str | None, all_agents: bool, active: int | None, limit: int
) -> None:
    """List sessions, the latest first."""
    if agent and all_agents:
        raise OpenClawError("Give --agent or --all-agents, not both.")
    # An agent that has left the config may still have sessions.
    if agent and not await host.store.sessions(agent=agent.lower(), limit=1):
        known_agent(host.config, agent)
    agent = None if all_agents else agent.lower() if agent else host.config.default_agent
    since = host.now() - active * 60 if active else 0
    found = await host.store.sessions(agent=agent, since=since, limit=min(limit + 1, EVERY))
    found, has_more = found[:limit], len(found) > limit
    rows = [[s.key, stamp(s.updated_at), s.entries, s.usage.total, s.id] for s in found]
    text = table(["KEY", "LAST ACTIVE", "MESSAGES", "TOKENS", "ID"], _printable_cells(rows))
    text += f"\nThere are more than {limit}. Raise --limit to see them." if has_more else ""
    if not found:
        text = "No session was active then." if active else "No sessions. Start one: openclaw chat"
    data = {"count": len(found), "hasMore": has_more, "sessions": [*map(formats.summary, found)]}
    click.echo(printable_json(data, indent=2) if wants_json() else text)


@sessions.command()
@_names_a_session
@click.option("--last", type=POSITIVE, metavar="N", help="Only the last N messages.")
@click.option("--full", is_flag=True, help="Do not shorten tool calls and their results.")
@with_host
async def show(host: Host, name: str, agent: str | None, last: int | None, full: bool) -> None:
    """Print a session's messages, with their numbers."""
    session = await find(host, name, agent)
    entries = await _entries(host, session, after=max(session.entries - last, 0) if last else 0)
    _print(formats.as_data(session, entries), formats.as_text(session, entries, full=full))


@sessions.command()
@_names_a_session
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "markdown"], case_sensitive=False),
    help="The default is markdown for a .md file, and otherwise jsonl.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write this file, not standard output.",
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@with_host
async def export(
    host: Host, name: str, agent: str | None, form: str | None, output: Path | None, force: bool
) -> None:
    """Write a whole session as JSONL or Markdown."""
    session = await find(host, name, agent)
    entries = await _entries(host, session)
    form = form or (
        "markdown" if output and output.suffix.lower() in (".md", ".markdown") else "jsonl"
    )
    render = formats.as_markdown if form == "markdown" else formats.as_jsonl
    text = render(session, entries)
    if output is None or str(output) == "-":
        whole = (
            printable_json(formats.as_data(session, entries), indent=2)
            if wants_json()
            else printable(text)
        )
        click.echo(whole.removesuffix("\n").encode())  # UTF-8 like the file, in any locale
        return
    _write(output, printable(text), force)
    facts = {"key": session.key, "path": str(output.absolute()), "format": form}
    _print(facts | {"messages": len(entries)}, f"Wrote {len(entries)} messages to {output}.")


@sessions.command()
@_names_a_session
@click.argument("new_name", required=False, callback=not_blank)
@click.option("--at", type=POSITIVE, metavar="N", help="The last message to copy; see `show`.")
@with_host
async def fork(
    host: Host, name: str, agent: str | None, new_name: str | None, at: int | None
) -> None:
    """Copy a session, or its start, to go on from there."""
    source = await find(host, name, agent)
    made = await fork_session(host, source, new_name, at)
    moved = ", to keep tool calls with their results" if at and made.entries != at else ""
    _print(
        formats.summary(made) | {"forkedFrom": source.id},
        f"Copied {made.entries} messages of {source.key} to {made.key}{moved}.\n"
        f"Go on with: openclaw chat --session {shlex.quote(made.key)}",
    )


@sessions.command()
@_names_a_session
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@with_host
async def delete(host: Host, name: str, agent: str | None, yes: bool) -> None:
    """Erase a session, its earlier histories and their transcripts."""
    session = await find(host, name, agent)
    current = await host.store.session(session.key)
    if current and current.id != session.id:
        raise OpenClawError(
            f"{name} is an earlier history of {session.key}, and cannot be erased alone. "
            "Name the key to erase them all."
        )
    if not yes:
        await trio.to_thread.run_sync(_confirm_deletion, session, abandon_on_cancel=True)
    await host.store.delete_session(session.key)
    _print({"ok": True, "key": session.key, "sessionId": session.id}, f"Deleted {session.key}.")


def _confirm_deletion(session: Session) -> None:
    what = f"{session.key} ({session.entries} messages, and any from before a reset)"
    if not sys.stdin.isatty():
        raise OpenClawError(f"There is no terminal to ask at. Add --yes to erase {what}.")
    click.echo(printable(f"Erase {what}? [y/N] "), nl=False, err=True)
    if os.read(sys.stdin.fileno(), 1024).strip().lower() not in (b"y", b"yes"):
        raise OpenClawError("Nothing was deleted.")


async def _entries(host: Host, session: Session, after: int = 0) -> Sequence[Entry]:
    entries = await host.store.entries(session.id, after=after)
    return [Entry.model_validate(host.config.redact(e.model_dump(mode="json"))) for e in entries]


def _write(path: Path, text: str, force: bool) -> None:
    if path.exists() and not path.is_file():
        raise OpenClawError(f"{path} is not a regular file. Leave out --output, and use a pipe.")
    if path.exists() and not force:
        raise OpenClawError(f"{path} exists. Choose another name, or add --force to replace it.")
    try:
        write_atomically(path, text.encode(errors="replace"), mode=0o600)
    except OSError as error:
        raise OpenClawError(
            f"{path} cannot be written: {error.strerror}. Check its folder, mode and free space."
        ) from error


def _printable_cells(rows: list[list[Any]]) -> list[list[Any]]:
    return [[printable(str(cell)) for cell in row] for row in rows]


def _print(data: Any, text: str) -> None:
    click.echo(printable_json(data, indent=2) if wants_json() else printable(text))
