"""Keeps a readable JSONL file of each session. The store has the last word; these are copies."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import trio

from openclaw import Config, Entry, Event, Host, hookimpl

from . import records
from .file import append


@hookimpl
async def persist(events: Sequence[Event], host: Host) -> None:
    appended: dict[str, tuple[Event, list[Entry]]] = {}
    for event in events:
        if event.kind == "entry.appended" and event.session_id and event.entry:
            appended.setdefault(event.session_id, (event, []))[1].append(event.entry)
        elif event.kind == "session.deleted":
            for session_id in event.data["session_ids"]:
                appended.pop(session_id, None)
                _path(host.config, session_id).unlink(missing_ok=True)
    for session_id, (first, entries) in appended.items():
        await _extend(host, session_id, first, entries)


async def _extend(host: Host, session_id: str, event: Event, entries: Sequence[Entry]) -> None:
    path, redact = _path(host.config, session_id), host.config.redact

    def write(entries: Sequence[Entry]) -> int:
        lines = [(entry.number, records.entry_line(entry, redact)) for entry in entries]
        return append(path, records.header_line(event, redact), lines)

    last = await trio.to_thread.run_sync(write, entries, abandon_on_cancel=True)
    if last < entries[-1].number:  # the file has lost some of its end
        missing = await host.store.entries(session_id, after=last)
        await trio.to_thread.run_sync(write, missing, abandon_on_cancel=True)
    if not await host.store.session(session_id):
        path.unlink(missing_ok=True)  # another process has deleted the session meanwhile


def _path(config: Config, session_id: str) -> Path:
    is_safe = re.fullmatch(r"[a-z0-9-]{1,63}", session_id)
    name = session_id if is_safe else hashlib.sha256(session_id.encode()).hexdigest()
    return config.data_dir("transcripts") / f"{name}.jsonl"
