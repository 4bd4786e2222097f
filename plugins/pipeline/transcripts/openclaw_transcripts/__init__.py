"""Keeps a readable JSONL file of each session. The store has the last word; these are copies."""

import hashlib
import re
from collections.abc import Sequence

import trio

from openclaw import Config, Entry, Event, Host, hookimpl

from . import records
from .file import append

FOLDER = "transcripts"
Appended = dict[str, tuple[Event, list[Entry]]]
"""By session id: an event of the session's, and its new entries."""


@hookimpl
async def persist(events: Sequence[Event], host: Host) -> None:
    appended: Appended = {}
    for event in events:
        if event.kind == "entry.appended" and event.session_id and event.entry:
            appended.setdefault(event.session_id, (event, []))[1].append(event.entry)
        elif event.kind == "session.deleted":
            for session_id in event.data["session_ids"]:
                appended.pop(session_id, None)
                _remove(host.config, session_id)
    if not appended:
        return
    for session_id, last in (await _extend(host.config, appended)).items():
        event, entries = appended[session_id]
        if last < entries[-1].number:  # the file has lost some of its end
            missing = [*await host.store.entries(session_id, after=last)]
            await _extend(host.config, {session_id: (event, missing)})
        if not await host.store.session(session_id):  # another process has deleted it meanwhile
            _remove(host.config, session_id)


async def _extend(config: Config, appended: Appended) -> dict[str, int]:
    """The number of each file's last entry."""

    def write() -> dict[str, int]:
        folder, ends = config.data_dir(FOLDER), {}
        for session_id, (event, entries) in appended.items():
            header = records.header_line(event, config.redact)
            lines = [(entry.number, records.entry_line(entry, config.redact)) for entry in entries]
            ends[session_id] = append(folder / _name(session_id), header, lines)
        return ends

    return await trio.to_thread.run_sync(write, abandon_on_cancel=True)


def _remove(config: Config, session_id: str) -> None:
    (config.data_dir(FOLDER) / _name(session_id)).unlink(missing_ok=True)


def _name(session_id: str) -> str:
    is_safe = re.fullmatch(r"[a-z0-9-]{1,63}", session_id)
    return f"{session_id if is_safe else hashlib.sha256(session_id.encode()).hexdigest()}.jsonl"
