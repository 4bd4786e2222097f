"""`openclaw usage`."""

import click

from openclaw import Host, OpenClawError
from openclaw.cli import json_option, show, table, with_host

from .ledger import KEPT_DAYS
from .notices import amount
from .report import USUAL_DAYS, Json, report

GROUPS = {"DAY": "byDay", "AGENT": "byAgent", "MODEL": "byModel", "CAUSE": "byCause"}


@click.command()
@click.option(
    "--days",
    type=click.IntRange(1, KEPT_DAYS),
    default=USUAL_DAYS,
    show_default=True,
    help="How far back to look; 1 is today.",
)
@json_option
@with_host
async def usage(host: Host, days: int) -> None:
    """Show what model calls have used, and what is left of each cap."""
    if cause := host.plugin_errors.get("budget"):
        raise OpenClawError(f"The caps cannot be read: {cause}.")
    found = await report(host, days)
    total, span = found["total"], f"{found['from']} to {found['to']} ({found['timezone']})"
    blocks = [f"No model calls from {span}."]
    if total["calls"]:
        cost, cached = _cost(total), f"{total['cachedShare']:.0%}"
        cost = "an unknown cost" if cost == "?" else cost
        blocks = [f"{span}: {cost}, {total['tokens']:,} tokens, {cached} of the input cached."]
        for heading, key in GROUPS.items():
            headings = [heading, "CALLS", "FAILED", "INPUT", "CACHED", "OUTPUT", "COST"]
            blocks.append(table(headings, [_row(one) for one in found[key]]))
    caps = [_cap_row(cap) for cap in found["caps"]]
    headings = ["CAP FOR", "PER", "LIMIT", "USED", "LEFT", "SETTING"]
    blocks += [table(headings, caps) if caps else "No cap is set.", *_remarks(found)]
    show(found, "\n\n".join(blocks))


def _row(one: Json) -> list[str]:
    counts = (one["calls"], one["failedCalls"], one["tokens"] - one["output"])
    cost, cached = _cost(one), f"{one['cachedShare']:.0%}"
    return [one["name"], *(f"{n:,}" for n in counts), cached, f"{one['output']:,}", cost]


def _cost(one: Json) -> str:
    known = amount("usd", one["usd"])
    if not one["unpricedTokens"]:
        return known
    return f"{known} + ?" if one["usd"] else "?"


def _cap_row(cap: Json) -> list[str]:
    amounts = (amount(cap["unit"], cap[key]) for key in ("limit", "used", "left"))
    return [cap["for"], cap["period"], *amounts, cap["setting"]]


def _remarks(found: Json) -> list[str]:
    total, remarks = found["total"], []
    if total["unpricedTokens"]:
        remarks.append(
            f"? {total['unpricedTokens']:,} tokens have no known price. A money cap with no token "
            f"cap beside it counts {found['unpricedTokensPerUsd']:,} of them as $1. "
            "Give the model a `cost` under models.providers."
        )
    if total["estimatedCalls"]:
        remarks.append(
            f"Calls with estimated tokens, for lack of a count: {total['estimatedCalls']:,}."
        )
    return remarks
