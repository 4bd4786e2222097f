"""Reads the event log backwards, and no more of it than is wanted."""

from collections.abc import AsyncGenerator, Sequence

from openclaw import Event
from openclaw.services import Store

PAGE, FIRST_WINDOW, LARGEST_WINDOW = 200, 1000, 20_000


async def seq_before(store: Store, at: float) -> int:
    """The `seq` that parts the events before that time from the rest."""
    newest = await store.events(newest_first=True, limit=1)
    low, high = 0, newest[0].seq if newest else 0
    while low < high:
        middle = (low + high) // 2
        [first] = await store.events(after=middle, limit=1) or newest
        low, high = (min(first.seq, high), high) if first.at < at else (low, middle)
    return low


async def backwards(
    store: Store, kinds: Sequence[str], after: int, until: int
) -> AsyncGenerator[Event, None]:
    """The store pages only forwards, so it is read in growing windows from the end."""
    size = FIRST_WINDOW
    while until > after:
        start = max(after, until - size)
        window = [event for kind in kinds for event in await between(store, kind, start, until)]
        for event in sorted(window, key=lambda event: -event.seq):
            yield event
        until, size = start, min(2 * size, LARGEST_WINDOW)


async def between(
    store: Store, kind: str, after: int = 0, until: float = float("inf"), turn_id: str | None = None
) -> list[Event]:
    found: list[Event] = []
    while True:
        page = await store.events(after=after, kind=kind, turn_id=turn_id, limit=PAGE)
        found += [event for event in page if event.seq <= until]
        if len(page) < PAGE or (after := page[-1].seq) >= until:
            return found
