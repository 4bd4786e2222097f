"""A request, and the turn that runs its call."""

from dataclasses import dataclass

import trio
from starlette.requests import Request
from starlette.responses import JSONResponse

from openclaw import Host, Message, Outcome, Progress, Tool, ToolCall, ToolResult, Turn
from openclaw.services import RequestError, read_json

from . import ID
from .wire import call_in, read_message, refusal, result_response

REPEATED = "This idempotency key was used before, so nothing ran. Send a new one."
STOPPED = "The call was stopped. Check whether it took effect before you send it again."


@dataclass
class Waiting:
    """What a turn tells its request, since an `Outcome` holds no tool's result."""

    session_key: str = ""
    offered: tuple[Tool, ...] = ()
    result: ToolResult | None = None


class Invoker:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._waiting: dict[str, Waiting] = {}

    def waiting_for(self, message: Message) -> Waiting:
        """After a restart no request waits, but the turn still runs."""
        return self._waiting.get(call_in(message).id) or Waiting()

    async def answer(self, request: Request) -> JSONResponse:
        try:
            body = read_json(await request.body())
            message = read_message(body, request.headers.get("idempotency-key"))
        except RequestError as error:
            return refusal(400, "invalid_request", str(error))
        call = call_in(message)
        self._waiting[call.id] = waiting = Waiting()
        try:
            admission = await self._host.receive(message)
            if admission.status == "duplicate":
                return refusal(409, "conflict", REPEATED)
            if admission.status == "failed":
                return refusal(400, "invalid_request", admission.reason)
            if not admission.turn_ids:
                return refusal(403, "forbidden", f"The call was refused: {admission.reason}")
            outcome = await self._outcome(request, waiting, admission.turn_ids[0])
        finally:
            del self._waiting[call.id]
        if waiting.result:
            return result_response(self._host.config, call.name, waiting.offered, waiting.result)
        if outcome.status == "aborted":
            return refusal(409, "conflict", STOPPED)
        return refusal(500, "api_error", outcome.reply.text or "No call ran. See: openclaw trace")

    async def _outcome(self, request: Request, waiting: Waiting, turn_id: str) -> Outcome:
        async def heed_hang_up() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            await self._host.stop(waiting.session_key, only=turn_id)

        async with trio.open_nursery() as nursery:
            nursery.start_soon(heed_hang_up)
            outcome = await self._host.outcome(turn_id)
            nursery.cancel_scope.cancel()
        return outcome

    async def run(self, turn: Turn) -> None:
        call, action = call_in(turn.message), turn.message.metadata[ID]["action"]
        done = None
        if action and "action" not in call.arguments:
            fuller = {"id": f"{call.id}-action", "arguments": call.arguments | {"action": action}}
            done = await self._call(turn, call.model_copy(update=fuller))
        if done is None or _refused_its_action(done):
            done = await self._call(turn, call)
        waiting = self.waiting_for(turn.message)
        waiting.offered, waiting.result = done.turn.tools, done.result

    async def _call(self, turn: Turn, call: ToolCall) -> Progress:
        """Only its progress has the turn's tools, and the call as it was validated."""
        heard = [Progress(kind="tool_call", turn=turn, call=call)]

        def listen(progress: Progress) -> None:
            if progress.turn.id == turn.id:
                heard.append(progress)

        with self._host.watch(listen):
            result = await self._host.call_tool(turn, call)
        return heard[-1].model_copy(update={"result": result})


def _refused_its_action(done: Progress) -> bool:
    """The original's clients send `action` to any tool. One whose schema bars it has not run."""
    assert done.call and done.result
    name = done.call.name
    schema = next((t.parameters for t in done.turn.tools if name in (t.name, *t.aliases)), {})
    closed = schema.get("additionalProperties") is False and "patternProperties" not in schema
    barred = closed and "action" not in schema.get("properties", {})
    return barred and done.result.is_error and "action" in done.call.arguments
