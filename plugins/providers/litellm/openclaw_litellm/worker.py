"""The worker process: a script that imports litellm and nothing of ours.

Each line is JSON. In: `[number, order]`; a null order cancels. Out: `[number, kind, content]`,
where the kind is `ready`, `chunk`, or one of `end` and `error`, which close the call.
"""

import asyncio
import base64
import gc
import json
import os
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

Json = dict[str, Any]
Say = Callable[[str, Any], None]
RESPONSES: ContextVar[list[Any]] = ContextVar("responses")
"""The HTTP responses of the call in hand: litellm's errors change their status."""


def load_litellm() -> Any:
    import httpx
    import litellm

    settings = {
        "suppress_debug_info": True,
        "disable_hf_tokenizer_download": True,
        "disable_token_counter": True,  # it would pass guesses off as the provider's counts
        "drop_params": True,
        "REPEATED_STREAMING_CHUNK_LIMIT": 10**9,
    }
    for name, value in settings.items():
        setattr(litellm, name, value)
    skip_bookkeeping(litellm)

    send = httpx.AsyncClient.send

    async def watched_send(client: Any, request: Any, **options: Any) -> Any:
        options["follow_redirects"] = False  # x-api-key would follow one to any host
        response = await send(client, request, **options)
        RESPONSES.get([]).append(response)
        return response

    httpx.AsyncClient.send = watched_send  # type: ignore[method-assign,assignment]
    return litellm


def skip_bookkeeping(litellm: Any) -> None:
    """Pricing a call, and a report for callbacks, take half its time. We read neither.

    litellm has no setting for this. A version with other names is only slower.
    """

    async def unreported(*_: Any, **__: Any) -> None:
        pass

    if bookkeeper := getattr(litellm, "Logging", None):
        bookkeeper.response_cost_calculator = lambda *_, **__: None
        bookkeeper.async_success_handler = unreported


def add_if_unknown(table: Json, facts: Json) -> None:
    provider, _, model_id = facts["key"].partition("/")
    if table.get(model_id, {}).get("litellm_provider") != provider:
        table.setdefault(facts["key"], facts)


async def stream(litellm: Any, arguments: Json, say: Say) -> bool:
    """False if the server ignored `stream`: litellm cannot read the answer then."""
    answer, heard = await litellm.acompletion(**arguments), False
    try:
        async for chunk in answer:
            dumped = chunk.model_dump(exclude_none=True, include={"choices", "usage"})
            if not (answer.received_finish_reason or answer.intermittent_finish_reason):
                for choice in dumped["choices"]:  # litellm makes one up for a stream that was cut
                    choice.pop("finish_reason", None)
            heard = heard or any(c["delta"] or c.get("finish_reason") for c in dumped["choices"])
            say("chunk", dumped)
    finally:
        await answer.aclose()
    types = [response.headers.get("content-type", "") for response in RESPONSES.get()]
    return heard or not (types and types[-1].startswith("application/json"))


def describe(error: Exception) -> Json:
    error = getattr(error, "original_exception", None) or error
    refusal = next((one for one in RESPONSES.get()[-1:] if not one.is_success), None)
    guessed = getattr(error, "status_code", None)
    return {
        "type": type(error).__name__,
        "status": refusal.status_code if refusal else None if guessed in (200, 500) else guessed,
        "headers": dict(refusal.headers) if refusal else {},
        "message": str(getattr(error, "message", error)).partition("\nTraceback")[0],
    }


class Server:
    def __init__(self, output: BinaryIO) -> None:
        self.loop, self.output = asyncio.new_event_loop(), output
        self.tasks: dict[int, asyncio.Task[None]] = {}
        self.never_streaming: set[tuple[str | None, str]] = set()

    def serve(self) -> None:
        threading.Thread(target=self.read_orders, daemon=True).start()
        gc.disable()  # its modules are a great many objects, and none of them garbage
        self.litellm = load_litellm()
        gc.freeze()
        gc.enable()
        self.say(0, "ready", None)
        self.loop.run_forever()

    def read_orders(self) -> None:
        """The pipe closes when the parent ends, however that came about."""
        try:
            with os.fdopen(os.dup(0), "rb") as orders:
                for line in orders:
                    self.loop.call_soon_threadsafe(self.obey, *json.loads(line))
        finally:
            os._exit(0)

    def obey(self, number: int, order: Json | None) -> None:
        if order:
            self.tasks[number] = self.loop.create_task(self.answer(number, order))
        elif task := self.tasks.pop(number, None):
            task.cancel()

    async def answer(self, number: int, order: Json) -> None:
        RESPONSES.set([])
        try:
            if "embedding" in order:
                made = await self.litellm.aembedding(**order["embedding"])
                return self.say(number, "end", made.model_dump()["data"])
            if "transcription" in order:
                path = Path(order["transcription"].pop("file"))
                file = path.name, await asyncio.to_thread(path.read_bytes)
                heard = await self.litellm.atranscription(file=file, **order["transcription"])
                return self.say(number, "end", heard.text or "")
            if "speech" in order:
                sound = await self.litellm.aspeech(**order["speech"])
                return self.say(number, "end", base64.b64encode(sound.content).decode())
            await self.call(order["arguments"], order["facts"], partial(self.say, number))
        except Exception as error:
            self.say(number, "error", describe(error))

    async def call(self, arguments: Json, facts: Json, say: Say) -> None:
        if facts:
            add_if_unknown(self.litellm.model_cost, facts)
        server = arguments.get("api_base"), arguments["model"]
        streaming = arguments["stream"] and server not in self.never_streaming
        if streaming and await stream(self.litellm, arguments, say):
            return say("end", False)
        whole = await self.litellm.acompletion(
            **arguments | {"stream": False, "stream_options": None}
        )
        if streaming:
            self.never_streaming.add(server)
        say("chunk", whole.model_dump(exclude_none=True))
        return say("end", True)

    def say(self, number: int, kind: str, content: Any) -> None:
        self.output.write(json.dumps([number, kind, content], default=str).encode() + b"\n")
        self.output.flush()


if __name__ == "__main__":
    protocol = os.fdopen(os.dup(1), "wb")
    os.dup2(sys.stderr.fileno(), 1)  # litellm prints
    Server(protocol).serve()
