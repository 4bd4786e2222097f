"""`openclaw message`."""

from collections.abc import Sequence
from typing import Any

import click
import trio

from openclaw import Host, Reply
from openclaw.cli import json_option, load_config, show
from openclaw.kit.client import local_gateway
from openclaw.kit.media import attach_as_owner
from openclaw.services import Channels

from .sending import delivery

WAIT_SECONDS = 20


@click.group()
def message() -> None:
    """Send a message to a chat, with no model call."""


@message.command()
@click.option("--channel", help="Needed when several are configured.")
@click.option(
    "-t",
    "--target",
    "--to",
    "--targets",
    "targets",
    multiple=True,
    required=True,
    help="A chat's id.",
)
@click.option("-m", "--message", "text", default="", help="Markdown.")
@click.option("--media", multiple=True, metavar="PATH|URL")
@click.option("--account")
@click.option("--reply-to", metavar="MESSAGE_ID")
@click.option("--thread-id")
@click.option("--silent", is_flag=True, help="With no notification sound.")
@click.option("--dry-run", is_flag=True, help="Check it, and send nothing.")
@json_option
def send(text: str, media: Sequence[str], **options: Any) -> None:
    """Send through the outbox: what cannot go now, the gateway delivers later."""
    if not (text.strip() or media):
        raise click.UsageError("Give --message or --media.")
    results = trio.run(_send, text, media, options)
    lines = []
    for result in results:
        where = f"{result['channel']} {result['to']}"
        later = f"Queued for {where}; a running gateway delivers it. {result.get('error', '')}"
        lines.append(
            {"sent": f"Sent to {where}.", "queued": later}.get(
                result["status"], f"Would send to {where}."
            )
        )
    show({"ok": True, "results": results}, "\n".join(line.strip() for line in lines))


message.add_command(send, "broadcast")


async def _send(text: str, media: Sequence[str], options: dict[str, Any]) -> list[dict[str, Any]]:
    config, results = load_config(), []
    names = [*config.get("channels", {}), *(found.id for found in config.plugins)]
    # Beside a gateway, leave the sending to it: it keeps the order and the platform's pace.
    serve = None if options["dry_run"] or local_gateway(config) else names
    async with Host.open(config, serve=serve, drain_seconds=0) as host:
        channels, account = host.service(Channels), options["account"]
        targets = options["targets"]
        for chat in [
            channels.address(options["channel"], t, account, options["thread_id"]) for t in targets
        ]:
            files = tuple([await attach_as_owner(host, source, chat) for source in media])
            if options["dry_run"]:
                results.append({"status": "dry run", "channel": chat.channel, "to": chat.id})
                continue
            reply = Reply(
                text=text, attachments=files, reply_to=options["reply_to"], silent=options["silent"]
            )
            results.append(await delivery(host, await host.send(chat, reply), WAIT_SECONDS))
    return results
