"""Sends a long answer paragraph by paragraph while it is being written."""

import re

import trio

from openclaw import Host, Progress, Reply, Turn

FENCE = re.compile(r" {0,3}(`{3,}|~{3,})(.*)")


class Blocks:
    def __init__(self, host: Host, turn: Turn) -> None:
        self._host, self._turn = host, turn
        self._least = host.config.get("agents.defaults.blockStreamingChunk.minChars")
        self._text, self._sent = "", ""
        self._waiting: list[str] = []
        self._changed, self._sending = trio.Event(), trio.Lock()

    def hear(self, progress: Progress) -> None:
        if progress.kind == "text" and progress.text.startswith(self._sent):
            self._text, rest = progress.text, progress.text[len(self._sent) :]
            if len(rest) >= self._least and (end := _last_break(rest)) >= self._least:
                self._take(rest[:end])
        elif progress.kind in ("tool_call", "retry"):
            if self._sent and progress.kind == "tool_call":  # do not leave it half said
                self._take(self._text[len(self._sent) :])
            self._text, self._sent = "", ""

    def _take(self, block: str) -> None:
        self._sent += block
        self._waiting.append(block)
        self._changed.set()

    async def run(self) -> None:
        while True:
            await self._changed.wait()
            self._changed = trio.Event()
            await self._flush()

    async def _flush(self) -> None:
        async with self._sending:
            while self._waiting:
                await self._host.send(self._turn.message.chat, Reply(text=self._waiting[0]))
                del self._waiting[0]

    async def remainder(self, reply: Reply) -> Reply | None:
        """If a filter has since changed what was sent, the whole reply goes out."""
        await self._flush()
        sent = self._sent.rstrip()
        if not (sent and reply.text.startswith(sent)):
            return None
        return reply.model_copy(update={"text": reply.text[len(sent) :].lstrip("\n")})


def _last_break(text: str) -> int:
    """Where the last paragraph begins that is outside code and continues no list item."""
    found, at, fence, after_blank = 0, 0, "", False
    for line in text.splitlines(keepends=True):
        if after_blank and not fence and not line[0].isspace():
            found = at
        if mark := FENCE.match(line):
            closes = mark[1].startswith(fence) and not mark[2].strip()
            fence = ("" if closes else fence) if fence else mark[1]
        at, after_blank = at + len(line), not line.strip()
    return found
