"""`openclaw audit`."""

import json
import re
from datetime import datetime
from typing import Any

import click

from openclaw import Host, OpenClawError
from openclaw.cli import json_option, show, table, with_host
from openclaw.kit.approvals import one_line
from openclaw.kit.cli import not_blank
from openclaw.kit.times import stamp

from .calls import OUTCOMES, Filters, Json, find

UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
SHOWN_CHARACTERS = 60


@click.command()
@click.option("--since", metavar="TIME", help="Such as 2h, 7d, 2025-01-31 or 2025-01-31T09:00.")
@click.option("--until", metavar="TIME", help="In the same forms.")
@click.option("--agent", metavar="ID", callback=not_blank, help="Only this agent's calls.")
@click.option("--session", metavar="KEY", callback=not_blank, help="A session's key or id.")
@click.option("--sender", metavar="WHO", callback=not_blank, help="ID, CHANNEL:ID, owner or guest.")
@click.option("--tool", metavar="NAME", callback=not_blank, help="A name; * matches anything.")
@click.option("--outcome", type=click.Choice(OUTCOMES), multiple=True, help="It may be repeated.")
@click.option(
    "--limit", type=click.IntRange(min=0), default=50, help="The last N calls: 50, or 0 for all."
)
@json_option
@with_host
async def audit(
    host: Host,
    /,
    since: str | None,
    until: str | None,
    outcome: tuple[str, ...],
    limit: int,
    **names: Any,
) -> None:
    """List tool calls, with who caused each and who allowed or denied it."""
    filters = Filters(
        since=_moment("--since", since, host.now(), 0),
        until=_moment("--until", until, host.now(), float("inf")),
        outcomes=outcome or OUTCOMES,
        **names,
    )
    if filters.since > filters.until:
        raise OpenClawError("--since is later than --until. Swap them.")
    found = await find(host, filters, limit and limit + 1)
    more = 0 < limit < len(found)
    calls = host.config.redact(found[more:])  # a secret may be known only since its call
    headings = ["AT", "FROM", "SESSION", "TOOL", "OUTCOME", "DECIDED BY", "ARGUMENTS"]
    text = table(headings, [_row(call) for call in calls]) if calls else "No tool call matches."
    if more:
        text += "\nThere are earlier ones. Raise --limit, or narrow the search."
    show({"calls": calls, "hasMore": more}, text)


def _moment(flag: str, text: str | None, now: float, otherwise: float) -> float:
    if text is None:
        return otherwise
    if ago := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", text.strip()):
        return now - float(ago[1]) * UNITS[ago[2]]
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError):
        raise OpenClawError(
            f'{flag} "{text}" is not a time. Write 2h, 7d, 2025-01-31 or 2025-01-31T09:00.'
        ) from None


def _row(call: Json) -> list[str]:
    sender, arguments = call["sender"], call["arguments"]
    said = arguments["command"] if arguments.keys() == {"command"} else None
    said = one_line(said if isinstance(said, str) else json.dumps(arguments, ensure_ascii=False))
    return [
        stamp(call["at"] / 1000, with_seconds=True),
        one_line(f"{call['chat']['channel']}:{sender['id']} ({sender['role']})"),
        one_line(call["sessionKey"].removeprefix("agent:")),
        one_line(call["tool"])[:SHOWN_CHARACTERS],
        call["outcome"],
        one_line(_decider(call)),
        said[:SHOWN_CHARACTERS] + "…" * (len(said) > SHOWN_CHARACTERS),
    ]


def _decider(call: Json) -> str:
    plugins = ", ".join(call["decidedBy"])
    if not (approval := call["approval"]):
        return "the owner, always" if "approvals" in call["decidedBy"] else plugins
    answer = {True: "allowed", False: "denied", None: "unanswered"}[approval["allowed"]]
    by = "" if approval["allowed"] is None else f" by {approval['by'] or 'default'}"
    then = (
        f", then denied by {plugins}" if approval["allowed"] and call["outcome"] == "denied" else ""
    )
    return f"approval {approval['id']} {answer}{by}{then}"
