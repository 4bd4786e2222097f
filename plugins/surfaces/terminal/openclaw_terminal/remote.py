"""Runs one request in the gateway. It is sent once, whatever becomes of the connection."""

import time
import uuid
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import trio

from openclaw import Config, ToolCall
from openclaw.kit.approvals import ASKS_ITS_USER
from openclaw.kit.client import Client, Endpoint, GatewayError, connect
from openclaw.services import Decision

from . import approval, recipients
from .interrupts import Interrupts, unless
from .plain import PlainView
from .request import Request
from .result import Result, from_gateway

Json = dict[str, Any]
SCOPES, CAPS = ("operator.write", "operator.approvals"), ("tool-events", ASKS_ITS_USER)
POLL_SECONDS = 1
EVERY_SESSION = 1_000_000
NOT_SENT = "Nothing was sent. --local runs the turn without the gateway."
MAY_GO_ON = (
    "The message was not sent again, as the gateway may still answer it. "
    "Look with: openclaw sessions show"
)


async def run_once(config: Config, gateway: Endpoint, request: Request, view: PlainView) -> Result:
    began, run = time.monotonic(), None
    try:
        async with connect(gateway, scopes=SCOPES, caps=CAPS, events=True) as client:
            params = await _params(config, client, request)
            run = _Run(client, view, params["idempotencyKey"])
            response = await run.see_through(params)
            view.answer(result := from_gateway(response, time.monotonic() - began))
    except GatewayError as error:
        if error.code != "DISCONNECTED":
            raise
        raise GatewayError(f"{str(error).rstrip('.')}. {MAY_GO_ON if run else NOT_SENT}") from None
    return result


async def _params(config: Config, client: Client, request: Request) -> Json:
    options, session = request.options, request.options.session
    if (peer := request.peer) and not session:
        wanted = {"search": peer.id, "limit": EVERY_SESSION, "agentId": options.agent or ""}
        keys = [row["key"] for row in (await client.call("sessions.list", wanted))["sessions"]]
        session = recipients.named_after(peer, keys) or recipients.usual_session(config, peer)
    params = {
        "message": request.text,
        "idempotencyKey": uuid.uuid4().hex,
        "agentId": options.agent,
        "sessionKey": session,
        "model": options.model,
        "thinking": options.thinking,
        "timeout": options.timeout,
    }
    if to := request.deliver_to:
        params |= {"deliver": True, "replyTo": to.id, "replyChannel": to.channel}
        params["replyAccountId"] = to.account
    return {name: value for name, value in params.items() if value is not None}


class _Run:
    def __init__(self, client: Client, view: PlainView, run_id: str) -> None:
        self._client, self._view, self._id = client, view, run_id
        self._session_key, self._started = "", False
        self._accepted, self._news = trio.Event(), trio.Event()
        self._approves = "exec.approval.list" in client.hello["features"]["methods"]

    async def see_through(self, params: Json) -> Json:
        """The gateway's last response."""
        interrupts = Interrupts()
        with interrupts.listening():
            async with trio.open_nursery() as tasks:
                tasks.start_soon(_while_connected, self._hear)
                tasks.start_soon(_while_connected, partial(self._attend_or_stop, interrupts))
                try:
                    return dict(await self._client.call("agent", params, accepted=self._accept))
                except GatewayError as error:
                    failure = error  # raised below, or the nursery would wrap it
                finally:
                    tasks.cancel_scope.cancel()
        raise failure

    def _accept(self, response: Json) -> None:
        self._session_key = response.get("sessionKey", "main")
        self._accepted.set()

    async def _attend_or_stop(self, interrupts: Interrupts) -> None:
        await self._accepted.wait()
        await unless(interrupts.wait, self._attend)
        await self._client.call("chat.abort", {"sessionKey": self._session_key, "runId": self._id})
        await trio.sleep(POLL_SECONDS)
        self._view.notice("Stopping. Press Ctrl-C again to leave at once.")

    async def _hear(self) -> None:
        while True:
            name, news = await self._client.event("agent", "chat", "exec.approval.requested")
            if name == "exec.approval.requested":
                self._news.set()
            elif news.get("runId") == self._id:
                self._started = True
                self._show(news)

    def _show(self, news: Json) -> None:
        data = news["data"] if news.get("stream") == "tool" else {}
        if data.get("phase") == "start":
            self._view.tool_called(ToolCall(id="", name=data["name"], arguments=data["args"]))
        elif data.get("isError"):
            self._view.tool_failed("".join(b.get("text", "") for b in data["result"]["content"]))
        elif news.get("phase") == "awaiting_approval" and not self._approves:
            self._view.notice(
                "The turn waits for an approval that the gateway cannot take. "
                "Press Ctrl-C, then run: openclaw plugins enable approvals"
            )

    async def _attend(self) -> None:
        """Settle approvals, and say so when another turn has the session."""
        told = False
        while True:
            with trio.move_on_after(POLL_SECONDS):
                await self._news.wait()
            self._news = trio.Event()
            for waiting in await self._waiting():
                request = waiting["request"]
                own = request.get("runId") == self._id
                if own or (request.get("sessionKey") == self._session_key and not self._started):
                    await self._settle(waiting["id"], request, own=own)
            if not (self._started or told):
                self._view.notice(f"Waiting for another turn in {self._session_key}.")
                told = True

    async def _waiting(self) -> list[Json]:
        return await self._client.call("exec.approval.list") if self._approves else []

    async def _settle(self, approval_id: str, request: Json, *, own: bool) -> None:
        async def is_open() -> bool:
            return any(waiting["id"] == approval_id for waiting in await self._waiting())

        async def resolve(decision: Decision) -> None:
            answer = {"id": approval_id, "decision": decision}
            await self._client.call("exec.approval.resolve", answer)

        question = approval.Question(
            request.get("tool", "exec"),
            request.get("reason", ""),
            request["command"],
            always="allow-always" in request.get("allowedDecisions", ()),
        )
        await approval.settle(question, self._view, own=own, is_open=is_open, resolve=resolve)


async def _while_connected(work: Callable[[], Awaitable[None]]) -> None:
    """The call that waits for the answer reports a lost connection."""
    try:
        await work()
    except* GatewayError as errors:
        if any(getattr(e, "code", "DISCONNECTED") != "DISCONNECTED" for e in errors.exceptions):
            raise
