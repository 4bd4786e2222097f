"""`openclaw system`."""

from datetime import datetime
from typing import Any

import click

from openclaw.cli import show
from openclaw.kit.cli import Target, with_target

STATUSES = {
    "ok-token": "had nothing to say",
    "sent": "sent an alert",
    "skipped": "was skipped",
    "failed": "failed",
}


@click.group()
def system() -> None:
    """Give the heartbeat news, pause it, or see what it last did."""


@system.command()
@click.option("--text", required=True, help="What has happened.")
@click.option(
    "--mode",
    type=click.Choice(["now", "next-heartbeat"]),
    default="next-heartbeat",
    show_default=True,
    help="When the agent looks at it.",
)
@click.option("--agent", help="The default agent if left out.")
@click.option("--session-key", help="Put it to this conversation, at once.")
@with_target
async def event(
    target: Target, text: str, mode: str, agent: str | None, session_key: str | None
) -> None:
    """Give an agent news to look at."""
    place = {
        name: value for name, value in [("agentId", agent), ("sessionKey", session_key)] if value
    }
    answer = await _call(target, "wake", {"text": text, "mode": mode} | place)
    show(answer, "A beat has begun." if "runId" in answer else "It is stored for the next beat.")


@system.group()
def heartbeat() -> None:
    """Pause the heartbeat, or see what it last did."""


@heartbeat.command()
@with_target
async def last(target: Target) -> None:
    """Show how the last beat ended, or why it was skipped."""
    if not (beat := await _call(target, "last-heartbeat", {})):
        show(None, "No beat has been due yet.")
        return
    when = datetime.fromtimestamp(beat["ts"] / 1000).astimezone()
    what = STATUSES.get(beat["status"], beat["status"])
    what += f" to {beat['channel']} chat {beat['to']}" if {"channel", "to"} <= beat.keys() else ""
    details = [
        f"{name.capitalize()}: {beat[name]}" for name in ("reason", "preview") if name in beat
    ]
    whose = f' of "{beat["agentId"]}"' if "agentId" in beat else ""
    lines = [f"{when:%Y-%m-%d %H:%M}: the heartbeat{whose} {what}.", *details, beat.get("message")]
    show(beat, "\n".join(filter(None, lines)))


@heartbeat.command()
@with_target
async def enable(target: Target) -> None:
    """Let it beat again."""
    show(await _call(target, "set-heartbeats", {"enabled": True}), "Heartbeats are on.")


@heartbeat.command()
@with_target
async def disable(target: Target) -> None:
    """Pause it, also across restarts. News is kept."""
    said = "Heartbeats are paused, and news waits until: openclaw system heartbeat enable"
    show(await _call(target, "set-heartbeats", {"enabled": False}), said)


async def _call(target: Target, method: str, params: dict[str, Any]) -> Any:
    async with target.connected() as client:
        return await client.call(method, params)
