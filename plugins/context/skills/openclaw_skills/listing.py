"""What the model is told of skills: a list that stays the same, and notes that vary."""

from html import escape

import trio

from openclaw import Config
from openclaw.services import Skill

from .relevance import Index

FULL, SHORT = 1024, 100
CUTS = (FULL, 400, 200, SHORT)
"""Bytes of a description. The longest with which all skills fit is taken."""
NOTE_BYTES, NOTE_CUT, SEARCH_BYTES, SEARCH_CUT = 1000, 200, 4000, 400
ON_THE_HOST = "If a skill fits the task, read it first and follow it. {baseDir} is its folder."
IN_A_SANDBOX = "If a skill fits the task, open it first with the skill tool and follow it."
MORE = " There are more: search with the skill tool."
INVOKED = "The user asks for this skill."


def shortened(text: str, size: int) -> str:
    data = text.encode()
    return text if len(data) <= size else data[: size - 3].decode(errors="ignore").rstrip() + "…"


class Listing:
    """Sizes are in UTF-8 bytes, which follow tokens more closely than characters do."""

    def __init__(self, config: Config, skills: list[Skill], *, paths: bool) -> None:
        self._home, self._skills, self._paths = f"{config.home}/", skills, paths
        self._index: Index | None = None
        limits = ("maxSkillsPromptChars", "maxSkillsInPrompt")
        room, most = (config.get(("skills", "limits", key)) for key in limits)
        room -= len(self._wrapped([], more=True).encode())
        for cut in CUTS:
            lines = self._lines(skills[:most], cut, room)
            if len(lines) == len(skills[:most]):
                break
        self.text = self._wrapped(lines, more=len(lines) < len(skills)) if skills else ""
        whole = [s for s in skills[: len(lines)] if len(s.description.encode()) <= cut]
        self._shown = {s.name for s in (skills[: len(lines)] if cut >= NOTE_CUT else whole)}

    async def relevant(self, text: str) -> list[str]:
        """A note on those that suit a message and that the list leaves out or cuts short."""
        if len(self._shown) == len(self._skills):
            return []
        found = [s for s in (await self._indexed()).suiting(text) if s.name not in self._shown]
        lines = self._lines(found, NOTE_CUT, NOTE_BYTES)
        return ["\n".join(["Skills that may fit this message:", *lines])] if lines else []

    async def search(self, query: str) -> str:
        found = (await self._indexed()).search(query) if query.strip() else self._skills
        if not (lines := self._lines(found, SEARCH_CUT, SEARCH_BYTES)):
            return "No skill matches. Try other words, in English too."
        rest = len(found) - len(lines)
        return "\n".join([*lines, *([f"{rest} more. Narrow the query."] if rest else [])])

    def invoked(self, skill: Skill) -> str:
        how = "Read it" if self._paths and skill.path else "Open it with the skill tool"
        return f"{INVOKED} {how} and follow it:\n{self._line(skill, SHORT)}"

    async def _indexed(self) -> Index:
        self._index = self._index or await trio.to_thread.run_sync(Index, self._skills)
        return self._index

    def _wrapped(self, lines: list[str], *, more: bool) -> str:
        guide = (ON_THE_HOST if self._paths else IN_A_SANDBOX) + (MORE if more else "")
        return "\n".join([guide, "<available_skills>", *lines, "</available_skills>"])

    def _lines(self, skills: list[Skill], cut: int, room: int) -> list[str]:
        fitting = []
        for line in (self._line(skill, cut) for skill in skills):
            if (room := room - len(line.encode()) - 1) < 0:
                break
            fitting.append(line)
        return fitting

    def _line(self, skill: Skill, cut: int) -> str:
        facts = {"name": skill.name, "description": shortened(skill.description, cut)}
        if self._paths and skill.path:
            path = str(skill.path)
            at_home = path.startswith(self._home)
            facts["location"] = f"~/{path.removeprefix(self._home)}" if at_home else path
        tags = (f"<{k}>{escape(v, quote=False)}</{k}>" for k, v in facts.items())
        return f"<skill>{''.join(tags)}</skill>"
