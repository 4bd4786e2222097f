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

from .sending import delivery, facts

WAIT_SECONDS = 20
REPORTS = {
    "sent": "Sent to {channel} {to}.",
    "queued": "Queued for {channel} {to}; a running gateway delivers it. {error}",
    "failed": "Not sent to {channel} {to}, and kept in `openclaw outbox`: {error}",
    "dry run": "Would send to {channel} {to}.",
}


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
@click.option(
    "--media", multiple=True, metavar="PATH|URL", help="A file to attach; may be repeated."
)
@click.option("--account", help="The account that sends, if not the channel's default.")
@click.option("--reply-to", metavar="MESSAGE_ID", help="Quote this message.")
@click.option("--thread-id", help="The thread or topic to write in.")
@click.option("--silent", is_flag=True, help="With no notification sound.")
@click.option("--dry-run", is_flag=True, help="Check it, and send nothing.")
@json_option
def send(text: str, media: Sequence[str], **options: Any) -> None:
    """Send through the outbox: what cannot go now, the gateway delivers later."""
    if not (text.strip() or media):
        raise click.UsageError("Give --message or --media.")
    results = trio.run(_send, text, media, options)
    failed = any(result["status"] == "failed" for result in results)
    lines = [REPORTS[result["status"]].format(**result).strip() for result in results]
    show({"ok": not failed, "results": results}, "\n".join(lines))
    if failed:
        raise click.exceptions.Exit(1)


message.add_command(send, "broadcast")


async def _send(text: str, media: Sequence[str], options: dict[str, Any]) -> list[dict[str, Any]]:
    config = load_config()
    names = [*config.get("channels", {}), *(found.id for found in config.plugins)]
    # Beside a gateway, leave the sending to it: it keeps the order and the platform's pace.
    serve = None if options["dry_run"] or local_gateway(config) else names
    async with Host.open(config, serve=serve, drain_seconds=0) as host:
        channels, replies = host.service(Channels), []
        for target in options["targets"]:  # all are checked before any is sent
            chat = channels.address(
                options["channel"], target, account=options["account"], thread=options["thread_id"]
            )
            files = tuple([await attach_as_owner(host, source, chat=chat) for source in media])
            reply = Reply(
                text=text, attachments=files, reply_to=options["reply_to"], silent=options["silent"]
            )
            replies.append((chat, reply))
        if options["dry_run"]:
            return [facts(chat, "dry run") for chat, _ in replies]
        queued = [await host.send(chat, reply) for chat, reply in replies]
        return [await delivery(host, parts, WAIT_SECONDS) for parts in queued]
