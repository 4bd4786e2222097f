"""`openclaw nodes`: listing and pairing."""

from typing import Any

import click

from openclaw import OpenClawError
from openclaw.cli import show, table
from openclaw.kit.cli import Target, with_target
from openclaw.kit.client import local_gateway

from ..choosing import SHORT_ID, label
from ..node.pairing import setup_code
from . import using

Json = dict[str, Any]
node_option = click.option("--node", required=True, help="Its name, its address, or its id.")


@click.group(commands=using.COMMANDS)
def nodes() -> None:
    """Pair and use the phones and computers that serve the agent."""


@nodes.command()
@click.option("--connected", is_flag=True, help="Only those that are connected.")
@with_target
async def status(target: Target, connected: bool) -> None:
    """Show the paired nodes, and what each can do."""
    async with target.connected() as client:
        found = await client.call("node.list")
    found["nodes"] = [node for node in found["nodes"] if node["connected"] or not connected]
    show(found, _paired(found["nodes"]))


@nodes.command("list")
@click.option("--connected", is_flag=True, help="Only those that are connected.")
@with_target
async def list_(target: Target, connected: bool) -> None:
    """Show the requests that wait, and the paired nodes."""
    async with target.connected() as client:
        waiting = (await client.call("node.pair.list"))["pending"]
        known = (await client.call("node.list"))["nodes"]
    known = [node for node in known if node["connected"] or not connected]
    tables = [*([_waiting(waiting)] if waiting else []), _paired(known)]
    show({"pending": waiting, "paired": known}, "\n\n".join(tables))


@nodes.command()
@node_option
@with_target
async def describe(target: Target, node: str) -> None:
    """Show one node."""
    async with target.connected() as client:
        found = await client.call("node.describe", {"nodeId": node})
    facts = {
        "Name": found["displayName"],
        "Id": found["nodeId"],
        "Platform": found["platform"],
        "Paired from": found["remoteIp"],
        "Connected": "yes" if found["connected"] else "no",
        "Commands": ", ".join(found["commands"]) or "none",
        "Off in gateway.nodes.commands": ", ".join(found["blockedCommands"]),
        "Waiting for approval": ", ".join(found["pendingCommands"]),
    }
    show(found, "\n".join(f"{name}: {fact}" for name, fact in facts.items() if fact))


@nodes.command()
@click.option("--public-url", help="How the node reaches the gateway, such as wss://example.org.")
@with_target
async def invite(target: Target, public_url: str | None) -> None:
    """Print a command that pairs another computer, once, within two minutes."""
    endpoint = target.endpoint or local_gateway(target.config)
    async with target.connected() as client:
        invitation = await client.call("device.pair.invite", {"role": "node"})
    url = (public_url or (endpoint.url if endpoint else "")).rstrip("/")
    url = f"ws{url[4:]}" if url.startswith("http") else url
    if not url.startswith(("ws://", "wss://")):
        raise OpenClawError("--public-url must begin with ws:// or wss://.")
    code = setup_code(url, invitation["code"])
    show(
        {"setupCode": code, "url": url, "expiresInMs": invitation["expiresInMs"]},
        f"On the other computer, within two minutes, run:\n\n  openclaw node run --pair {code}\n\n"
        f"It connects to {url}. For another address, give --public-url.",
    )


@nodes.command()
@with_target
async def pending(target: Target) -> None:
    """Show the requests that wait."""
    async with target.connected() as client:
        waiting = (await client.call("node.pair.list"))["pending"]
    show(waiting, _waiting(waiting) if waiting else "No node is waiting.")


@nodes.command()
@click.argument("request")
@with_target
async def approve(target: Target, request: str) -> None:
    """Let a node in, with the commands that it offers."""
    chosen, answer = await _decide(target, "approve", request)
    show(answer, f"Approved {label(chosen)} for: {', '.join(chosen['commands']) or 'no commands'}.")


@nodes.command()
@click.argument("request")
@with_target
async def reject(target: Target, request: str) -> None:
    """Turn a request down."""
    chosen, answer = await _decide(target, "reject", request)
    show(answer, f"Rejected {label(chosen)}.")


@nodes.command()
@node_option
@with_target
async def remove(target: Target, node: str) -> None:
    """Forget a node, and close its connections."""
    async with target.connected() as client:
        chosen = await client.call("node.describe", {"nodeId": node})
        answer = await client.call("node.pair.remove", {"nodeId": chosen["nodeId"]})
    show(answer, f"Removed {label(chosen)}.")


@nodes.command()
@node_option
@click.option("--name", required=True, help="The new name.")
@with_target
async def rename(target: Target, node: str, name: str) -> None:
    """Give a node another name."""
    async with target.connected() as client:
        chosen = await client.call("node.describe", {"nodeId": node})
        answer = await client.call("node.rename", {"nodeId": chosen["nodeId"], "displayName": name})
    show(answer, f"{label(chosen)} is now {label(answer)}.")


async def _decide(target: Target, verb: str, beginning: str) -> tuple[Json, Json]:
    async with target.connected() as client:
        waiting = (await client.call("node.pair.list"))["pending"]
        found = [one for one in waiting if beginning and one["requestId"].startswith(beginning)]
        if len(found) != 1:
            cause = "Give more of the request's id" if found else "There is no such request"
            raise OpenClawError(f"{cause}. See: openclaw nodes pending")
        return found[0], await client.call(
            f"node.pair.{verb}", {"requestId": found[0]["requestId"]}
        )


def _waiting(requests: list[Json]) -> str:
    rows = [
        [r["requestId"], r["displayName"], r["remoteIp"], ", ".join(r["commands"])]
        for r in requests
    ]
    return table(["WAITING REQUEST", "NAME", "ADDRESS", "COMMANDS"], rows)


def _paired(known: list[Json]) -> str:
    rows = [
        [
            node["nodeId"][:SHORT_ID],
            node["displayName"],
            node["platform"],
            "connected" if node["connected"] else "away",
            ", ".join(node["commands"]) or "-",
        ]
        for node in known
    ]
    if not rows:
        return "There is no node. To add one, run: openclaw nodes invite"
    return table(["NODE", "NAME", "PLATFORM", "STATE", "COMMANDS"], rows)
