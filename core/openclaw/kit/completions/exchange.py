"""One model call, from the request's body to the response, over any transport."""

import math
from collections.abc import Awaitable, Callable

import trio

from openclaw.errors import ModelError
from openclaw.kit.completions.failures import ImageRejected, ReasoningRejected, classify
from openclaw.kit.completions.request import WireOptions, build_body
from openclaw.kit.completions.stream import Assembler
from openclaw.values import Delta, Json, ModelRequest, ModelResponse

USAGE_SECONDS = 15  # how long a finished answer waits for its token counts
Receive = Callable[[Json], Awaitable[None]]
Send = Callable[[Json, Receive], Awaitable[bool]]
"""Posts a body and hands over each chunk. True if the server itself marked the stream's end."""


async def complete(
    request: ModelRequest,
    emit: Callable[[Delta], Awaitable[None]],
    send: Send,
    options: WireOptions | None = None,
) -> ModelResponse:
    """Call the model through `send`, which raises what `classify` gives it when refused."""
    body = build_body(request, options)
    try:
        return await _exchange(request, emit, send, body)
    except (ReasoningRejected, ImageRejected) as error:
        # Both stay in the history, so they would get every later request refused too.
        if isinstance(error, ImageRejected):
            blind = request.model.model_copy(update={"images": False})
            cleaned = build_body(request.model_copy(update={"model": blind}), options)
        else:
            cleaned = build_body(request, options, replay_reasoning=False)
        if cleaned == body:
            raise
        await emit(Delta(kind="restart", text=f"{request.model.ref}: {error}"))
        return await _exchange(request, emit, send, cleaned)


async def _exchange(
    request: ModelRequest, emit: Callable[[Delta], Awaitable[None]], send: Send, body: Json
) -> ModelResponse:
    model, assembler, ended = request.model, Assembler(), False
    silence = trio.move_on_after(model.idle_timeout)

    async def receive(chunk: Json) -> None:
        try:
            choice = (chunk.get("choices") or [{}])[0]
            if chunk.get("error") or "error" in (chunk.get("object"), chunk.get("type")):
                raise classify(request, None, chunk)
            if choice.get("error") or choice.get("finish_reason") in ("error", "network_error"):
                raise classify(request, None, choice)
            deltas = assembler.add(chunk)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ModelError(
                "the server's answer is not in the Chat Completions format. "
                f"Check baseUrl and api under models.providers.{model.provider}",
                kind="invalid",
            ) from error
        for delta in deltas:
            await emit(delta)
        patience = min(model.idle_timeout, USAGE_SECONDS if assembler.finished else math.inf)
        silence.relative_deadline = patience

    with silence:
        ended = await send(body, receive)
    if ended or assembler.finished:
        for delta in assembler.flush():
            await emit(delta)
        return assembler.response(model.price)
    if silence.cancelled_caught:
        raise ModelError(
            f"the model timed out: nothing came for {model.idle_timeout:g} s. "
            f"If it is only slow, raise models.providers.{model.provider}.timeoutSeconds",
            kind="timeout",
        )
    raise ModelError("the answer was cut off before its end. Try again", kind="unavailable")
