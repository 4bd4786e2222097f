"""`openclaw approvals`."""

import time

import click

from openclaw import Host, OpenClawError
from openclaw.cli import json_option, show, table, with_host
from openclaw.kit.approvals import quoted
from openclaw.kit.times import milliseconds
from openclaw.services import Approvals, Decision

from . import shapes, wording
from .desk import DECISIONS, Desk


@click.group()
def approvals() -> None:
    """Answer the tool calls that wait, and manage those that are always allowed."""


@approvals.command()
@json_option
@with_host
async def pending(host: Host) -> None:
    """Show, whole, each call that waits."""
    desk, found, texts = _desk(host), [], []
    for approval in await desk.pending():
        found.append(await shapes.waiting(host, desk, approval))
        request = found[-1]["request"]
        texts.append(
            f"{approval.id}  {request['tool']}, for {request['origin']}\n"
            f"Why: {request['reason']}\n{quoted(request['command'])}\n"
            f"It is denied in {wording.time_left(approval, host.now())}, unless you run: "
            f"openclaw approvals resolve {approval.id} {'|'.join(request['allowedDecisions'])}"
        )
    show({"approvals": found}, "\n\n".join(texts) or "Nothing waits for your approval.")


@approvals.command()
@click.argument("approval_id", metavar="ID")
@click.argument("decision", type=click.Choice(DECISIONS))
@json_option
@with_host
async def resolve(host: Host, approval_id: str, decision: Decision) -> None:
    """Answer one. Its turn goes on in the gateway, or when one is next started."""
    answer = await _desk(host).answer(approval_id, decision, by="cli")
    data = {"ok": True, "id": approval_id, "decision": answer.decision}
    show(data, wording.confirmation(answer, decision))


@approvals.command()
@json_option
@with_host
async def get(host: Host) -> None:
    """Show when commands ask, and how many calls are always allowed."""
    found = await shapes.settings(host, _desk(host))
    defaults = found["file"]["defaults"]
    lines = [f"{key}: {defaults.get(key, 'not set')}" for key in ("mode", "security", "ask")]
    lines.append(f"askFallback: {defaults['askFallback']}")
    for agent, own in found["file"]["agents"].items():
        lines.append(f"standing approvals of agent {agent}: {len(own['allowlist'])}")
    lines.append("To see whether a command would ask: openclaw policy explain --command COMMAND")
    show(found, "\n".join(lines))


@approvals.group()
def standing() -> None:
    """The calls that were answered with allow-always."""


@standing.command("list")
@click.option("--agent", metavar="ID", help="Only this agent's.")
@json_option
@with_host
async def list_standing(host: Host, agent: str | None) -> None:
    """List them."""
    grants = [g for g in await _desk(host).standing.grants() if agent in (None, g["agent"])]
    rows = [
        [
            grant["id"],
            time.strftime("%Y-%m-%d", time.localtime(grant["at"])),
            grant["agent"],
            grant["role"],
            "sandbox" if grant["sandboxed"] else "host",
            grant["tool"],
            grant["call"].replace("\n", " ⏎ "),
        ]
        for grant in grants
    ]
    headings = ["ID", "SINCE", "AGENT", "FOR", "ON", "TOOL", "CALL"]
    shown = [grant | {"at": milliseconds(grant["at"])} for grant in grants]
    show({"standing": shown}, table(headings, rows) if rows else "No call is always allowed.")


@standing.command()
@click.argument("grant_id", metavar="ID")
@json_option
@with_host
async def remove(host: Host, grant_id: str) -> None:
    """Have that call ask again."""
    await _desk(host).standing.revoke(grant_id)
    show({"ok": True, "id": grant_id}, f"Removed {grant_id}. That call asks again.")


def _desk(host: Host) -> Desk:
    if not isinstance(desk := host.service(Approvals), Desk):
        raise OpenClawError("Another plugin takes the approvals. See: openclaw plugins list")
    return desk
