"""Removes old media and logs."""

import glob
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import trio

from openclaw import Host, OpenClawError
from openclaw.kit.places import real_path

from .ages import DAY, ID, limit

PART_OF_HISTORY = "oversize"
"""The folder with the whole of each long message. It goes with its session."""
FINISHED = "finished-until.1"
"""The `seq` of a message up to which every turn has ended."""


async def sweep_logs(host: Host) -> None:
    if not (before := limit(host, "logDays")):
        return
    folder = host.config.data_dir("logs")
    named = host.config.get("logging.file")
    current = host.config.resolve_path(named) if named else folder / "gateway.log"

    def work() -> None:
        """Only rotated ones: a program may hold a quiet log open."""
        beside = current.parent.glob(f"{glob.escape(current.name)}.[0-9]")
        for file in {*folder.glob("*.[0-9]"), *beside}:
            _remove_if_older(file, before)

    await trio.to_thread.run_sync(work)


async def sweep_media(host: Host) -> None:
    if not (before := limit(host, "mediaDays")):
        return
    folder = host.config.data_dir("media")
    before = await _before_unfinished_turns(host, before)
    waiting = [*await host.store.parts("unsent"), *await host.store.parts("dead")]
    needed = [file.path for part, _ in waiting for file in part.attachments if file.path]

    def work() -> None:
        """By real paths, since gateways may reach one volume through different links."""
        kept = {*map(real_path, needed)}
        for path in real_path(folder).iterdir():
            if path.name != PART_OF_HISTORY:
                _remove_older(path, before, kept, stays=True)

    await trio.to_thread.run_sync(work)


async def _before_unfinished_turns(host: Host, before: float) -> float:
    """A message's files are saved at about the time when it comes."""
    store, backlog = host.store, await host.store.backlog()
    if not any(backlog[state] for state in ("waiting", "running", "parked")):
        return before
    after = await store.get(ID, FINISHED) or 0
    while events := await store.events(after=after, kind="message.received"):
        for event in events:
            if event.at > before + DAY:
                return before
            for turn_id in event.data["admission"].get("turn_ids", ()):
                with suppress(OpenClawError):  # it ended long ago
                    if not await store.outcome(turn_id):
                        return event.at - DAY
        await store.put(ID, FINISHED, after := events[-1].seq)
    return before


def _remove_older(path: Path, before: float, kept: Collection[Path], *, stays: bool) -> None:
    """A plugin's own folder `stays`, since it may be about to write there."""
    with suppress(OSError):  # it is not empty, or another gateway came first
        if path.is_dir() and not path.is_symlink():
            is_old = path.stat().st_mtime < before
            for child in path.iterdir():
                _remove_older(child, before, kept, stays=False)
            if is_old and not stays:
                path.rmdir()
        elif path not in kept and not (stays and path.is_dir()):  # nor a link in its place
            _remove_if_older(path, before)


def _remove_if_older(file: Path, before: float) -> None:
    with suppress(FileNotFoundError):
        if os.lstat(file).st_mtime < before:
            file.unlink()
