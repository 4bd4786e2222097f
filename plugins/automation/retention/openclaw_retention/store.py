"""Prunes the store, and deletes the sessions that the owner has asked to be rid of."""

from contextlib import suppress
from functools import partial
from typing import Literal

import trio

from openclaw import Host, OpenClawError, Session
from openclaw.kit.times import seconds

from .ages import DAY, ID, limit

CURSORS = f"{ID}.cursors.1"
"""By state folder and plugin: how far its `persist` had come, and when that was."""
AWAITED_DAYS = {"refused": 2, "traces": 90, "receipts": 90}
"""For how long a gateway or a plugin that has gone away holds events back."""
SETTINGS: dict[Literal["refused", "traces", "receipts"], str] = {
    "refused": "refusedDays",
    "traces": "traceDays",
    "receipts": "receiptDays",
}
PAGE = 500
REST = 3
"""Times as long as a batch took. Each of a turn's commits may have to wait for one."""


async def sweep_store(host: Host) -> None:
    for plugin, seq in (await host.persisted()).items():
        await host.store.put(CURSORS, f"{host.store.site}/{plugin}", [seq, host.now()])
    await host.store.lead(ID, partial(_sweep, host))


async def _sweep(host: Host) -> None:
    for what, setting in SETTINGS.items():
        if before := limit(host, setting):
            taken, began = await _taken(host, AWAITED_DAYS[what]), trio.current_time()
            while await host.store.prune(what, before, taken):
                await trio.sleep(REST * (trio.current_time() - began))
                began = trio.current_time()
    await _delete_idle_sessions(host)


async def _taken(host: Host, days: int) -> int:
    stored = await host.store.records(CURSORS)
    # One with no folder's name is from before `store copy`, and will never move.
    cursors = [one for name, one in stored.items() if not (host.store.site and name[0] == "/")]
    awaited = [seq for seq, at in cursors if at > host.now() - days * DAY]
    newest = await host.store.events(newest_first=True, limit=1)
    return int(min([*awaited, newest[0].seq if newest else 0]))


async def _delete_idle_sessions(host: Host) -> None:
    store, maintenance = host.store, host.config.get("session.maintenance", {})
    any_kind = background = limit(host, "conversationDays") or 0
    if maintenance.get("mode") != "warn" and (age := _seconds(maintenance.get("pruneAfter"))):
        background = max(background, host.now() - age)
    if not background:
        return

    def is_idle(session: Session) -> bool:
        return session.updated_at < (background if session.background else any_kind)

    idle, offset = list[str](), 0
    while page := await store.sessions(limit=PAGE, offset=offset):
        idle += [session.key for session in page if is_idle(session)]
        offset += PAGE
    for key in idle:
        if any((await store.backlog(key)).values()):
            continue
        if (session := await store.session(key)) and is_idle(session):  # still
            with suppress(OpenClawError):  # a message has just come
                await store.delete_session(key)


def _seconds(age: str | float | None) -> float:
    """Here a bare number is days."""
    text = str(age or 0)
    return seconds(text if text[-1].isalpha() else f"{text}d")
