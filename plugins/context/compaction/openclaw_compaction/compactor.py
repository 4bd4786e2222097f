"""Notes first, then the summary. The history changes only in the last step."""

from collections.abc import Sequence

from openclaw import Entry, Host, Model, Reply, Turn
from openclaw.services import Trust

from . import tokens
from .limits import Limits, setting
from .notes import Notes
from .scribe import Scribe
from .summary import summarise
from .voices import has_outside_text
from .windows import Windows

NOTICE = "This conversation has grown long, so I am summarising its older part."


class Compactor:
    def __init__(self, host: Host, windows: Windows) -> None:
        self._host, self._windows, self.notes = host, windows, Notes(host)

    async def compact(
        self,
        turn: Turn,
        model: Model,
        history: Sequence[Entry],
        cut: int,
        limits: Limits,
        hint: str = "",
    ) -> tuple[Entry, ...] | None:
        """Replace the entries before `cut`, and give the new history. It may raise.

        None, and they stay, if their summary is no shorter.
        """
        await self._announce(turn, history[-1].number)
        scribe = await Scribe.hire(self._host, turn, self._windows, model)
        tainted = await self._is_tainted(turn, history)
        await self.notes.take(turn, scribe, history[:cut], tainted=tainted)
        summary = await summarise(scribe, history[:cut], limits, hint=hint, tainted=tainted)
        if tokens.of_entry(summary) >= tokens.of_history(history[:cut]):
            return None
        await self._host.append(turn, [summary])
        # The kept part as it was handed over, since an outer wrapper may have shaped it.
        return (await self._host.history(turn))[0], *history[cut:]

    async def take_notes_early(self, turn: Turn, model: Model, history: Sequence[Entry]) -> bool:
        """Once between two compactions. False if that failed."""
        since = history[0].number if history[0].role == "summary" else 0
        if (noted := await self.notes.noted(turn)) is None or noted > since:
            return True
        scribe = await Scribe.hire(self._host, turn, self._windows, model)
        tainted = await self._is_tainted(turn, history)
        return await self.notes.take(turn, scribe, history, tainted=tainted)

    async def _is_tainted(self, turn: Turn, history: Sequence[Entry]) -> bool:
        taints = [await trust.taint(turn) for trust in self._host.services(Trust)]
        return any(taints) or any(map(has_outside_text, history))

    async def _announce(self, turn: Turn, number: int) -> None:
        options = turn.message.options
        waits = options.deliver and not (options.deliver_to or turn.route.command)
        if waits and setting(self._host.config, turn.agent, "notifyUser"):
            notice, key = Reply(text=NOTICE, silent=True), f"compacting-{turn.id}-{number}"
            await self._host.send(turn.message.chat, notice, key=key)
