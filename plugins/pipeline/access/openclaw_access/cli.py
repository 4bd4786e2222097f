"""`openclaw pairing`."""

import click

from openclaw import Host, OpenClawError
from openclaw.cli import json_option, show, table, with_host
from openclaw.kit.times import milliseconds, stamp

from .admitting import admit, only, role_of, who
from .pairing import Pairing, Record

account_option = click.option("--account", help="Only this account of the channel.")


@click.group()
def pairing() -> None:
    """Let strangers who asked with a code write to the bot."""


@pairing.command("list")
@click.argument("channel", required=False)
@account_option
@json_option
@with_host
async def list_(host: Host, channel: str | None, account: str | None) -> None:
    """Show open requests, and who is paired."""
    requests = only(await Pairing(host).pending(), channel, account)
    paired = only(await Pairing(host).paired(), channel, account)
    paired = [record | {"role": await role_of(host, record)} for record in paired]

    def rows(records: list[Record], first: str) -> list[list[str]]:
        return [
            [r[first], r["channel"], r["account"], r["id"], who(r), stamp(r["at"])] for r in records
        ]

    headings = ["CHANNEL", "ACCOUNT", "SENDER", "NAME"]
    texts = [
        table(["CODE", *headings, "ASKED"], rows(requests, "code")) if requests else "No requests.",
        table(["ROLE", *headings, "PAIRED"], rows(paired, "role")) if paired else "",
    ]
    data = {"requests": [*map(_shown, requests)], "paired": [*map(_shown, paired)]}
    show(data, "\n\n".join(filter(None, texts)))


@pairing.command()
@click.argument("channel")
@click.argument("code", required=False)
@account_option
@click.option("--notify", is_flag=True, help="Tell the sender.")
@click.option("--guest", is_flag=True, help="Do not make the first sender paired the owner.")
@json_option
@with_host
async def approve(
    host: Host, channel: str, code: str | None, account: str | None, notify: bool, guest: bool
) -> None:
    """Let the sender with that CODE write to the bot directly. CHANNEL may be left out."""
    request = await Pairing(host).find(code and channel.lower(), account, code or channel)
    role = await admit(host, request, may_own=not guest, notify=notify)
    rights = "the owner, who can run commands on this computer" if role == "owner" else "a guest"
    name = f" ({who(request)})" if who(request) else ""
    sender = f"{request['channel']} sender {request['id']}{name}"
    show({"ok": True, "role": role, **_shown(request)}, f"Paired {sender} as {rights}.")


@pairing.command()
@click.argument("channel")
@click.argument("code", required=False)
@account_option
@json_option
@with_host
async def reject(host: Host, channel: str, code: str | None, account: str | None) -> None:
    """Close a request, to make room for another."""
    request = await Pairing(host).find(code and channel.lower(), account, code or channel)
    await Pairing(host).close(request)
    show({"ok": True, **_shown(request)}, f"Rejected {request['channel']} sender {request['id']}.")


@pairing.command()
@click.argument("channel")
@click.argument("sender")
@account_option
@json_option
@with_host
async def revoke(host: Host, channel: str, sender: str, account: str | None) -> None:
    """Undo a sender's pairing."""
    paired = only(await Pairing(host).paired(), channel.lower(), account)
    if not (found := [record for record in paired if record["id"] == sender]):
        raise OpenClawError(f"{channel} sender {sender} is not paired. See: openclaw pairing list")
    for record in found:
        await Pairing(host).revoke(record)
    said = f"{channel} sender {sender} is no longer paired."
    show({"ok": True, "revoked": [*map(_shown, found)]}, said)


def _shown(record: Record) -> Record:
    return record | {"at": milliseconds(record["at"])}
