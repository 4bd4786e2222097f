"""`openclaw devices`."""

from typing import Any

import click

from openclaw import OpenClawError
from openclaw.cli import show, table
from openclaw.kit.cli import Target, with_target
from openclaw.kit.client import Client

Json = dict[str, Any]
SHORT_ID = 12
device_option = click.option("--device", required=True, help="Its id, or the beginning of it.")
role_option = click.option(
    "--role",
    type=click.Choice(["operator", "node"]),
    default="operator",
    help="The token's role; by default operator.",
)


@click.group()
def devices() -> None:
    """Pair the apps and computers that connect to the gateway."""


@devices.command("list")
@with_target
async def list_(target: Target) -> None:
    """Show the requests that wait, and the paired devices."""
    async with target.connected() as client:
        found = await client.call("device.pair.list")
    pending = [[one["requestId"], *_cells(one, [one["role"]])] for one in found["pending"]]
    paired = [[one["deviceId"][:SHORT_ID], *_cells(one, one["roles"])] for one in found["paired"]]
    headings = ["NAME", "ADDRESS", "ROLE", "SCOPES"]
    tables = [
        table([first, *headings], rows)
        for first, rows in (("WAITING REQUEST", pending), ("PAIRED DEVICE", paired))
        if rows
    ]
    show(found, "\n\n".join(tables) or "No device is paired, and none is waiting.")


@devices.command()
@click.argument("request", required=False)
@click.option("--latest", is_flag=True, help="The newest request.")
@with_target
async def approve(target: Target, request: str | None, latest: bool) -> None:
    """Let a device in, with the scopes that it asked for."""
    if bool(request) == latest:
        raise click.UsageError("Give either a request's id or --latest.")
    async with target.connected() as client:
        chosen = await _pick(client, "pending", request)
        answer = await client.call("device.pair.approve", {"requestId": chosen["requestId"]})
    rights = ", ".join(chosen["scopes"] or chosen.get("commands", ())) or chosen["role"]
    show(answer, f"Approved {_name(chosen)} for {rights}. It can connect now.")


@devices.command()
@click.argument("request")
@with_target
async def reject(target: Target, request: str) -> None:
    """Turn a request down."""
    async with target.connected() as client:
        chosen = await _pick(client, "pending", request)
        answer = await client.call("device.pair.reject", {"requestId": chosen["requestId"]})
    show(answer, f"Rejected {_name(chosen)}.")


@devices.command()
@click.argument("device")
@with_target
async def remove(target: Target, device: str) -> None:
    """Forget a device, and close its connections."""
    async with target.connected() as client:
        chosen = await _pick(client, "paired", device)
        answer = await client.call("device.pair.remove", {"deviceId": chosen["deviceId"]})
    show(answer, f"Removed {_name(chosen)}.")


@devices.command()
@click.option("--yes", is_flag=True, help="Confirm it.")
@click.option("--pending", is_flag=True, help="Also reject the requests that wait.")
@with_target
async def clear(target: Target, yes: bool, pending: bool) -> None:
    """Forget every device."""
    if not yes:
        raise click.UsageError("This removes every paired device. Add --yes if you mean that.")
    async with target.connected() as client:
        found = await client.call("device.pair.list")
        rejected = [one["requestId"] for one in found["pending"]] if pending else []
        removed = [one["deviceId"] for one in found["paired"]]
        for request in rejected:
            await client.call("device.pair.reject", {"requestId": request})
        for device in sorted(removed, key=lambda device: device == client.device):  # itself last
            await client.call("device.pair.remove", {"deviceId": device})
    said = f"Devices removed: {len(removed)}. Requests rejected: {len(rejected)}."
    show({"removedDevices": removed, "rejectedPending": rejected}, said)


@devices.command()
@device_option
@role_option
@with_target
async def rotate(target: Target, device: str, role: str) -> None:
    """Replace a device's token, and print the new one."""
    async with target.connected() as client:
        chosen = await _pick(client, "paired", device)
        params = {"deviceId": chosen["deviceId"], "role": role}
        answer = await client.call("device.token.rotate", params)
    show(answer, f"The new token of {_name(chosen)} is: {answer['token']}")


@devices.command()
@device_option
@role_option
@with_target
async def revoke(target: Target, device: str, role: str) -> None:
    """Take one role and its token from a device, and close those connections."""
    async with target.connected() as client:
        chosen = await _pick(client, "paired", device)
        params = {"deviceId": chosen["deviceId"], "role": role}
        answer = await client.call("device.token.revoke", params)
    show(answer, f"Revoked the role {role} of {_name(chosen)}.")


async def _pick(client: Client, among: str, beginning: str | None) -> Json:
    """With no beginning of an id, the newest."""
    what, key = ("request", "requestId") if among == "pending" else ("device", "deviceId")
    rows: list[Json] = (await client.call("device.pair.list"))[among]
    found = rows[-1:] if beginning is None else [r for r in rows if r[key].startswith(beginning)]
    if len(found) != 1 or beginning == "":
        cause = f"Give more of the {what}'s id" if found else f"There is no such {what}"
        raise OpenClawError(f"{cause}. See: openclaw devices list")
    return found[0]


def _cells(device: Json, roles: list[str]) -> list[str]:
    scopes = ", ".join(scope.removeprefix("operator.") for scope in device["scopes"])
    return [
        device.get("displayName", ""),
        device.get("remoteIp", ""),
        ", ".join(roles),
        scopes or ", ".join(device.get("commands", ())) or "-",
    ]


def _name(device: Json) -> str:
    return f'"{device.get("displayName", "")}" ({device["deviceId"][:SHORT_ID]})'
