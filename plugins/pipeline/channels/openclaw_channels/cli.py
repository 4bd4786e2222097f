"""`openclaw channels`."""

import sys
from typing import Any

import click
import trio

from openclaw import Config, Host, OpenClawError
from openclaw.cli import json_option, load_config, show, table, with_host
from openclaw.errors import describe, did_you_mean
from openclaw.kit.chats import account_id
from openclaw.kit.client import connect, find_gateway
from openclaw.services import Adapter, Channels

from .accounts import DEFAULT
from .hub import Hub

PROBE_SECONDS = 20
channel_option = click.option("--channel", help="Such as telegram.")
account_option = click.option("--account", help="For a second bot on one platform.")


@click.group()
def channels() -> None:
    """Add chat accounts and see how they are doing."""


def _hub(host: Host) -> Hub:
    if not isinstance(hub := host.service(Channels), Hub):
        raise OpenClawError("Another plugin runs the channels. See: openclaw plugins list")
    return hub


def _installed(config: Config) -> list[str]:
    return sorted(found.id for found in config.plugins if found.manifest.get("kind") == "channel")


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
    unserved, installed = list(_hub(host).unserved().values()), _installed(host.config)
    rows = [list(account.values()) for account in accounts]
    lines = [table(["CHANNEL", "ACCOUNT", "DIRECT", "GROUPS"], rows) if rows else "No accounts."]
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
    hub, live = _hub(host), await _live_states(host.config)
    accounts: list[dict[str, Any]] = []
    async with trio.open_nursery() as probes:
        for (channel, account), link in sorted(hub.links.items()):
            state = (live or {}).get((channel, account), {"state": "stopped", "error": ""})
            accounts.append({"channel": channel, "account": account} | state)
            if probe:
                probes.start_soon(_probe, host.config, link.adapter, accounts[-1])
    lines = [
        f"{a['channel']} ({a['account']}): {a['state']}. {a['error'] or a.get('probe', '')}".strip()
        for a in accounts
    ]
    if not accounts:
        lines.append("No accounts. Add one with: openclaw channels add")
    elif live is None:
        lines.append("No gateway is listening. Start one with: openclaw gateway")
    problems = list(hub.unserved().values())
    show({"accounts": accounts, "problems": problems}, "\n".join([*lines, *problems]))
    if problems or any(account["error"] for account in accounts):
        raise click.exceptions.Exit(1)


async def _live_states(config: Config) -> dict[tuple[str, str], dict[str, Any]] | None:
    if not (gateway := await find_gateway(config)):
        return None
    async with connect(gateway, scopes=["operator.read"]) as client:
        rows = (await client.call("channels.status"))["channelAccounts"]
    return {
        (channel, row["accountId"]): {"state": row["state"], "error": row.get("lastError", "")}
        for channel in rows
        for row in rows[channel]
    }


async def _probe(config: Config, adapter: Adapter, row: dict[str, Any]) -> None:
    try:
        with trio.move_on_after(PROBE_SECONDS):
            async with adapter.connect():
                row["probe"] = await adapter.probe()
            return
        raise OpenClawError(
            f"No answer came in {PROBE_SECONDS} s. Check the network and the proxy."
        )
    except Exception as error:
        row["error"] = config.redact(describe(error))


@channels.command()
@click.argument("name", required=False)
@channel_option
@account_option
@click.option("--token", help="Its token, or '${VARIABLE}'. It is asked for if left out.")
@click.option("--set", "others", multiple=True, metavar="KEY=VALUE", help="Any other setting.")
@json_option
def add(
    name: str | None, channel: str | None, account: str | None, token: str | None, others: list[str]
) -> None:
    """Write an account into the config. A running gateway picks it up."""
    config = load_config()
    channel, installed = (channel or name or "").lower(), _installed(config)
    if channel not in installed:
        hint = did_you_mean(channel, installed) or f" There are: {', '.join(installed)}."
        raise OpenClawError(f"Name an installed channel with --channel.{hint}")
    place = _place(config, channel, account)
    settings: dict[str, Any] = {"enabled": True} | dict(map(_setting, others))
    key = _first_secret(config, channel)
    if key and not (token or others or _has_token(config, place, account, key)):
        if not sys.stdin.isatty():
            raise OpenClawError(f"{channel} needs its {key}. Give it with --token.")
        token = click.prompt(f"{channel} {key}", hide_input=True, err=True)
    if token and not key:
        raise OpenClawError(f"{channel} has no token. Give its settings with --set KEY=VALUE.")
    settings |= {key: token.strip()} if key and token else {}
    changes: dict[Any, Any] = {(*place, *key.split(".")): value for key, value in settings.items()}
    if config.get(switch := ("channels", channel, "enabled")) is False:
        changes = {switch: True} | changes
    config.edit(changes)
    lines = [
        f"Saved {'.'.join(place)} in {config.path}.",
        "Check it with `openclaw channels status --probe`.",
        "Then run `openclaw gateway`, and write to the bot.",
    ]
    show(
        {"ok": True, "channel": channel, "account": account_id(account or DEFAULT)},
        "\n".join(lines),
    )


def _place(config: Config, channel: str, account: str | None) -> tuple[str, ...]:
    """Where the account is written, or else where it belongs."""
    name = account_id(account or DEFAULT)
    written = {account_id(key): key for key in config.get(("channels", channel, "accounts"), ())}
    if name == DEFAULT and name not in written:
        return "channels", channel
    return "channels", channel, "accounts", written.get(name, name)


def _has_token(config: Config, place: tuple[str, ...], account: str | None, key: str) -> bool:
    """Then `add` only switches it on again."""
    written = config.get(place, {})
    if account_id(account or DEFAULT) == DEFAULT:
        written |= config.get(place[:2], {})
    return key in written or "tokenFile" in written or (not account and "accounts" in written)


def _first_secret(config: Config, channel: str) -> str | None:
    """The first secret in a channel's schema is the one that `--token` sets."""
    section = config.schema["properties"]["channels"].get("properties", {}).get(channel, {})
    keys = section.get("properties", {})
    return next((key for key in keys if keys[key].get("$ref") == "#/$defs/secret"), None)


def _setting(text: str) -> tuple[str, Any]:
    import pyjson5

    key, equals, value = text.partition("=")
    if not (key and equals):
        raise click.BadParameter(f'"{text}" is not KEY=VALUE.', param_hint="--set")
    try:
        return key, pyjson5.decode(value)
    except pyjson5.Json5DecoderException:
        return key, value


@channels.command()
@click.option("--channel", required=True, help="The platform, such as telegram.")
@account_option
@click.option("--delete", is_flag=True, help="Erase its settings instead of switching it off.")
@json_option
def remove(channel: str, account: str | None, delete: bool) -> None:
    """Switch off an account, or with no --account the whole channel."""
    config, channel = load_config(), channel.lower()
    place = _place(config, channel, account) if account else ("channels", channel)
    if account and len(place) == 2 and config.get((*place, "accounts")):
        if delete:
            raise OpenClawError(
                f"The other accounts inherit the keys of channels.{channel}. Leave out --delete."
            )
        place = (*place, "accounts", DEFAULT)
    elif config.get(place) is None and (account or delete or channel not in _installed(config)):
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
    async with adapter.connect():
        await adapter.login(lambda text: click.echo(host.config.redact(text), err=True))
    where = {"channel": adapter.account.channel, "account": adapter.account.id}
    show({"ok": True} | where, "{channel} ({account}) is logged in.".format(**where))
