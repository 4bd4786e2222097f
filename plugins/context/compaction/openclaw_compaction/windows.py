"""Learns a model's real window from what its provider refuses."""

import logging
import re
from typing import Any

from openclaw import Host, Model, ModelError

from .limits import UNKNOWN_WINDOW

log = logging.getLogger("openclaw.compaction")
RECORDS = "compaction.windows.1"
"""By model: its real `window`, the one that was `configured` then, and `until` when it holds."""
STATED_SECONDS, GUESSED_SECONDS = 7 * 86400, 3600
_NUMBER = r"(\d{1,3}(?:,\d{3})+|\d{4,})"
_STATED = (
    rf"\d(?: tokens)? > {_NUMBER}",
    rf"(?:context.(?:length|size|window)|window|limit|prompt length|tokens allowed|max\w* tokens)"
    rf"(?: is| of)?(?: only)?[ :(=]+{_NUMBER}",
    rf"maximum(?: is| of)?[ :(]+{_NUMBER}",
)


def stated_window(error: ModelError) -> int | None:
    matches = (re.search(pattern, str(error), re.IGNORECASE) for pattern in _STATED)
    return next((int(found[1].replace(",", "")) for found in matches if found), None)


class Windows:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._records: dict[str, Any] | None = None

    async def real(self, model: Model) -> Model:
        """The same, with the window that was learnt unless the config has changed since."""
        record = await self._record(model)
        return model.model_copy(update={"context_window": record["window"]}) if record else model

    async def size(self, model: Model) -> int:
        return (await self.real(model)).context_window or UNKNOWN_WINDOW

    async def learn(self, model: Model, window: int, *, stated: bool) -> None:
        if window >= await self.size(model):
            return
        earlier = await self._record(model)
        record = {
            "window": window,
            "configured": earlier["configured"] if earlier else model.context_window,
            "until": self._host.now() + (STATED_SECONDS if stated else GUESSED_SECONDS),
        }
        await self._host.store.put(RECORDS, model.ref, record)
        self._records = None
        log.warning(
            "%s takes %s%d tokens, fewer than was thought. Set its contextWindow under "
            "models.providers.%s.models.",
            model.ref, "" if stated else "about ", window, model.provider,
        )  # fmt: skip

    async def _record(self, model: Model) -> dict[str, Any] | None:
        if self._records is None:
            self._records = await self._host.store.records(RECORDS)
        record: dict[str, Any] | None = self._records.get(model.ref)
        if not record or record["until"] < self._host.now():
            return None
        return record if model.context_window in (record["configured"], record["window"]) else None
