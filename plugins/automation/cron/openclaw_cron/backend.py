"""Where the CLI's requests go: to the gateway if one runs, and otherwise straight to the store."""

import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, redirect_stdout

import click
import trio

from openclaw import Host, OpenClawError
from openclaw.kit.cli import Target
from openclaw.kit.client import connect

from .shape import Json

Call = Callable[[str, Json], Awaitable[Json]]
POLL_SECONDS = 0.2
SEND_SECONDS = 20


async def ask(target: Target, method: str, params: Json) -> Json:
    if target.endpoint:
        async with target.connected() as client:
            return dict(await client.call(method, params))
    async with _own_host(target, None) as (_, call):
        return await call(method, params)


async def run_and_wait(target: Target, params: Json) -> tuple[Json, Json | None]:
    """What `cron.run` said, and the run's entry if there was a run."""
    if not target.endpoint:
        return await _run_here(target, params)
    async with connect(target.endpoint) as client:
        if not (queued := await client.call("cron.run", params))["enqueued"]:
            return queued, None
        return queued, await _entry_of(client.call, queued["runId"], trio.lowlevel.checkpoint)


async def _run_here(target: Target, params: Json) -> tuple[Json, Json | None]:
    from . import deliveries, firing, webhook
    from .table import Table

    config = target.config
    channels = [*config.get("channels", {}), *(found.id for found in config.plugins)]
    async with _own_host(target, [*channels, webhook.CHANNEL]) as (host, call):
        job_id, table = (await call("cron.get", params))["id"], Table(host)
        queued = await call("cron.run", params)
        # One that a gateway left unfinished is completed instead.
        if not (record := await table.get(job_id)) or not record.run:
            return queued, None
        await firing.complete(host, table, job_id)

        async def settle() -> None:
            host.wake()
            await deliveries.settle(host, table, filter(None, [await table.get(job_id)]))

        return queued, await _entry_of(call, record.run.id, settle)


async def _entry_of(call: Call, run_id: str, step: Callable[[], Awaitable[None]]) -> Json:
    """Once it has ended, and its answer has gone out or had some time to."""
    wanted, give_up = {"id": run_id.partition(":")[0], "runId": run_id}, None
    while True:
        await step()
        for entry in (await call("cron.runs", wanted))["entries"]:
            give_up = give_up or trio.current_time() + SEND_SECONDS
            if entry["deliveryStatus"] != "pending" or trio.current_time() > give_up:
                return dict(entry)
        await trio.sleep(POLL_SECONDS)


@asynccontextmanager
async def _own_host(target: Target, serve: list[str] | None) -> AsyncIterator[tuple[Host, Call]]:
    from . import declared
    from .methods import Methods
    from .table import Table

    with redirect_stdout(sys.stderr):  # a plugin may print
        async with Host.open(target.config, serve=serve, drain_seconds=0) as host:
            if cause := host.plugin_errors.get("cron"):
                raise OpenClawError(f'The plugin "cron" is set aside: {cause}')
            for fault in await declared.sync(host, table := Table(host)):
                click.echo(f"warning: {fault}", err=True)
            handlers = Methods(host, table).handlers
            yield host, lambda method, params: handlers[method](params)
