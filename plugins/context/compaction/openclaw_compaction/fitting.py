"""Makes each request of a turn fit its model: ahead of time, and again if it is refused."""

import logging

from openclaw import (
    Delta,
    Emit,
    Host,
    Image,
    LeaseLost,
    ModelError,
    ModelRequest,
    ModelResponse,
    Next,
    OpenClawError,
    Turn,
)

from . import tokens
from .compactor import Compactor
from .cutting import find_cut
from .limits import Limits, setting
from .oversize import Oversize
from .pruning import pruned
from .windows import Windows, stated_window

log = logging.getLogger("openclaw.compaction")
MOST_RETRIES = 6
REST_SECONDS = 300
"""After a failure, before a request that may still fit is held up by another try."""


class Fitter:
    def __init__(self, host: Host) -> None:
        self.host, self.windows, self.oversize = host, Windows(host), Oversize(host)
        self.compactor = Compactor(host, self.windows)
        self._resting: dict[tuple[str, str], float] = {}

    def rest(self, turn: Turn, work: str) -> None:
        now = self.host.now()
        self._resting = {key: until for key, until in self._resting.items() if until > now}
        self._resting[turn.session.id, work] = now + REST_SECONDS

    def is_resting(self, turn: Turn, work: str) -> bool:
        return self._resting.get((turn.session.id, work), 0) > self.host.now()

    async def call(
        self, turn: Turn, request: ModelRequest, emit: Emit, call_next: Next
    ) -> ModelResponse | None:
        call = _Call(self, turn, request, await self.windows.size(request.model))
        await call.shape()
        await self.compactor.notes.heed_policy(turn)
        if enabled := setting(self.host.config, turn.agent, "enabled"):
            await call.look_ahead()
        retries = 0
        while True:
            try:
                response: ModelResponse | None = await call_next(request=call.shown)
                break
            except ModelError as error:
                retries += 1
                if not enabled or error.kind != "overflow" or retries > MOST_RETRIES:
                    raise
                await call.shrink(error)
                await emit(Delta(kind="restart", text="The conversation was too long."))
        if call.is_guess:
            await self.windows.learn(request.model, call.window, stated=False)
        return response


class _Call:
    def __init__(self, fitter: Fitter, turn: Turn, request: ModelRequest, window: int) -> None:
        self._fitter, self._host, self._turn = fitter, fitter.host, turn
        self._request = self.shown = request
        self._preamble, self._cold = tokens.of_preamble(request), False
        self.window, self.is_guess = window, False

    @property
    def _limits(self) -> Limits:
        return Limits.of(self._host.config, self._turn.agent, self.window, self._preamble)

    async def shape(self) -> None:
        history, self._cold = pruned(self._host.config, self._turn.agent, self._request)
        history = await self._fitter.oversize.excerpted(self._turn, history, self.window)
        self.shown = self._request.model_copy(update={"history": history})

    async def look_ahead(self) -> None:
        fitter, turn, request = self._fitter, self._turn, self._request
        size, limits = self._size() - self._preamble, self._limits
        if size > limits.room:
            if not fitter.is_resting(turn, "summary"):
                try:
                    await self._compact()
                except ModelError as error:
                    log.warning("%s was not compacted: %s", turn.session.key, error)
                    fitter.rest(turn, "summary")
        elif size > limits.notes_from and not fitter.is_resting(turn, "notes"):
            saved = await fitter.compactor.take_notes_early(turn, request.model, request.history)
            if not saved:
                fitter.rest(turn, "notes")

    async def shrink(self, error: ModelError) -> None:
        """Raises if the request can be made no smaller."""
        stated, refused = stated_window(error), tokens.of_request(self.shown)
        if stated and stated < self.window:
            await self._fitter.windows.learn(self._request.model, stated, stated=True)
            self.window = stated
        else:
            self.window = min(self.window, max(self._size() * 3 // 4, 2 * self._preamble))
            # Images may pass a limit on bytes, which says nothing of the window.
            blocks = (block for entry in self.shown.history for block in entry.content)
            self.is_guess = not (stated or any(isinstance(block, Image) for block in blocks))
        await self.shape()
        size = tokens.of_request(self.shown)
        if size < refused and size - self._preamble <= self._limits.room:
            return
        if not await self._compact() and size >= refused:
            raise ModelError(
                "the instructions, the tools and this message alone are too long for the model's "
                "window. Shorten them (see /context), or choose a larger model",
                kind="overflow",
            ) from error

    def _size(self) -> int:
        return tokens.of_request(self.shown) if self._cold else tokens.as_reported(self.shown)

    async def _compact(self) -> bool:
        """False if there is nothing to gain."""
        request, limits = self._request, self._limits
        if not (cut := find_cut(self.shown.history, limits)):
            return False
        # What is too long to be shown is also too long to be read for a summary.
        whole = await self._fitter.oversize.excerpted(
            self._turn, request.history[:cut], self.window
        )
        model = request.model.model_copy(update={"context_window": self.window})
        try:
            history = await self._fitter.compactor.compact(
                self._turn, model, (*whole, *request.history[cut:]), cut, limits
            )
        except LeaseLost:
            raise
        except OpenClawError as error:
            raise ModelError(
                "the conversation is too long and could not be summarised, so it is unchanged "
                f"({str(error).rstrip('.')}). Try again, set compaction.model, or send /new",
                kind="overflow",
            ) from error
        if history is None:
            return False
        self._request = request.model_copy(update={"history": history})
        await self.shape()
        return True
