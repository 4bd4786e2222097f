"""One message that is edited as the answer grows, and at last becomes the answer's first part."""

import logging
import os
from contextlib import suppress

import trio

from openclaw import Chat, DeliveryError, Host, OpenClawError, Part, Progress, Receipt, Reply, Turn
from openclaw.errors import describe
from openclaw.services import Channels, Renderer

log = logging.getLogger("openclaw.streaming")
PREVIEWS = "streaming.previews.1"
"""Each one's chat and message id, by turn, so that a restart does not leave it behind."""
CALL_PATIENCE = 30
SOURCE_A_PART = 3
"""Only so many messages' worth of Markdown is rendered, since only the first is shown."""


class Preview:
    def __init__(self, host: Host, channels: Channels, turn: Turn) -> None:
        self._host, self._channels, self._turn = host, channels, turn
        self._chat = turn.message.chat
        able = channels.capabilities(self._chat)
        self._longest = SOURCE_A_PART * able.limit if able else 0
        self._text, self._shown = "", ""
        self._changed, self._calling = trio.Event(), trio.Lock()
        self._closed, self._is_narration = False, False

    def hear(self, progress: Progress) -> None:
        if progress.kind in ("text", "tool_call", "retry"):
            text = progress.text[: self._longest] if progress.kind == "text" else ""
            self._is_narration |= progress.kind == "tool_call"
            if not text or text != self._text:
                self._text = text
                self._changed.set()

    async def run(self) -> None:
        pause = self._host.config.settings("streaming")["previewSeconds"]
        while not self._closed:
            await self._changed.wait()
            await trio.sleep(pause)  # also before the first: a quick answer needs no preview
            self._changed = trio.Event()
            try:
                async with self._calling:
                    await self._remove_narration()
                await self._show()
            except Exception as error:
                log.debug("A preview failed: %s", self._host.config.redact(describe(error)))
                if not (isinstance(error, DeliveryError) and error.kind in ("retry", "markup")):
                    return
                await trio.sleep(error.retry_after or 0)
                self._text = ""  # so that the next piece counts as news

    async def close(self) -> None:
        """Wait for a call in flight, so that it cannot land after the answer."""
        self._closed = True
        async with self._calling:
            await self._remove_narration()

    async def _remove_narration(self) -> None:
        """The answer belongs below whatever the tools sent, as a message that notifies."""
        if self._is_narration:
            self._is_narration, self._shown = False, ""
            await _remove(self._host, self._turn.id)

    async def _show(self) -> None:
        host, store = self._host, self._host.store
        text = self._text
        parts = await host.service(Renderer).render(Reply(text=text), self._chat) if text else ()
        if not parts or parts[0].text == self._shown:
            return
        preview = await store.get(PREVIEWS, self._turn.id)
        if not preview and await self._would_overtake():
            return
        part = parts[0].model_copy(update={"id": f"preview-{os.urandom(8).hex()}", "preview": True})
        async with self._channels.use(self._chat) as adapter, self._calling:
            if self._closed or self._is_narration:
                return
            with trio.fail_after(CALL_PATIENCE):
                if preview:
                    await adapter.edit(preview["id"], part)
                elif message_id := (await adapter.send(part)).message_id:
                    preview = {"chat": self._chat.model_dump(), "id": message_id}
                    await store.put(PREVIEWS, self._turn.id, preview)
                else:
                    raise OpenClawError("The platform gave it no id, so it cannot be edited.")
        self._shown = part.text

    async def _would_overtake(self) -> bool:
        unsent = await self._host.store.parts("unsent")
        return any(part.chat.key == self._chat.key for part, _ in unsent)


async def become(host: Host, part: Part) -> Receipt | None:
    """Put the part in the place of its turn's preview. None leaves it to be sent as usual."""
    if not (preview := await host.store.get(PREVIEWS, part.turn_id)):
        return None
    if part.attachments or part.reply_to or not await _edit(host, preview["id"], part):
        await _remove(host, part.turn_id)
        return None
    await host.store.put(PREVIEWS, part.turn_id, None)
    return Receipt(message_id=preview["id"])


async def _edit(host: Host, message_id: str, part: Part) -> bool:
    try:
        async with host.service(Channels).use(part.chat) as adapter:
            await adapter.edit(message_id, part)
    except Exception as error:
        if isinstance(error, DeliveryError) and error.kind in ("retry", "unknown"):
            # An edit can be repeated with no harm.
            raise DeliveryError(str(error), kind="retry", retry_after=error.retry_after) from error
        return False
    return True


async def remove_left_behind(host: Host) -> None:
    """Those of turns that ended in silence just before the gateway stopped."""
    await host.started()
    for turn_id in await host.store.records(PREVIEWS):
        await remove_if_unused(host, turn_id)


async def remove_if_unused(host: Host, turn_id: str) -> None:
    with suppress(OpenClawError):  # its session was deleted
        outcome = await host.store.outcome(turn_id)
        if not outcome or outcome.reply.text.strip() or outcome.reply.attachments:
            return
    await _remove(host, turn_id)


async def _remove(host: Host, turn_id: str) -> None:
    if preview := await host.store.get(PREVIEWS, turn_id):
        chat = Chat.model_validate(preview["chat"])
        with suppress(Exception), trio.move_on_after(CALL_PATIENCE):
            async with host.service(Channels).use(chat) as adapter:
                await adapter.delete(chat, preview["id"])
        await host.store.put(PREVIEWS, turn_id, None)
