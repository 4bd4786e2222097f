"""What is stored for a conversation: each program's session, and the last turn that ran one."""

from typing import Any, NamedTuple

from openclaw import Entry, Host, OpenClawError, Turn

Json = dict[str, Any]
NAMESPACE = "cli-backends.1"
CUT_SHORT = (
    "[{title} was working on the last request with its own tools, and was cut short. Some of its "
    "actions may have taken effect. Check before doing any of them again.]"
)


class Thread(NamedTuple):
    """A session of the program's own."""

    id: str
    through: int
    """The number of the last entry that it was sent."""
    turn: str
    """The turn that it answered last. It knows that answer, which is stored after `through`."""
    setup: str
    """A hash of what cannot change within it."""
    totals: Json
    """Its usage so far, for programs that report only that."""


class Journal:
    def __init__(self, host: Host, turn: Turn) -> None:
        self._host, self._turn = host, turn

    async def thread(self, backend: str) -> Thread | None:
        stored = (await self._read())["threads"].get(backend)
        return Thread(**stored) if stored else None

    async def keep(self, backend: str, thread: Thread | None) -> None:
        threads = (await self._read())["threads"]
        await self._change(threads=threads | {backend: thread._asdict() if thread else None})

    async def begin(self, title: str) -> None:
        await self._change(started={"turn": self._turn.id, "title": title})

    async def withdraw(self) -> None:
        """The program did nothing, so the turn may be tried again."""
        await self._change(started=None)

    async def refuse_repeat(self) -> None:
        started = (await self._read())["started"]
        if started and started["turn"] == self._turn.id:
            await self.note_cut_short(started["title"])
            raise OpenClawError(
                f"OpenClaw stopped while {started['title']} was working on this, and what it did "
                "is unknown. It was not run again. Check, then ask again."
            )

    async def note_cut_short(self, title: str) -> None:
        """For whichever model comes next: it would see only a request with no answer."""
        note = CUT_SHORT.format(title=title)
        if (await self._host.history(self._turn))[-1].notes != (note,):
            await self._host.append(self._turn, [Entry(role="user", notes=(note,))])

    async def _read(self) -> Json:
        return self._current(await self._host.store.get(NAMESPACE, self._turn.session.key))

    async def _change(self, **changes: Any) -> None:
        key = self._turn.session.key
        await self._host.store.update(NAMESPACE, key, lambda old: self._current(old) | changes)

    def _current(self, stored: Json | None) -> Json:
        """A reset keeps the key, and leaves the record behind."""
        if stored and stored["session"] == self._turn.session.id:
            return stored
        return {"session": self._turn.session.id, "started": None, "threads": {}}


async def tidy(host: Host) -> None:
    """Drop the records of sessions that were deleted."""
    for key in await host.store.records(NAMESPACE):
        if not await host.store.session(key):
            await host.store.put(NAMESPACE, key, None)
