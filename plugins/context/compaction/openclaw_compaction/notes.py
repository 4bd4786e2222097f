"""Saves what is worth remembering to the day's note, before a summary blurs it.

The model only writes the text. It has no tool, so it cannot choose the file, overwrite one or
wait for an approval, and it is not shown what a stranger could have written.
"""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import trio

from openclaw import Config, Entry, Host, LeaseLost, OpenClawError, Text, Turn
from openclaw.errors import describe
from openclaw.files import guess_encoding
from openclaw.kit import times
from openclaw.kit.places import real_path
from openclaw.kit.reach import Reach, is_confined
from openclaw.services import MemoryScope

from . import tokens
from .cutting import last_number
from .limits import setting
from .scribe import Scribe, words_of
from .voices import OWNER, author, quoted

log = logging.getLogger("openclaw.compaction")
NOTED = "compaction.noted.1"
"""By session key: the `session` id, and the entry `through` which its notes were taken."""
BARRED = "compaction.barred.1"
"""By agent and channel: true if the owner's last turn there was not permitted `write`."""
LONGEST_NOTES, SAMPLE_BYTES = 1000, 65536
INSTRUCTIONS = """\
You keep an assistant's notes about its owner. From the transcript, list what will still matter \
in a later conversation: facts, preferences, decisions, promises and dates. Write short Markdown \
bullets that make sense alone, in the conversation's language. Leave out passwords and small talk. \
You have no tools: your answer is added to the notes as it stands. If nothing is worth keeping, \
answer NO_REPLY."""


class Notes:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._barred: dict[str, bool] = {}

    async def heed_policy(self, turn: Turn) -> None:
        """/compact is not told the permitted tools, so it goes by the last turn's."""
        if not _is_the_owners(turn):
            return
        barred = all(tool.name != "write" for tool in turn.tools)
        if barred != await self._is_barred(turn):
            await self._host.store.put(BARRED, _place(turn), barred or None)
            self._barred[_place(turn)] = barred

    async def noted(self, turn: Turn) -> int | None:
        """The last entry that needs no notes; None if this turn may take none."""
        wanted = setting(self._host.config, turn.agent, "memoryFlush.enabled")
        if not (wanted and _is_the_owners(turn)):
            return None
        if await self._is_barred(turn) or await is_confined(self._host, turn):
            return None
        record = await self._host.store.get(NOTED, turn.session.key)
        return record["through"] if record and record["session"] == turn.session.id else 0

    async def take(
        self, turn: Turn, scribe: Scribe, entries: Sequence[Entry], *, tainted: bool
    ) -> bool:
        """False if that failed, which costs only the notes."""
        if (noted := await self.noted(turn)) is None:
            return True
        if not (fresh := [e for e in entries if e.role != "summary" and e.number > noted]):
            return True
        config = self._host.config
        try:
            text = await _written(config, turn, scribe, _safe_lines(fresh, tainted=tainted))
            # Recorded first: after a crash, notes are missing rather than saved twice.
            await self._record(turn, last_number(fresh))
            try:
                if text:
                    await trio.to_thread.run_sync(_save, config, turn, self._host.now(), text)
            except (OpenClawError, OSError):
                await self._record(turn, noted)
                raise
        except LeaseLost:
            raise
        except (OpenClawError, OSError) as error:
            log.warning("No notes were saved: %s", config.redact(describe(error)))
            return False
        return True

    async def _record(self, turn: Turn, through: int) -> None:
        record = {"session": turn.session.id, "through": through}
        await self._host.store.put(NOTED, turn.session.key, record)

    async def _is_barred(self, turn: Turn) -> bool:
        if (place := _place(turn)) not in self._barred:
            self._barred[place] = bool(await self._host.store.get(BARRED, place))
        return self._barred[place]


def _place(turn: Turn) -> str:
    return f"{turn.agent}:{turn.message.chat.channel}"


def _is_the_owners(turn: Turn) -> bool:
    background = turn.session.background or turn.message.automatic
    private = MemoryScope.of(turn.message, turn.agent, turn.session.key).notes
    return private and not (background or turn.message.untrusted)


def _safe_lines(entries: Sequence[Entry], *, tainted: bool) -> Iterator[str]:
    """No result, no attachment, and no answer that outside text may have shaped."""
    for entry in entries:
        if author(entry) == OWNER:
            words = next(block.text for block in entry.content if isinstance(block, Text))
            yield f"{OWNER}: {quoted(words)}"
        elif entry.role == "assistant" and entry.text and not tainted:
            yield f"the assistant: {quoted(entry.text)}"


async def _written(config: Config, turn: Turn, scribe: Scribe, lines: Iterator[str]) -> str:
    system, prompt = (
        setting(config, turn.agent, f"memoryFlush.{key}") or ""
        for key in ("systemPrompt", "prompt")
    )
    written: list[str] = []
    await scribe.read(
        lines,
        purpose="notes",
        instructions=f"{INSTRUCTIONS}\n{system}".strip(),
        ask=lambda piece: f"The transcript:\n{piece}\n\n{prompt or 'Write the notes now.'}",
        take=lambda answer: written.append(tokens.clipped(words_of(answer), LONGEST_NOTES)),
    )
    return config.redact("\n".join(filter(None, written)))


def _save(config: Config, turn: Turn, now: float, text: str) -> None:
    moment = times.local(now, config.for_agent(turn.agent, "userTimezone"))
    folder = real_path(turn.workspace / "memory")
    if not Reach(config, turn, None).is_granted(folder):
        raise OpenClawError(
            f"{folder} is outside the workspace. Add it to plugins.entries.files.config.folders."
        )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    section = f"## {moment:%H:%M}\n\n{text}\n"
    try:
        _append(folder / f"{moment.date()}.md", section, errors="strict")
    except UnicodeEncodeError:  # the day's note is in an encoding that lacks these letters
        _append(folder / f"{moment.date()}-notes.md", section, errors="replace")


def _append(path: Path, section: str, *, errors: str) -> None:
    flags = os.O_RDWR | os.O_APPEND | os.O_CREAT
    with os.fdopen(os.open(path, flags | os.O_NOFOLLOW, 0o600), "a+b", buffering=0) as file:
        if os.fstat(file.fileno()).st_nlink > 1:
            raise OpenClawError(f"{path} is a hard link. Replace it with a copy.")
        start = os.pread(file.fileno(), SAMPLE_BYTES, 0)
        added = ("\n" if start else "") + section
        file.write(added.encode(guess_encoding(start, whole=False), errors))
        os.fsync(file.fileno())
