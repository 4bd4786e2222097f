"""One message that is edited as the answer grows, and at last becomes the answer's first part."""

import logging
from contextlib import suppress

import trio

from openclaw import Chat, DeliveryError, Host, OpenClawError, Part, Progress, Receipt, Reply, Turn
from openclaw.errors import describe
from openclaw.services import Channels, Renderer

log = logging.getLogger("openclaw.streaming")
PREVIEWS = "streaming.previews"
"""Message ids by turn, so that a restart reuses a preview instead of leaving it behind."""
CALL_PATIENCE = 30


class Preview:
    def __init__(self, host: Host, channels: Channels, turn: Turn) -> None:
        self._host, self._channels, self._turn = host, channels, turn
        self._chat = turn.message.chat
        self._text, self._shown = "", ""
        self._message_id: str | None = None
        self._changed, self._calling = trio.Event(), trio.Lock()
        self._closed, self._unused = False, False

    def hear(self, progress: Progress) -> None:
        if progress.kind in ("text", "tool_call", "retry"):
            self._text = progress.text if progress.kind == "text" else ""
            self._changed.set()
        elif progress.outcome:
            reply = progress.outcome.reply
            self._unused = not (reply.text.strip() or reply.attachments)

    async def run(self) -> None:
        pause = self._host.config.settings("streaming")["previewSeconds"]
        while not self._closed:
            await self._changed.wait()
            await trio.sleep(pause)  # also before the first: a quick answer needs no preview
            self._changed = trio.Event()
            try:
                await self._show()
            except Exception as error:
                log.debug("A preview failed: %s", self._host.config.redact(describe(error)))
                if not (isinstance(error, DeliveryError) and error.kind in ("retry", "markup")):
                    return
                await trio.sleep(error.retry_after or 0)

    async def _show(self) -> None:
        host, store = self._host, self._host.store
        parts = await host.service(Renderer).render(Reply(text=self._text), self._chat)
        if not (self._text.strip() and parts) or parts[0].text == self._shown:
            return
        self._message_id = self._message_id or await store.get(PREVIEWS, self._turn.id)
        if not self._message_id and (await store.backlog(self._turn.session.key))["unsent"]:
            return  # it would overtake an earlier reply
        part = parts[0].model_copy(update={"id": f"{self._turn.id}-preview"})
        async with self._channels.use(self._chat) as adapter, self._calling:
            if self._closed:
                return
            with trio.fail_after(CALL_PATIENCE):
                if self._message_id:
                    await adapter.edit(self._message_id, part)
                else:
                    self._message_id = (await adapter.send(part)).message_id
                    await store.put(PREVIEWS, self._turn.id, self._message_id)
        self._shown = part.text

    async def close(self) -> None:
        """Wait for a call in flight, so that it cannot land after the answer."""
        self._closed = True
        async with self._calling:
            pass

    async def remove_if_unused(self) -> None:
        if self._unused and (message_id := await self._host.store.get(PREVIEWS, self._turn.id)):
            await _remove(self._host, self._chat, self._turn.id, message_id)


async def become(host: Host, part: Part) -> Receipt | None:
    """Put the part in the place of its turn's preview. None leaves it to be sent as usual."""
    if not (message_id := await host.store.get(PREVIEWS, part.turn_id)):
        return None
    if not (part.attachments or part.reply_to):
        try:
            async with host.service(Channels).use(part.chat) as adapter:
                await adapter.edit(message_id, part)
        except OpenClawError as error:
            if isinstance(error, DeliveryError) and error.kind in ("retry", "unknown"):
                # An edit can be repeated with no harm.
                raise DeliveryError(
                    str(error), kind="retry", retry_after=error.retry_after
                ) from error
        else:
            await host.store.put(PREVIEWS, part.turn_id, None)
            return Receipt(message_id=message_id)
    await _remove(host, part.chat, part.turn_id, message_id)
    return None


async def _remove(host: Host, chat: Chat, turn_id: str, message_id: str) -> None:
    with suppress(OpenClawError):
        async with host.service(Channels).use(chat) as adapter:
            await adapter.delete(chat, message_id)
    await host.store.put(PREVIEWS, turn_id, None)
