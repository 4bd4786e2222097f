"""What the commands that talk to a gateway have in common."""

import functools
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import click
import trio

from openclaw import Config, ConfigError, OpenClawError
from openclaw.cli import chosen_profile, json_option, load_config
from openclaw.kit.client import Client, Endpoint, connect, find_gateway, local_gateway


def any_config() -> Config:
    """An empty one while the file is broken, for commands that need only the state folder."""
    try:
        return load_config()
    except ConfigError:
        return _bare_config()


def _bare_config() -> Config:
    return Config({**os.environ, "OPENCLAW_CONFIG_PATH": os.devnull}, profile=chosen_profile())


def usable_config() -> Config:
    """A gateway runs on through a broken edit, so asking it what is wrong must work too."""
    try:
        return load_config()
    except ConfigError:
        if local_gateway(bare := _bare_config()):
            return bare
        raise


@dataclass(frozen=True)
class Target:
    config: Config
    endpoint: Endpoint | None
    seconds: float

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[Client]:
        with trio.move_on_after(self.seconds):
            async with connect(self.endpoint or self.config) as client:
                yield client
            return
        raise OpenClawError(
            f"The gateway gave no answer in {self.seconds:g} s. Raise --timeout, or see its log."
        )


def with_target(command: Callable[..., Awaitable[None]]) -> Callable[..., None]:
    """Makes a command of an async function whose first argument is a `Target`."""

    @click.option("--url", help="Another gateway, such as ws://127.0.0.1:18789.")
    @click.option(
        "--token", "--password", "secret", metavar="SECRET", help="That gateway's secret."
    )
    @click.option(
        "--timeout",
        type=click.IntRange(1),
        metavar="MS",
        help="How long to wait: 10 s, or with --expect-final as long as it takes.",
    )
    @json_option
    @functools.wraps(command)
    def run(url: str | None, secret: str | None, timeout: int | None, **options: Any) -> None:
        config = usable_config()
        usual = float("inf") if options.get("expect_final") else 10
        seconds = timeout / 1000 if timeout else usual

        async def main() -> None:
            endpoint = await find_gateway(config, url=url, secret=secret)
            await command(Target(config, endpoint, seconds), **options)

        trio.run(main)

    return run
