"""`/tts`."""

from dataclasses import replace

from openclaw import OpenClawError, Reply, Turn
from openclaw.services import Command

from .choices import MODES, Choices
from .notes import destination, record
from .speaker import Speaker
from .status import WHEN, described, status

USAGE = (
    "Send /tts with one of: `status`; `on`, `off`, `inbound`, `tagged` or `default`; "
    "`chat` and one of those; `provider <id>`; `limit <characters>`; `audio <text>`; `latest`."
)
SWITCH: dict[str, str | None] = {mode: mode for mode in MODES} | {"on": "always", "default": None}
LEAST_LIMIT = 100


class Tts:
    def __init__(self, speaker: Speaker) -> None:
        self._speaker, self._host, self._preferences = speaker, speaker.host, speaker.preferences

    def command(self) -> Command:
        # Speech takes seconds, and /stop would wait behind a command that skips the queue.
        return Command(name="tts", description="Speak answers", run=self._run, immediate=False)

    async def _run(self, turn: Turn) -> Reply | str:
        word, rest = [*turn.message.text.split(maxsplit=1), "", ""][:2]
        match word.lower(), rest.strip():
            case "" | "status" | "provider" | "limit", "":
                return described(await status(self._speaker, self._choices(turn)))
            case mode, "" if mode in SWITCH:
                await self._preferences.set("auto", SWITCH[mode])
                return described(await status(self._speaker, self._choices(turn)))
            case "chat", mode if mode.lower() in SWITCH:
                own = SWITCH[mode.lower()]
                key = turn.session.key
                await self._host.store.configure_session(key, turn.agent, {"ttsAuto": own})
                usual = self._speaker.choices(turn.agent, destination(turn)).auto
                return f"In this conversation: {WHEN[own or usual]}"
            case "provider", name:
                await choose_provider(self._speaker, self._choices(turn), name.lower())
                return described(await status(self._speaker, self._choices(turn)))
            case "limit", number:
                return await self._limit(turn, number)
            case "audio", text if text:
                filtered = await self._host.format_reply(turn, Reply(text=text))
                return await self._voice_note(turn, filtered.text, shorten=False)
            case "latest", "":
                return await self._latest(turn)
        return USAGE

    def _choices(self, turn: Turn) -> Choices:
        choices = self._speaker.choices(turn.agent, destination(turn))
        return replace(choices, auto=turn.session.settings.get("ttsAuto") or choices.auto)

    async def _limit(self, turn: Turn, number: str) -> str:
        longest = self._choices(turn).longest
        if not (number.isdecimal() and len(number) < 10 and LEAST_LIMIT <= int(number) <= longest):
            return f"Give a number of characters from {LEAST_LIMIT} to {longest}."
        await self._preferences.set("limit", int(number))
        return f"Up to {int(number):,} characters of an answer are read out."

    async def _latest(self, turn: Turn) -> Reply | str:
        """From its outcome, since the history holds an answer as it was before the filters."""
        history = await self._host.store.history(turn.session.id)
        answers = (e for e in reversed(history) if e.role == "assistant" and not e.calls)
        last = next(answers, None)
        outcome = await self._host.store.outcome(last.turn_id) if last and last.turn_id else None
        if not (outcome and outcome.status == "answered" and outcome.reply.text):
            return "There is no answer to read out yet. Ask something first."
        return await self._voice_note(turn, outcome.reply.text, shorten=True)

    async def _voice_note(self, turn: Turn, text: str, *, shorten: bool) -> Reply:
        """A command starts again after a crash, and then pays nobody."""
        store, began = self._host.store, ("voice", "command-begun.1")
        may_pay = await store.get(*began) != turn.id
        await store.put(*began, turn.id)
        choices = self._choices(turn)
        note = await record(self._speaker, text, choices, turn, shorten=shorten, may_pay=may_pay)
        return Reply(attachments=(note,))


async def choose_provider(speaker: Speaker, choices: Choices, name: str) -> None:
    if name != "default" and (problem := await speaker.problem(choices.voice(name))):
        raise OpenClawError(f"{name} cannot speak: {problem.rstrip('.')}.")
    await speaker.preferences.set("provider", None if name == "default" else name)
