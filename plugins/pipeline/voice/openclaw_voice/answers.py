"""Follows an answer with its voice note.

A turn that wants one leaves a wish in the store. It is granted from the committed outcome, so the
text has passed every filter, and is on its way whatever becomes of the speech.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pydantic import BaseModel

from openclaw import Attachment, OpenClawError, Outcome, Progress, Reply, Turn

from .notes import capabilities, destination, record
from .speaker import NoFreeVoice, NothingToSay, Speaker

log = logging.getLogger("openclaw.voice")
WISHES = "voice.wishes.1"
TAG = re.compile(r"\[\[ ?tts\b", re.I)
DAY = 24 * 3600


class Wish(BaseModel):
    turn: Turn
    """Without what was said."""
    at: float
    needs_tag: bool
    begun: bool = False
    """A provider may have been paid."""
    note: Attachment | None = None


class Answers:
    def __init__(self, speaker: Speaker) -> None:
        self._speaker, self._host = speaker, speaker.host
        self._wished: set[str] = set()

    @contextmanager
    def following(self) -> Iterator[None]:
        with self._host.watch(self._hear):
            self._host.spawn(self._resume)
            yield

    def mode(self, turn: Turn) -> str:
        """`off` where no voice note could be sent."""
        chat = destination(turn)
        if self._host.serving != "all" or turn.route.command or not turn.message.options.deliver:
            return "off"
        auto = turn.session.settings.get("ttsAuto") or self._speaker.choices(turn.agent, chat).auto
        return auto if auto != "off" and capabilities(self._host, chat) else "off"

    async def wish(self, turn: Turn, mode: str) -> None:
        was_spoken = any(file.voice for file in turn.message.attachments)
        if turn.resumed or (mode == "inbound" and not was_spoken):
            return
        silent = turn.message.model_copy(update={"text": "", "quoted": "", "attachments": ()})
        bare = turn.model_copy(update={"message": silent})
        self._wished.add(turn.id)
        await self._save(Wish(turn=bare, at=self._host.now(), needs_tag=mode == "tagged"))

    async def forget(self, turn_id: str) -> None:
        await self._host.store.put(WISHES, turn_id, None)

    def _hear(self, progress: Progress) -> None:
        if progress.kind == "finished" and progress.turn.id in self._wished:
            self._wished.remove(progress.turn.id)
            self._host.spawn(self._grant, progress.turn.id)

    async def _resume(self) -> None:
        await self._host.started()
        for turn_id in await self._host.store.records(WISHES):
            if turn_id not in self._wished:
                self._host.spawn(self._grant, turn_id)

    async def _grant(self, turn_id: str) -> None:
        with suppress(OpenClawError):  # its session was deleted
            outcome = await self._host.outcome(turn_id)
            if stored := await self._host.store.get(WISHES, turn_id):
                wish = Wish.model_validate(stored)
                if await self._is_due(wish, outcome):
                    await self._speak(wish, outcome.reply)
        await self.forget(turn_id)

    async def _is_due(self, wish: Wish, outcome: Outcome) -> bool:
        reply = outcome.reply
        has_sound = any(file.media_type.startswith("audio/") for file in reply.attachments)
        is_stale = wish.at < self._host.now() - DAY
        if outcome.status != "answered" or reply.is_error or has_sound or is_stale:
            return False
        if not wish.needs_tag:
            return True
        history = await self._host.store.history(outcome.session_id)
        written = (e.text for e in reversed(history) if e.turn_id == wish.turn.id)
        return bool(TAG.search(next(written, "")))

    async def _speak(self, wish: Wish, reply: Reply) -> None:
        turn, chat = wish.turn, destination(wish.turn)
        if not wish.note:
            may_pay, wish.begun = not wish.begun, True
            await self._save(wish)
            choices = self._speaker.choices(turn.agent, chat)
            try:
                wish.note = await record(
                    self._speaker, reply.text, choices, turn, shorten=True, may_pay=may_pay
                )
            except (NothingToSay, NoFreeVoice):
                return
            except (OpenClawError, OSError) as error:
                await self._tell_of(turn, str(error))
                return
            await self._save(wish)
        note = Reply(attachments=(wish.note,), silent=True)  # the text has rung already
        await self._host.send(chat, note, key=f"voice-{turn.id}")

    async def _tell_of(self, turn: Turn, cause: str) -> None:
        """The owner hears of it once a day."""
        log.warning("An answer was not spoken. %s", cause)
        if turn.message.is_private and not turn.message.options.deliver_to:
            notice = Reply(text=f"{cause} See: /tts status", is_error=True)
            key = f"voice-failed-{self._host.now() // DAY:.0f}"
            await self._host.send(turn.message.chat, notice, key=key)

    async def _save(self, wish: Wish) -> None:
        stored = wish.model_dump(mode="json", exclude_defaults=True)
        await self._host.store.put(WISHES, wish.turn.id, stored)
