"""The one path to every tool: validate, `before_tool`, journal, `run_tool`."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from openclaw import secrecy
from openclaw.errors import LeaseLost, OpenClawError, describe, did_you_mean
from openclaw.services import CallRecord
from openclaw.services.gateway import MAX_NESTING
from openclaw.values import (
    Allow,
    Approval,
    Ask,
    Context,
    Deny,
    Entry,
    Text,
    Tool,
    ToolCall,
    ToolResult,
)

if TYPE_CHECKING:
    from openclaw.turn import TurnRun

OUTCOME_UNKNOWN = (
    "Outcome unknown: the gateway stopped while this call was running, and it was not run again. "
    "Check whether it took effect before you repeat it."
)
NOBODY_TO_ASK = "it needs the owner's approval, and there is no way to ask them"
MAX_RESULT_CHARS = 400_000
TOOLS_REMEMBERED = 2000


class Parked(BaseException):
    """Unwinds a turn that waits for an approval. Not an Exception, so that no plugin catches it."""

    def __init__(self, record: CallRecord) -> None:
        self.record = record


def _signed(tool: Tool, plugin: str, known: dict[tuple[str, str], tuple[Tool, Tool]]) -> Tool:
    """The same copy each turn, so that plugins can cheaply tell that nothing has changed."""
    given, signed = known.get((plugin, tool.name), (None, tool))
    if given is not tool and given != tool:
        signed = tool.model_copy(update={"plugin": plugin})
        if len(known) >= TOOLS_REMEMBERED:
            known.clear()
        known[plugin, tool.name] = tool, signed
    return signed


class Toolbox:
    def __init__(self, run: "TurnRun") -> None:
        self._run = run
        self.journal = dict(run.lease.calls)
        self.filled = False
        self._tools: dict[str, Tool] = {}
        self._withheld: dict[str, tuple[str, str]] = {}

    def fill(self, contexts: Sequence[tuple[str, Context]]) -> tuple[Tool, ...]:
        """Returns those that may be offered. Of two with one name, the first in call order wins."""
        self.filled = True
        for plugin, context in contexts:
            for tool in context.tools:
                if tool.name not in self._tools:
                    self._tools[tool.name] = _signed(tool, plugin, self._run.host._signed_tools)
        for plugin, context in contexts:
            for rule in context.filters:
                for name in (name for name, tool in self._tools.items() if not rule.permits(tool)):
                    self._withheld.setdefault(name, (plugin, rule.reason))
        return tuple(
            self._tools[name] for name in sorted(self._tools.keys() - self._withheld.keys())
        )

    async def call(self, call: ToolCall, *, for_model: bool) -> ToolResult:
        config = self._run.host.config
        call, earlier = secrecy.call(config, call), self.journal.get(call.id)
        if earlier and earlier.result:
            return earlier.result
        tool = self._tools.get(call.name)
        tool = tool or next((t for t in self._tools.values() if call.name in t.aliases), None)
        self._run.report("tool_call", call=call)
        if earlier and earlier.state == "started" and not (tool and tool.repeatable):
            record, result = earlier, ToolResult(text=OUTCOME_UNKNOWN, is_error=True)
        else:
            record, result = await self._attempt(call, tool, earlier)
        result = secrecy.redacted(config, result, "text", "details", "untrusted")
        text = result.text.encode(errors="replace").decode()
        if len(text) > MAX_RESULT_CHARS:
            text = f"{text[:MAX_RESULT_CHARS]}\n[cut: the result had {len(text)} characters]"
        result = result.model_copy(update={"text": text})
        entry = Entry(
            role="tool",
            call_id=call.id,
            tool=call.name,
            content=(Text(text=text), *result.images),
            is_error=result.is_error,
        )
        record = record.model_copy(update={"state": "finished", "result": result})
        await self._run.append([entry] if for_model else [], record)
        self.journal[call.id] = record
        self._run.report("tool_result", call=record.call, result=result)
        return result

    async def _attempt(
        self, call: ToolCall, tool: Tool | None, earlier: CallRecord | None
    ) -> tuple[CallRecord, ToolResult]:
        record = CallRecord(call=call, state="started", decided_by="core")
        try:
            if tool is None:
                offered = [known.name for known in self._run.turn.tools]
                raise OpenClawError(
                    f'There is no tool "{call.name}".{did_you_mean(call.name, offered)}'
                )
            call = _validated(call, tool)
        except OpenClawError as error:
            return record, ToolResult(text=str(error), is_error=True)
        plugin, verdict = await self._judge(call)
        approval = earlier.approval if earlier else None
        record = CallRecord(call=call, state="started", decided_by=plugin, approval=approval)
        if isinstance(verdict, Ask):
            ask = secrecy.redacted(self._run.host.config, verdict, "reason", "detail", "binding")
            verdict = self._approved(record, ask)
        elif approval and not approval.allowed:
            verdict = Deny(reason="the owner did not approve it")
        if isinstance(verdict, Deny):
            return record, ToolResult(
                text=f"Denied: {verdict.reason}", is_error=True, details={"denied": True}
            )

        await self._run.append([], record)
        try:
            result = await self._run.host._hooks.call(
                "run_tool", deadline=tool.timeout, turn=self._run.turn, call=call
            )
        except LeaseLost:
            raise
        except OpenClawError as error:
            return record, ToolResult(text=str(error), is_error=True)
        return record, result or ToolResult(text=f"No plugin runs {call.name}.", is_error=True)

    async def _judge(self, call: ToolCall) -> tuple[str, Allow | Ask | Deny]:
        if call.name in self._withheld:
            plugin, reason = self._withheld[call.name]
            return plugin, Deny(reason=reason)
        verdicts = await self._run.host._hooks.call("before_tool", turn=self._run.turn, call=call)
        if verdicts and isinstance(verdicts[-1][1], Deny):
            return verdicts[-1][0], verdicts[-1][1]
        allowed_by = [plugin for plugin, verdict in verdicts if isinstance(verdict, Allow)]
        if not allowed_by and self._run.turn.sender.role != "owner":
            return "core", Deny(reason=f"{call.name} is for the owner only")
        if asks := {plugin: ask for plugin, ask in verdicts if isinstance(ask, Ask)}:
            return ", ".join(asks), Ask(
                reason="; ".join(ask.reason for ask in asks.values()),
                detail="\n".join(dict.fromkeys(ask.detail for ask in asks.values() if ask.detail)),
                binding="\n".join(ask.binding for ask in asks.values() if ask.binding),
                expires_in=min(ask.expires_in for ask in asks.values()),
            )
        return ", ".join(allowed_by) or "core", Allow()

    def _approved(self, record: CallRecord, ask: Ask) -> Allow | Deny:
        """The owner's answer, or else park the turn to wait for one."""
        approval, turn = record.approval, self._run.turn
        if approval is None:
            approval = Approval(
                id=os.urandom(4).hex(),
                turn_id=turn.id,
                session_key=turn.session.key,
                call=record.call,
                ask=ask,
                expires_at=self._run.host.now() + ask.expires_in,
            )
            raise Parked(record.model_copy(update={"state": "asked", "approval": approval}))
        if approval.allowed is None:
            return Deny(reason=f"nobody approved it in time ({ask.reason})")
        if not approval.allowed:
            why = "the owner did not approve it" if approval.answered_by else NOBODY_TO_ASK
            return Deny(reason=f"{why} ({ask.reason})")
        if (approval.call, approval.ask.binding) != (record.call, ask.binding):
            return Deny(reason="what it would do has changed since the owner approved it")
        return Allow()


def _validated(call: ToolCall, tool: Tool) -> ToolCall:
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match
    from jsonschema.validators import validator_for
    from referencing import Registry

    if call.malformed is not None:
        raise OpenClawError(
            f"The arguments for {tool.name} are not a whole JSON object, so it was not run. "
            "Send the call again, in smaller pieces if it was cut off, "
            f"and nested at most {MAX_NESTING} deep."
        )
    if secrecy.WITHHELD in str(call.arguments):
        raise OpenClawError(
            f"The arguments for {tool.name} held one of the owner's secrets, shown as "
            f"{secrecy.WITHHELD}, so it was not run. Do without it, or leave this to the owner."
        )
    # Many models write null for a parameter that they mean to leave out.
    required = tool.parameters.get("required", ())
    arguments = {
        k: v
        for k, v in call.model_copy(deep=True).arguments.items()
        if v is not None or k in required
    }
    try:
        arguments = tool.prepare(arguments) if tool.prepare else arguments
        kind = validator_for(tool.parameters, Draft202012Validator)
        # An empty registry, or a `$ref` to a URL would be fetched.
        errors = [
            best_match([e])
            for e in kind(tool.parameters, registry=Registry()).iter_errors(arguments)
        ]
    except OpenClawError:
        raise
    except Exception as error:
        raise OpenClawError(
            f"The arguments for {tool.name} could not be checked: {describe(error)}"
        ) from error
    if errors:
        faults = [f"{e.json_path[2:]}: {e.message[-200:]}".removeprefix(": ") for e in errors[:5]]
        known = ", ".join(tool.parameters.get("properties", ()))
        raise OpenClawError(
            f"Bad arguments for {tool.name}: {'; '.join(faults)}. Its parameters: {known}."
        )
    return call.model_copy(update={"name": tool.name, "arguments": arguments})
