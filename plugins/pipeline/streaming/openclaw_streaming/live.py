"""All that one running turn shows in its chat."""

import json
import os

import trio

from openclaw import Host, Progress, Reply, Turn
from openclaw.services import Channels

from .blocks import Blocks
from .courtesy import Courtesies
from .preview import Preview

ARGUMENT_CHARS, RESULT_CHARS = 200, 1500


class Live:
    def __init__(self, host: Host, channels: Channels, turn: Turn) -> None:
        self._host, self._turn = host, turn
        chat, config = turn.message.chat, host.config
        account = config.for_account(chat.channel, chat.account)
        streaming, able = account.get("streaming", {}), channels.capabilities(chat)
        self._verbose = (
            turn.message.options.verbose
            or turn.session.settings.get("verbose")
            or config.for_agent(turn.agent, "verboseDefault")
        )
        in_blocks = config.for_agent(turn.agent, "blockStreamingDefault") == "on"
        in_blocks = streaming.get("block", {}).get("enabled", in_blocks)
        # Tool lines would land below a preview, and so below the answer that it becomes.
        previews = able and able.edits and streaming.get("mode") != "off" and self._verbose == "off"
        self.blocks = Blocks(host, turn) if in_blocks else None
        self.preview = Preview(host, channels, turn) if previews and not in_blocks else None
        self._text: Blocks | Preview | None = self.blocks or self.preview
        self._courtesies = Courtesies(config, channels, turn)
        self._news, self._inbox = trio.open_memory_channel[Progress](1000)

    def hear(self, progress: Progress) -> None:
        self._courtesies.hear(progress)
        if self._text:
            self._text.hear(progress)
        if progress.kind in ("finished", "parked"):
            self.end()
        elif progress.kind in {"on": ["tool_call"], "full": ["tool_call", "tool_result"]}.get(
            self._verbose, ()
        ):
            self._news.send_nowait(progress)

    def end(self) -> None:
        self._news.close()

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._courtesies.run)
            if self._text:
                nursery.start_soon(self._text.run)
            async for progress in self._inbox:
                await self._tell_of_tool(progress)
            if self.preview:
                await self.preview.close()
            nursery.cancel_scope.cancel()
        if self.preview:
            await self.preview.remove_if_unused()
        await self._courtesies.take_back()

    async def _tell_of_tool(self, progress: Progress) -> None:
        assert progress.call
        text = f"{progress.call.name} {json.dumps(progress.call.arguments, ensure_ascii=False)}"
        text, limit = (
            (progress.result.text, RESULT_CHARS) if progress.result else (text, ARGUMENT_CHARS)
        )
        text = self._host.config.redact(text).replace("```", "'''")
        reply = Reply(text=f"```\n{text[:limit]}{'…' * (len(text) > limit)}\n```", silent=True)
        chat, key = self._turn.message.chat, f"tool-{os.urandom(8).hex()}"
        await self._host.send(chat, reply, turn=self._turn, key=key)
