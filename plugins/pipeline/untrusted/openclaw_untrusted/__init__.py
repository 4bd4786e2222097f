"""Marks text that the owner did not write, and remembers which sessions have read some."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence

from openclaw import (
    Ask,
    Context,
    Deny,
    Host,
    ModelRequest,
    ModelResponse,
    OpenClawError,
    ToolCall,
    ToolResult,
    Turn,
    hookimpl,
)
from openclaw.services import Channels, Command, Service

from . import marking, recipients
from .memory import Memory
from .wording import cleared, status


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host, self._memory = host, Memory(host)

    @hookimpl
    async def lifespan(self) -> AsyncIterator[Sequence[Service]]:
        if self._host.serving == "all":
            self._host.spawn(self._memory.tidy)
        described = "Show what outside text this session has read, or clear that"
        yield self._memory, Command(name="trust", description=described, run=self._command)

    async def _command(self, turn: Turn) -> str:
        session = await self._host.store.session(turn.session.id) or turn.session
        match turn.message.text.strip().lower():
            case "" | "status":
                return status(
                    self._host.config, await self._memory.sources(session), "/trust clear"
                )
            case "clear" if turn.message.untrusted:
                return f"That came from {marking.plain(turn.message.untrusted)}. Send it yourself."
            case "clear":
                return cleared(await self._memory.clear(session))
        return "Send /trust to see what this session has read, or /trust clear."

    @hookimpl
    async def build_context(self, turn: Turn) -> Context:
        chat = turn.message.chat
        if any(channels.capabilities(chat) for channels in self._host.services(Channels)):
            await self._memory.meet(turn.session, chat)
        return Context(notes=marking.notes_for(turn.message))

    @hookimpl(trylast=True)  # innermost, since a wrapper may replace or shorten the history
    async def call_model(
        self, request: ModelRequest, call_next: Callable[..., Awaitable[ModelResponse | None]]
    ) -> ModelResponse | None:
        history = tuple(map(marking.marked, request.history))
        return await call_next(request=request.model_copy(update={"history": history}))

    @hookimpl(tryfirst=True)  # outermost, so that the stored result begins with the marker
    async def run_tool(
        self, turn: Turn, call: ToolCall, call_next: Callable[[], Awaitable[ToolResult | None]]
    ) -> ToolResult | None:
        if not (result := await call_next()):
            return None
        if call.name == "message" and not result.is_error and self._host.services(Channels):
            for chat in recipients.elsewhere(self._host, turn, call.arguments):
                await self._memory.meet(turn.session, chat)
        if not result.untrusted:
            return result
        await self._memory.add(turn.session, result.untrusted)
        # Secrets go first: the seal is made from the text, and must say nothing of them.
        text = marking.fenced(self._host.config.redact(result.text), result.untrusted)
        return result.model_copy(update={"text": text})

    @hookimpl
    async def before_tool(self, turn: Turn, call: ToolCall) -> Ask | Deny | None:
        if call.name != "message" or not (taint := await self._memory.taint(turn)):
            return None
        try:
            chats = recipients.elsewhere(self._host, turn, call.arguments)
        except OpenClawError as error:
            return Deny(reason=str(error))
        new = [
            f"{chat.channel} chat {marking.plain(chat.id)}"
            for chat in chats
            if not recipients.is_configured(self._host.config, chat)
            and not await self._memory.knows(turn.session, chat)
        ]
        if not new:
            return None
        return Ask(
            reason=f"this session has read {taint}, and has not written to {', '.join(new)} before",
            detail=json.dumps(call.arguments, indent=2, ensure_ascii=False),
        )
