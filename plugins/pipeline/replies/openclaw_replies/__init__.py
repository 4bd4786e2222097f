"""Acts on the tokens in a model's reply, and keeps its reasoning out."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from openclaw import (
    Attachment,
    Context,
    Host,
    Model,
    ModelRequest,
    ModelResponse,
    OpenClawError,
    Reply,
    Section,
    Turn,
    hookimpl,
)
from openclaw.kit.media import attach

from .prefix import prefix_for, with_prefix
from .reading import Reading, read

GUIDE = (
    "To send a file with your reply, write MEDIA:<path or https URL> on a line of its own. "
    "When nothing needs saying, make NO_REPLY your whole reply."
)
NO_ANSWER = "The model gave no answer, only reasoning or tags. Ask again, or try another model."
ALL_WELL_CHARS = "heartbeat.ackMaxChars"
TURNS_REMEMBERED = 1000
HABITS = "replies.lacked-opener.1"
"""When each model last closed reasoning that it had not opened, by its reference."""
HABIT_SECONDS = 7 * 24 * 3600


@dataclass
class Author:
    """The model that is answering in a turn."""

    model: Model
    lacks_opener: bool


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._authors: dict[str, Author] = {}

    @hookimpl
    async def build_context(self) -> Context:
        return Context(sections=(Section(name="replies", text=GUIDE, brief="", order=150),))

    @hookimpl(trylast=True)
    async def call_model(
        self,
        turn: Turn,
        request: ModelRequest,
        call_next: Callable[[], Awaitable[ModelResponse | None]],
    ) -> ModelResponse | None:
        """Only notes who answers, for the prefix and for holding previews back."""
        if request.purpose != "turn":
            return await call_next()
        store, now = self._host.store, self._host.now()
        lacked_at = await store.get(HABITS, request.model.ref)
        lacks_opener = lacked_at is not None and now - lacked_at < HABIT_SECONDS
        self._authors[turn.id] = Author(request.model, lacks_opener)
        if len(self._authors) > TURNS_REMEMBERED:
            del self._authors[next(iter(self._authors))]
        response = await call_next()
        if response and read(response.text, opener_optional=lacks_opener).lacked_opener:
            await store.put(HABITS, request.model.ref, now)
        return response

    @hookimpl(tryfirst=True)
    async def format_reply(self, turn: Turn, reply: Reply, partial: bool) -> Reply:
        if turn.route.command:
            return reply.model_copy(update={"reply_to": reply.reply_to or self._quoted(turn)})
        author, config = self._authors.get(turn.id), self._host.config
        beat = turn.message.automatic == "heartbeat"
        reading = read(
            reply.text,
            partial=partial,
            longest_all_well=config.for_agent(turn.agent, ALL_WELL_CHARS, 0) if beat else None,
            opener_optional=bool(author and author.lacks_opener),
        )
        if not partial:
            reply = await self._completed(turn, reply, reading)
        text = reading.text if partial else reply.text
        options = turn.message.options
        if options.deliver or options.deliver_to:  # whoever sent the message may deliver it
            chat, model = options.deliver_to or turn.message.chat, author.model if author else None
            text = with_prefix(prefix_for(config, chat, turn.agent, model), text, partial)
        return reply.model_copy(update={"text": text})

    async def _completed(self, turn: Turn, reply: Reply, reading: Reading) -> Reply:
        paragraphs, files = [reading.text], list(reply.attachments)
        for source in reading.media:
            try:
                files.append(await attach(self._host, turn, source))
            except OpenClawError as refusal:
                paragraphs.append(str(refusal))
        text = "\n\n".join(filter(None, paragraphs))
        no_answer = bool(reply.text.strip()) and not (text or files or reading.meant_silence)
        quoted = (
            reply.reply_to or reading.quotes or self._quoted(turn, asked=reading.quotes_current)
        )
        return reply.model_copy(
            update={
                "text": NO_ANSWER if no_answer else text,
                "attachments": tuple(map(_as_voice, files) if reading.voice else files),
                "reply_to": quoted,
                "is_error": reply.is_error or no_answer,
            }
        )

    def _quoted(self, turn: Turn, *, asked: bool = False) -> str | None:
        message, chat = turn.message, turn.message.chat
        mode = self._host.config.for_account(chat.channel, chat.account).get("replyToMode", "off")
        if (mode == "off" and not asked) or (message.options.deliver_to or chat).key != chat.key:
            return None
        if message.automatic:  # no platform knows its id
            return None
        return message.reply_to if message.reaction else message.id


def _as_voice(file: Attachment) -> Attachment:
    return file.model_copy(update={"voice": True}) if file.media_type.startswith("audio/") else file
