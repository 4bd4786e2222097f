"""`openclaw channels`."""

from functools import partial
from typing import Any

import click

from openclaw import Host, OpenClawError
from openclaw.cli import json_option, load_config, show, table, with_host
from openclaw.services import Channels

from .accounts import DEFAULT, installed_channels, place_of
from .adding import account_option, add, channel_option
from .hub import Hub
from .probing import account_states, live_states, needs_linking

HELD = "The gateway holds this account's session. Stop the gateway, {}, and start it again."


@click.group()
def channels() -> None:
    """Add chat accounts and see how they are doing."""


channels.add_command(add)


def _hub(host: Host) -> Hub:
    if not isinstance(hub := host.service(Channels), Hub):
        raise OpenClawError("Another plugin runs the channels. See: openclaw plugins list")
    return hub


@channels.command("list")
@json_option
@with_host
async def list_(host: Host) -> None:
    """Show the configured accounts, and the platforms that can be added."""
    accounts = [
        {"channel": channel, "account": account}
        | {"dmPolicy": link.settings.get("dmPolicy", "pairing")}
        | {"groupPolicy": link.settings.get("groupPolicy", "allowlist")}
        for (channel, account), link in sorted(_hub(host).links.items())
    ]
    unserved, installed = list(_hub(host).unserved().values()), installed_channels(host.config)
    rows = [list(account.values()) for account in accounts]
    lines = [
        table(["CHANNEL", "ACCOUNT", "DIRECT", "GROUPS"], rows) if rows else "No account is on."
    ]
    lines += [
        *unserved,
        f"Add one with `openclaw channels add --channel NAME`: {', '.join(installed)}.",
    ]
    show({"accounts": accounts, "available": installed, "problems": unserved}, "\n".join(lines))


@channels.command()
@click.option(
    "--probe", is_flag=True, help="Also check each account's credentials with its platform."
)
@json_option
@with_host
async def status(host: Host, probe: bool) -> None:
    """Show each account's state in the running gateway. Exits with 1 if one is in trouble."""
    hub, live = _hub(host), await live_states(host.config, probe=probe)
    accounts = await account_states(hub, live, probe=probe)
    lines = [_describe(account) for account in accounts]
    if not accounts:
        lines.append("No account is switched on. To add one, run: openclaw channels add")
    elif live is None:
        lines.append("No gateway is listening. Start one with: openclaw gateway")
    problems = list(hub.unserved().values())
    show({"accounts": accounts, "problems": problems}, "\n".join([*lines, *problems]))
    if problems or any(account["error"] for account in accounts):
        raise click.exceptions.Exit(1)


def _describe(row: dict[str, Any]) -> str:
    detail = row["error"] or row.get("probe", "")
    line = f"{row['channel']} ({row['account']}): {row['state']}. {detail}".strip()
    return "\n  ".join([line, *row.get("warnings", ())])


@channels.command()
@click.option("--channel", required=True, help="The platform, such as telegram.")
@account_option
@click.option("--delete", is_flag=True, help="Erase its settings instead of switching it off.")
@json_option
def remove(channel: str, account: str | None, delete: bool) -> None:
    """Switch off an account, or with no --account the whole channel."""
    config, channel = load_config(), channel.lower()
    place = place_of(config, channel, account) if account else ("channels", channel)
    if account and len(place) == 2 and config.get((*place, "accounts")):
        if delete:
            raise OpenClawError(
                f"The other accounts inherit the keys of channels.{channel}. Leave out --delete."
            )
        place = (*place, "accounts", DEFAULT)
    elif config.get(place) is None and (
        account or delete or channel not in installed_channels(config)
    ):
        raise OpenClawError(f"{'.'.join(place)} is not configured. See: openclaw channels list")
    config.edit({place: None} if delete else {(*place, "enabled"): False})
    show({"ok": True}, f"{'Erased' if delete else 'Switched off'} {'.'.join(place)}.")


@channels.command()
@channel_option
@account_option
@json_option
@with_host
async def login(host: Host, channel: str | None, account: str | None) -> None:
    """Link an account that needs it, such as by a QR code; for others, check the token."""
    adapter = _hub(host).choose(channel, account).adapter
    where = {"channel": adapter.account.channel, "account": adapter.account.id}
    live = await live_states(host.config, probe=not needs_linking(adapter)) or {}
    say = partial(_say, host)
    if not (state := live.get((where["channel"], where["account"]))):
        async with adapter.connect():
            await adapter.login(say)
    elif needs_linking(adapter):
        raise OpenClawError(HELD.format("log in"))
    elif state["error"]:
        raise OpenClawError(state["error"])
    else:
        say(state["probe"])
    show({"ok": True} | where, "{channel} ({account}) is logged in.".format(**where))


@channels.command()
@channel_option
@account_option
@json_option
@with_host
async def logout(host: Host, channel: str | None, account: str | None) -> None:
    """Unlink an account that was linked with `login`, and erase its session."""
    adapter = _hub(host).choose(channel, account).adapter
    where = {"channel": adapter.account.channel, "account": adapter.account.id}
    live = await live_states(host.config, probe=False) or {}
    if needs_linking(adapter) and (where["channel"], where["account"]) in live:
        raise OpenClawError(HELD.format("log out"))
    async with adapter.connect():
        await adapter.logout(partial(_say, host))
    show({"ok": True} | where, "{channel} ({account}) is logged out.".format(**where))


def _say(host: Host, text: str) -> None:
    click.echo(host.config.redact(text), err=True)
