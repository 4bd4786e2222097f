"""`openclaw node`."""

import os
import signal
from dataclasses import replace
from functools import partial

import click
import trio

from openclaw import Config, Host, OpenClawError
from openclaw.cli import printable, with_host
from openclaw.errors import did_you_mean
from openclaw.kit.client import Endpoint, find_gateway

from ..node.commands import COMMANDS
from ..node.pairing import Pairing, read_setup_code
from ..node.staying import PAIR_AGAIN, stay_connected


@click.group()
def node() -> None:
    """Make this computer a node of a gateway."""


@node.command()
@click.option("--pair", metavar="CODE", help="A setup code, from `openclaw nodes invite`.")
@click.option("--host", "address", help="The gateway's name or address.")
@click.option("--port", type=click.IntRange(1, 65535), help="Its port; by default 18789.")
@click.option("--context-path", default="", help="Its path behind a proxy.")
@click.option("--tls/--no-tls", default=False, help="Connect with wss.")
@click.option("--display-name", help="By default, this computer's name.")
@click.option("--commands", multiple=True, metavar="A,B", help="Serve only these.")
@with_host
async def run(
    host: Host,
    pair: str | None,
    address: str | None,
    port: int | None,
    context_path: str,
    tls: bool,
    display_name: str | None,
    commands: tuple[str, ...],
) -> None:
    """Serve commands and notifications until stopped. With no flags, for the last gateway."""
    if (tls or context_path) and not (address or port):
        raise OpenClawError("--tls and --context-path are part of an address. Add --host.")
    served, pairing = _served(commands), Pairing.load(host.config)
    url, invitation = read_setup_code(pair) if pair else (pairing.url, None)
    if address or port:
        name = address or "127.0.0.1"
        name = f"[{name}]" if name.count(":") > 1 and "[" not in name else name
        url = f"{'wss' if tls else 'ws'}://{name}:{port or 18789}/{context_path.strip('/')}"
    endpoint = await _endpoint(host.config, pairing, url and url.rstrip("/"), invitation)
    endpoint = replace(endpoint, identity=pairing.key)
    stay = partial(stay_connected, host, pairing, endpoint, display_name or os.uname().nodename)
    failure = None
    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as signals:
        async with trio.open_nursery() as tasks:

            async def stop_when_told() -> None:
                await anext(signals)
                tasks.cancel_scope.cancel()

            tasks.start_soon(stop_when_told)
            try:
                await stay(served, lambda line: click.echo(printable(line)))
            except OpenClawError as error:
                failure = error
            tasks.cancel_scope.cancel()
    if failure:
        raise failure


def _served(listed: tuple[str, ...]) -> list[str]:
    names = {name.strip() for names in listed for name in names.split(",")} - {""}
    for name in names - COMMANDS.keys():
        hint = did_you_mean(name, list(COMMANDS))
        raise OpenClawError(f"A node has no {name}.{hint} Choose from: {', '.join(COMMANDS)}")
    if listed and not names:
        raise OpenClawError(f"--commands is empty. Choose from: {', '.join(COMMANDS)}")
    return sorted(names | {"system.run.prepare"} if "system.run" in names else names or COMMANDS)


async def _endpoint(
    config: Config, pairing: Pairing, url: str | None, invitation: str | None
) -> Endpoint:
    env = config.env
    secret = invitation or env.get("OPENCLAW_GATEWAY_TOKEN") or env.get("OPENCLAW_GATEWAY_PASSWORD")
    if url and not url.startswith(("ws://", "wss://")):
        raise OpenClawError(f"{url} is no WebSocket address. It must begin with ws:// or wss://.")
    try:
        found = await find_gateway(config, url=url, secret=secret or pairing.tokens.get(url or ""))
    except OpenClawError as error:
        if not url:
            raise
        raise OpenClawError(
            f"This node is not paired with {url}. {PAIR_AGAIN} Or set OPENCLAW_GATEWAY_TOKEN."
        ) from error
    if not found:
        raise OpenClawError(f"This node has no gateway yet. {PAIR_AGAIN}")
    return found
