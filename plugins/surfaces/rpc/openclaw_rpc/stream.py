"""Turns' progress as `chat` and `agent` events."""

from dataclasses import dataclass
from typing import Any

from openclaw import Block, Chat, Host, Message, Outcome, Progress, Text
from openclaw.kit.times import milliseconds
from openclaw.services import Caller, RpcClients, RpcEvent

from . import shapes
from .methods import READ

CHAT = RpcEvent(name="chat", scope=READ)
AGENT = RpcEvent(name="agent", scope=READ)
WEBCHAT = Chat(channel="webchat", id="gateway")
"""Every client's messages come from this one chat, so a run's id alone finds its message."""
REMEMBERED_RUNS = 1000
LONGEST_TOOL_TEXT = 32_000


@dataclass
class _Run:
    id: str
    session_key: str
    started: bool = False
    ended: bool = False
    shown: str = ""
    shown_is_stored: bool = False
    chat_events: int = 0
    agent_events: int = 0


class Stream:
    def __init__(self, host: Host, clients: RpcClients) -> None:
        self._host, self._clients = host, clients
        self._runs: dict[str, _Run] = {}
        """By the id of their turn."""

    def run_id(self, turn_id: str) -> str | None:
        return self._runs[turn_id].id if turn_id in self._runs else None

    def in_flight(self, session_key: str) -> dict[str, str] | None:
        """The session's running turn, with the streamed text that the history lacks so far."""
        for run in self._runs.values():
            if run.session_key == session_key and run.started and not run.ended:
                return {"runId": run.id, "text": "" if run.shown_is_stored else run.shown}
        return None

    def hear(self, news: Progress) -> None:
        turn, command = news.turn, bool(news.turn.route.command)
        run_id = turn.message.id if turn.message.chat == WEBCHAT else turn.id
        run = self._run(turn.id, run_id, turn.session.key)
        if news.kind in ("text", "tool_call", "parked"):
            run.shown_is_stored = news.kind != "text"
        if news.kind == "finished" and news.outcome:
            if news.outcome.status == "answered" and not command:
                self._show(run, news.outcome.reply.text)
            self._end(run, news.outcome, command=command)
        elif news.kind == "started":
            run.started = True
            self._agent(run, "lifecycle", phase="start", startedAt=self._now())
        elif news.kind in ("text", "retry"):
            self._show(run, news.text if news.kind == "text" else "")
        elif news.kind == "parked":
            self._chat(run, "status", phase="awaiting_approval")
        elif (call := news.call) and any(map(_wants_tools, self._clients.connected())):
            facts: dict[str, Any] = {"phase": "start", "args": call.arguments}
            if result := news.result:
                given: list[Block] = [Text(text=result.text), *result.images]
                content = shapes.blocks(given, LONGEST_TOOL_TEXT, self._host.config)
                shown = {"content": content, "details": result.model_dump(mode="json")["details"]}
                facts = {"phase": "result", "result": shown, "isError": result.is_error}
            self._agent(run, "tool", name=call.name, toolCallId=call.id, **facts)

    def follow(self, turn_id: str, message: Message) -> None:
        """End the run even if it never starts here: it is stopped, joins another or moves."""
        run = self._run(turn_id, message.id, message.options.session or "")

        async def end() -> None:
            outcome = await self._host.outcome(turn_id)
            joined = message.options.queue in ("steer", "collect") and not run.started
            self._end(run, outcome, told=joined)

        self._host.spawn(end)

    def _run(self, turn_id: str, run_id: str, session_key: str) -> _Run:
        run = self._runs[turn_id] = self._runs.pop(turn_id, _Run(run_id, session_key))
        if len(self._runs) > REMEMBERED_RUNS:
            del self._runs[next(iter(self._runs))]
        return run

    def _show(self, run: _Run, text: str) -> None:
        if text == run.shown or run.ended:
            return
        grown = text.startswith(run.shown)
        delta, run.shown = text[len(run.shown) :] if grown else text, text
        if not self._clients.connected():
            return
        replace = {} if grown else {"replace": True}
        self._agent(run, "assistant", text=text, delta=delta, **replace)
        said = shapes.assistant_says(text, self._host.now())
        self._chat(run, "delta", deltaText=delta, message=said, **replace)

    def _end(
        self, run: _Run, outcome: Outcome, *, command: bool = False, told: bool = False
    ) -> None:
        if run.ended:
            return
        run.ended, run.shown, reply = True, "", outcome.reply
        if outcome.status == "failed":
            self._agent(run, "lifecycle", phase="error", endedAt=self._now(), error=reply.text)
            self._chat(run, "error", errorMessage=reply.text)
            return
        aborted = outcome.status == "aborted"
        self._agent(run, "lifecycle", phase="end", endedAt=self._now(), aborted=aborted)
        facts: dict[str, Any] = {"stopReason": outcome.stop_reason}
        if (reply.text or reply.attachments) and not told:
            said = shapes.assistant_says(reply.text, self._host.now(), reply.attachments)
            facts["message"] = said | ({"command": True} if command else {})
        self._chat(run, "aborted" if aborted else "final", **facts)

    def _chat(self, run: _Run, state: str, **facts: Any) -> None:
        run.chat_events += 1
        head = {"runId": run.id, "sessionKey": run.session_key, "seq": run.chat_events}
        self._clients.publish(CHAT, head | {"state": state, **facts})

    def _agent(self, run: _Run, stream: str, **data: Any) -> None:
        run.agent_events += 1
        head = {"runId": run.id, "sessionKey": run.session_key, "seq": run.agent_events}
        event = head | {"ts": self._now(), "stream": stream, "data": data}
        self._clients.publish(AGENT, event, to=_wants_tools if stream == "tool" else None)

    def _now(self) -> int:
        return milliseconds(self._host.now())


def _wants_tools(caller: Caller) -> bool:
    return "tool-events" in caller.declared.get("caps", ())
