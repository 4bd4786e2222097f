"""Counts every model call, and makes none that a cap does not cover."""

import logging
from collections.abc import AsyncIterator
from typing import Any

from openclaw import (
    Delta,
    Emit,
    Host,
    ModelError,
    ModelRequest,
    ModelResponse,
    Next,
    OpenClawError,
    Turn,
    hookimpl,
)
from openclaw.services import RpcCall, RpcMethod, Service

from . import notices, pricing
from .book import Spent
from .caps import Spender, caps_for, void_caps
from .charges import Charges
from .ledger import KEPT_DAYS, Ledger
from .purse import Call, Purse
from .report import USUAL_DAYS, report
from .tally import Tally

log = logging.getLogger("openclaw.budget")


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host, self._ledger = host, Ledger(host)
        self._purse = Purse(host, self._ledger)

    @hookimpl
    async def lifespan(self) -> AsyncIterator[list[Service]]:
        async def usage(call: RpcCall) -> dict[str, Any]:
            return await report(self._host, int(call.params.get("days", USUAL_DAYS)))

        for warning in void_caps(self._host.config):
            log.warning("%s", warning)
        days = {"type": "integer", "minimum": 1, "maximum": KEPT_DAYS}
        params = {"type": "object", "properties": {"days": days}}
        method = RpcMethod(name="budget.usage", handle=usage, scope="operator.read", params=params)
        yield [method, Charges(self._host, self._ledger, self._purse)]

    @hookimpl(trylast=True)  # innermost, to see each attempt as it is really sent
    async def call_model(
        self, turn: Turn, request: ModelRequest, emit: Emit, call_next: Next
    ) -> ModelResponse | None:
        model, settings = request.model, self._host.config.settings("budget")
        spender = Spender.of(turn, model.ref, request.purpose)
        call = Call(
            spender=spender, price=pricing.price_of(model), output=pricing.longest_answer(model)
        )
        caps = caps_for(settings, spender)
        caps = [cap for cap in caps if cap.measure(pricing.at_most(call.price, 1, 1))]
        try:
            async with self._purse.reserved(
                call, caps, pricing.largest_prompt(request) if caps else 0
            ):
                request = pricing.bounded(request, call.output) if caps else request
                return await _metered(call, request, emit, call_next)
        except Spent as spent:
            is_shown = turn.message.is_private and spender.cause == "owner"
            is_asking = is_shown and not turn.message.options.deliver_to
            await notices.tell_owner(
                self._host, self._ledger, spent, is_asking=is_asking, is_shown=is_shown
            )
            raise OpenClawError(
                notices.for_owner(spent), public=notices.for_others(spent)
            ) from None


async def _metered(
    call: Call, request: ModelRequest, emit: Emit, call_next: Next
) -> ModelResponse | None:
    """Leaves in `call.used` what the call used, however it ends."""
    streamed = 0

    async def counting(delta: Delta) -> None:
        nonlocal streamed
        streamed += 0 if delta.kind == "restart" else pricing.size(delta.text)
        await emit(delta)

    try:
        response: ModelResponse | None = await call_next(request=request, emit=counting)
    except BaseException as error:
        # Providers bill what was cut off midway, and not what they turned down.
        turned_down = isinstance(error, ModelError) and error.kind not in ("timeout", "empty")
        used = (
            Tally(calls=1) if turned_down and not streamed else pricing.guessed(request, streamed)
        )
        call.used = used + Tally(failed=1)
        raise
    if response:
        call.used = pricing.answered(request, response)
    return response
