"""For plugins that add commands. A manifest names each one, so `--help` imports none of them."""

import functools
import json
import os
import re
import sys
from collections.abc import Awaitable, Callable
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

import click

from openclaw.config import Config

if TYPE_CHECKING:
    from openclaw.host import Host

__all__ = [
    "chosen_profile",
    "json_option",
    "load_config",
    "printable",
    "printable_json",
    "show",
    "table",
    "wants_json",
    "with_host",
]

F = TypeVar("F", bound=Callable[..., Any])
P = ParamSpec("P")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LEFT_RAW = re.compile(r"[\x7f-\x9f\u2028\u2029]")  # json.dumps escapes the other controls
_COLOUR = re.compile(r"(\x1b\[(?:[012]|3\d)m)")


def json_option(command: F) -> F:
    """Adds `--json`, which `show` and error messages then obey."""

    def remember(context: click.Context, _: click.Parameter, value: bool) -> None:
        context.meta["openclaw.json"] = value or wants_json()

    described = "Print JSON."
    return click.option(
        "--json", is_flag=True, expose_value=False, callback=remember, help=described
    )(command)


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("openclaw.json"))


def printable(text: str) -> str:
    """With control characters spelt out, so that other people's words cannot drive a terminal."""
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text.replace("\r\n", "\n"))


def printable_json(data: Any, *, indent: int | None = None) -> str:
    """JSON that cannot drive a terminal, nor be taken for several lines."""
    text = json.dumps(data, indent=indent, ensure_ascii=False, default=str)
    return _LEFT_RAW.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def show(data: Any, text: str) -> None:
    """Print `data` for `--json`, and otherwise `text`."""
    if wants_json():
        click.echo(printable_json(data, indent=2))
    elif text:
        pieces = _COLOUR.split(text)
        click.echo("".join(piece if n % 2 else printable(piece) for n, piece in enumerate(pieces)))


def table(headings: list[str], rows: list[list[Any]]) -> str:
    cells = [headings, *([" ".join(str(cell).split()) for cell in row] for row in rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(headings))]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return "\n".join([click.style(lines[0], bold=True), *lines[1:]])


def chosen_profile() -> str | None:
    flags = click.get_current_context().find_root().params
    return flags.get("profile") or ("dev" if flags.get("dev") else None)


def load_config() -> Config:
    """The configuration of the profile that the command line chose."""
    context = click.get_current_context().find_root()
    if "openclaw.config" not in context.meta:
        context.meta["openclaw.config"] = Config(os.environ, profile=chosen_profile())
    config: Config = context.meta["openclaw.config"]
    return config


def with_host(command: Callable[Concatenate["Host", P], Awaitable[None]]) -> Callable[P, None]:
    """Makes a command of an async function whose first argument is a host that runs no turns."""

    @functools.wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        import trio

        from openclaw.host import Host

        async def main() -> None:
            output = sys.stdout
            with redirect_stdout(sys.stderr):  # a plugin may print as it starts or stops
                async with Host.open(load_config(), serve=None) as host:
                    with redirect_stdout(output):
                        await command(host, *args, **kwargs)

        trio.run(main)

    return run
