"""Puts a message or a result that would crowd the window into a file, and shows an excerpt."""

import hashlib
import logging
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import trio

from openclaw import Entry, Host, Text, Turn
from openclaw.files import write_atomically
from openclaw.kit.tokens import estimate_tokens
from openclaw.services import Confinement

from . import tokens

log = logging.getLogger("openclaw.compaction")
FOLDER = ("media", "oversize")
"""The file tools may read under `media` even when they are kept to the workspace."""
SHARES = {"user": 1 / 2, "tool": 1 / 3}
PLACES = "compaction.oversize.1"
"""By session id and entry number, the path that the model was told: it must not change."""


class Oversize:
    def __init__(self, host: Host) -> None:
        self._host = host

    async def excerpted(
        self, turn: Turn, history: Sequence[Entry], window: int
    ) -> tuple[Entry, ...]:
        """What is cut depends on the entry and the window alone, so the prefix holds."""
        shown = list(history)
        for at, entry in enumerate(history):
            limit = int(window * SHARES.get(entry.role, 0))
            if limit and estimate_tokens(entry.text) > limit:
                shown[at] = _excerpt(entry, limit, await self._place(turn, entry))
        return tuple(shown)

    async def erase(self, session_ids: Iterable[str]) -> None:
        for session_id in session_ids:
            folder = self._host.config.data_dir().joinpath(*FOLDER, _name(session_id))
            await trio.to_thread.run_sync(shutil.rmtree, folder, True)
            await self._host.store.put(PLACES, session_id, None)

    async def _place(self, turn: Turn, entry: Entry) -> str | None:
        """Where this session's tools find the whole text, if they can."""
        store, number = self._host.store, str(entry.number)
        places: dict[str, str | None] = await store.get(PLACES, turn.session.id) or {}
        if number not in places:
            place = None
            try:
                file = await trio.to_thread.run_sync(self._save, turn.session.id, entry)
                place = file if turn.message.is_private else None
                for confinement in self._host.services(Confinement)[:1]:
                    place = await confinement.hand_in(turn, file)
            except OSError as error:
                log.warning("A long text is only in the history, and not in a file: %s", error)
            places[number] = str(place) if place else None
            await store.put(PLACES, turn.session.id, places)
        return places[number]

    def _save(self, session_id: str, entry: Entry) -> Path:
        file = self._host.config.data_dir(*FOLDER, _name(session_id)) / f"{entry.number}.txt"
        if not file.exists():
            write_atomically(file, entry.text.encode(errors="replace"), mode=0o600)
        return file


def _name(session_id: str) -> str:
    """An imported session's id may be anything."""
    return hashlib.sha256(session_id.encode()).hexdigest()[:16]


def _excerpt(entry: Entry, limit: int, place: str | None) -> Entry:
    """Block by block, so that a question stays whole beside its document."""
    content = list(entry.content)
    texts = {at: block.text for at, block in enumerate(content) if isinstance(block, Text)}
    for done, at in enumerate(sorted(texts, key=lambda at: len(texts[at]))):
        text = tokens.clipped(texts[at], limit // (len(texts) - done))
        content[at], limit = Text(text=text), limit - estimate_tokens(text)
    where = f" All of it is in {place}: search it, or read it in parts." if place else ""
    told = f"[That is an excerpt of {len(entry.text)} characters, too many to show.{where}]"
    return entry.model_copy(update={"content": (*content, Text(text=told))})
