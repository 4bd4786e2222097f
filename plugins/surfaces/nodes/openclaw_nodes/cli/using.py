"""The subcommands of `openclaw nodes` that send a node a command."""

import json
import re
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from openclaw import OpenClawError
from openclaw.cli import show
from openclaw.kit.cli import Target, with_target
from openclaw.kit.times import seconds
from openclaw.services import read_json

from .. import captures
from ..choosing import choose
from ..invoking import LONGEST_MS

Json = dict[str, Any]
GRACE_SECONDS = 10


def sends(usual_ms: int) -> Callable[[Callable[..., Awaitable[None]]], Callable[..., None]]:
    """Adds `--node` and `--invoke-timeout`, which the command hands on to `_invoke`."""
    node = click.option("--node", help="Its name, its address, or its id; if more than one fits.")
    patience = click.option(
        "--invoke-timeout",
        type=click.IntRange(1, LONGEST_MS),
        default=usual_ms,
        metavar="MS",
        help=f"How long the node may take; by default {usual_ms}.",
    )
    return lambda command: node(patience(with_target(command)))


def _milliseconds(_: click.Context, __: click.Parameter, text: str) -> int:
    if not re.fullmatch(r"\d+|(\d+(\.\d+)?(ms|s|m|h))+", text):
        raise click.BadParameter("Give milliseconds, or a time such as 10s.")
    return int(text) if text.isdigit() else round(1000 * seconds(text))


def duration_option(usual: str) -> Callable[[Any], Any]:
    return click.option(
        "--duration", default=usual, callback=_milliseconds, help=f"By default {usual}."
    )


out_option = click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Save it here."
)
audio_option = click.option("--no-audio", is_flag=True, help="Record no sound.")
screen_option = click.option("--screen", "index", type=click.IntRange(0), help="Which screen.")
camera_option = click.option("--device-id", help="A camera from `camera list`.")
width_option = click.option("--max-width", type=click.IntRange(16), help="In pixels.")


@click.command()
@click.option("--command", required=True, help="Such as device.info.")
@click.option("--params", default="{}", help="A JSON object.")
@click.option("--idempotency-key", help="Passed on to the node.")
@sends(15_000)
async def invoke(target: Target, command: str, params: str, **sending: Any) -> None:
    """Send any allowed command."""
    answer = await _invoke(target, command, read_json(params), **sending)
    show(answer, json.dumps(answer["payload"], indent=2, ensure_ascii=False))


@click.command()
@click.option("--title", default="", help="Its heading.")
@click.option("--body", default="", help="Its text.")
@click.option("--sound", help="A sound's name.")
@click.option(
    "--priority",
    type=click.Choice(["passive", "active", "timeSensitive"]),
    help="How urgent it is.",
)
@click.option(
    "--delivery", type=click.Choice(["system", "overlay", "auto"]), help="Where an app shows it."
)
@sends(15_000)
async def notify(target: Target, node: str | None, invoke_timeout: int, **notice: Any) -> None:
    """Show a notification."""
    if not (notice["title"] or notice["body"]):
        raise click.UsageError("Give --title or --body.")
    show(await _invoke(target, "system.notify", _given(notice), node, invoke_timeout), "Shown.")


@click.group()
def camera() -> None:
    """Use a node's cameras."""


@camera.command("list")
@sends(60_000)
async def list_cameras(target: Target, **sending: Any) -> None:
    """Show the cameras."""
    payload = (await _invoke(target, "camera.list", {}, **sending))["payload"]
    show(payload, json.dumps(payload, indent=2, ensure_ascii=False))


@camera.command()
@click.option("--facing", type=click.Choice(["front", "back", "both"]), help="Which camera.")
@camera_option
@width_option
@click.option("--quality", type=click.FloatRange(0, 1), help="Of the JPEG.")
@click.option("--delay-ms", type=click.IntRange(0, 10_000), help="Wait before taking it.")
@sends(60_000)
async def snap(
    target: Target,
    facing: str | None,
    device_id: str | None,
    max_width: int | None,
    quality: float | None,
    delay_ms: int | None,
    **sending: Any,
) -> None:
    """Take a picture, and print its path."""
    params = {"deviceId": device_id, "maxWidth": max_width, "quality": quality, "delayMs": delay_ms}
    sides = ("front", "back") if facing == "both" else (facing,)
    await _capture(target, "camera.snap", [params | {"facing": s} for s in sides], None, sending)


@camera.command()
@click.option("--facing", type=click.Choice(["front", "back"]), help="Which camera.")
@camera_option
@duration_option("3s")
@audio_option
@sends(90_000)
async def clip(
    target: Target,
    facing: str | None,
    device_id: str | None,
    duration: int,
    no_audio: bool,
    **sending: Any,
) -> None:
    """Record a clip, and print its path."""
    params = {"facing": facing, "deviceId": device_id, "durationMs": duration}
    await _capture(target, "camera.clip", [params | {"includeAudio": not no_audio}], None, sending)


@click.group()
def screen() -> None:
    """See a node's screen."""


@screen.command()
@screen_option
@width_option
@out_option
@sends(60_000)
async def snapshot(
    target: Target, index: int | None, max_width: int | None, out: Path | None, **sending: Any
) -> None:
    """Take a picture of it, and print its path."""
    params = {"screenIndex": index, "maxWidth": max_width}
    await _capture(target, "screen.snapshot", [params], out, sending)


@screen.command()
@screen_option
@duration_option("10s")
@click.option("--fps", type=click.IntRange(1, 60), help="Frames a second.")
@audio_option
@out_option
@sends(120_000)
async def record(
    target: Target,
    index: int | None,
    duration: int,
    fps: int | None,
    no_audio: bool,
    out: Path | None,
    **sending: Any,
) -> None:
    """Record a clip of it, and print its path."""
    params = {"screenIndex": index, "durationMs": duration, "fps": fps}
    await _capture(target, "screen.record", [params | {"includeAudio": not no_audio}], out, sending)


@click.group()
def location() -> None:
    """Find out where a node is."""


@location.command()
@click.option("--accuracy", type=click.Choice(["coarse", "balanced", "precise"]), help="How exact.")
@click.option("--max-age", type=click.IntRange(0), metavar="MS", help="Take an earlier fix.")
@click.option("--location-timeout", type=click.IntRange(1), metavar="MS", help="Wait for a fix.")
@sends(60_000)
async def get(
    target: Target,
    accuracy: str | None,
    max_age: int | None,
    location_timeout: int | None,
    **sending: Any,
) -> None:
    """Print its latitude and longitude."""
    params = {"desiredAccuracy": accuracy, "maxAgeMs": max_age, "timeoutMs": location_timeout}
    place = (await _invoke(target, "location.get", _given(params), **sending))["payload"]
    if not (isinstance(place, dict) and {"lat", "lon"} <= place.keys()):
        raise OpenClawError("The node's answer has no place in it. Update its app.")
    within = f" (within {meters} m)" if (meters := place.get("accuracyMeters")) else ""
    show(place, f"{place['lat']}, {place['lon']}{within}")


async def _capture(
    target: Target, command: str, takes: list[Json], out: Path | None, sending: Json
) -> None:
    if out and not out.resolve().parent.is_dir():  # before anything is recorded
        raise OpenClawError(f"{out.parent} is not a folder. Make it, or give another --out.")
    paths = []
    for params in takes:
        payload = (await _invoke(target, command, _given(params), **sending))["payload"]
        if not (files := captures.encoded_files(payload)):
            raise OpenClawError("The node's answer has no file in it. Update its app.")
        paths.append(str(captures.save(target.config, command, files[0], out)))
    show({"files": [{"path": path} for path in paths]}, "\n".join(paths))


async def _invoke(
    target: Target,
    command: str,
    params: Json,
    node: str | None,
    invoke_timeout: int,
    idempotency_key: str | None = None,
) -> Json:
    patient = replace(target, seconds=max(target.seconds, invoke_timeout / 1000 + GRACE_SECONDS))
    async with patient.connected() as client:
        chosen = choose((await client.call("node.list"))["nodes"], node, command)
        request = {"nodeId": chosen["nodeId"], "command": command, "params": params}
        request |= {
            "timeoutMs": invoke_timeout,
            "idempotencyKey": idempotency_key or str(uuid.uuid4()),
        }
        return dict(await client.call("node.invoke", request))


def _given(params: Json) -> Json:
    return {name: value for name, value in params.items() if value is not None}


COMMANDS: list[click.Command] = [invoke, notify, camera, screen, location]
