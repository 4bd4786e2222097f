"""Counts the calls of each tool. The stored `seq` makes an event that comes again harmless."""

from collections.abc import Sequence
from functools import partial

from openclaw import Event, Host, hookimpl


@hookimpl
async def persist(events: Sequence[Event], host: Host) -> None:
    for event in events:
        if event.kind == "tool.finished":
            await host.store.update(
                "tool-counts", event.data["call"]["name"], partial(count, event)
            )


def count(event: Event, old: dict[str, int] | None) -> dict[str, int]:
    old = old or {"calls": 0, "seq": 0}
    return {"calls": old["calls"] + 1, "seq": event.seq} if event.seq > old["seq"] else old
