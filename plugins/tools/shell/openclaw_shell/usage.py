"""Watches a sandboxed command's totals.

The kernel's own limits are not enough: that on memory is for each process, and that on processes
does not bind root.
"""

import os
from contextlib import suppress

import trio

from openclaw.services import Walls

WATCH_SECONDS = 0.5
WATCH_SECONDS_AS_ROOT = 0.1
OVERHEAD = 4
"""Processes that are the sandbox itself."""


async def excess(pid: int, walls: Walls) -> str:
    """Returns when the process and those below it use too much, and says of what."""
    limiter = trio.CapacityLimiter(1)  # it must not wait for other people's threads
    while True:
        await trio.sleep(WATCH_SECONDS if os.geteuid() else WATCH_SECONDS_AS_ROOT)
        if found := await trio.to_thread.run_sync(_excess, pid, walls, limiter=limiter):
            return found


def _excess(pid: int, walls: Walls) -> str | None:
    import psutil

    family, threads, resident = [], 0, 0
    with suppress(psutil.Error):
        family = [(first := psutil.Process(pid)), *first.children(recursive=True)]
    for process in family:
        with suppress(psutil.Error):
            threads += process.num_threads()
            resident += process.memory_info().rss
        if walls.processes and threads > walls.processes + OVERHEAD:
            return f"{walls.processes} processes and threads"
    if not walls.memory or resident <= walls.memory:
        return None
    for process in family:  # dearer, but it counts shared pages only once
        with suppress(psutil.Error, AttributeError):
            memory = process.memory_full_info()
            resident -= memory.rss - memory.pss
    return f"{walls.memory >> 20} MiB of memory" if resident > walls.memory else None
