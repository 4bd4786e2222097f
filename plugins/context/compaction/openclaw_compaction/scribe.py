"""Has a model read a transcript, in pieces if it is too long for that model."""

import logging
import re
from collections.abc import Callable, Iterable
from typing import Self

from openclaw import (
    Entry,
    Host,
    Model,
    ModelError,
    ModelRequest,
    ModelResponse,
    OpenClawError,
    Section,
    Text,
    Turn,
    Usage,
)
from openclaw.kit.tokens import estimate_tokens
from openclaw.services import ModelCatalog

from .limits import setting
from .voices import take_piece
from .windows import Windows, stated_window

log = logging.getLogger("openclaw.compaction")
SMALLEST_PIECE = 200
_THOUGHTS = re.compile(r"<think(?:ing)?>.*?(?:</think(?:ing)?>|$)", re.DOTALL)
_SILENCE = re.compile(r"\W*(?:NO_REPLY|NO_FLUSH)?\W*")


def words_of(response: ModelResponse) -> str:
    text = _THOUGHTS.sub("", response.text).strip()
    return "" if response.stop_reason == "filtered" or _SILENCE.fullmatch(text) else text


class Scribe:
    """It is given no tools, so nothing that it reads can make it act."""

    def __init__(self, host: Host, turn: Turn, windows: Windows, models: list[Model]) -> None:
        self._host, self._turn, self._windows, self._models = host, turn, windows, models
        self.usage, self.model = Usage(), ""

    @classmethod
    async def hire(cls, host: Host, turn: Turn, windows: Windows, usual: Model) -> Self:
        """`compaction.model`, with the turn's own to fall back on."""
        models = [usual]
        if name := setting(host.config, turn.agent, "model"):
            try:
                chosen = await host.service(ModelCatalog).resolve(name, turn.agent)
                models = [chosen] if chosen.ref == usual.ref else [chosen, usual]
            except OpenClawError as error:
                log.warning("compaction.model is passed over: %s", error)
        return cls(host, turn, windows, [await windows.real(model) for model in models])

    async def read(
        self,
        lines: Iterable[str],
        *,
        purpose: str,
        instructions: str,
        ask: Callable[[str], str],
        take: Callable[[ModelResponse], None],
    ) -> None:
        """`ask` makes the message for each piece, and `take` is handed its answer."""
        (model, *fallbacks), rest = self._models, list(lines)
        limit = await self._windows.size(model) // 2
        while rest:
            piece, later = take_piece(rest, limit)
            request = ModelRequest(
                model=model,
                sections=(Section(name=purpose, text=instructions),),
                history=(Entry(role="user", content=(Text(text=ask(piece)),)),),
                purpose=purpose,
            )
            try:
                response = await self._host.call_model(self._turn, request, fallbacks)
            except ModelError as error:
                limit = min(limit, estimate_tokens(piece), stated_window(error) or limit) // 2
                if error.kind != "overflow" or limit < SMALLEST_PIECE:
                    raise
            else:
                self.usage, self.model, rest = self.usage + response.usage, response.model, later
                take(response)
