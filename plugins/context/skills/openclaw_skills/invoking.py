"""`/skill name`, `/<name>` and `$name`."""

import re
from collections.abc import Mapping

from openclaw import Host, Message, Reply, Route, ToolCall, Turn
from openclaw.errors import did_you_mean
from openclaw.kit.chats import may_use_commands
from openclaw.services import CommandSource, Skill

from .catalog import Catalog
from .listing import shortened
from .shelf import Shelf

COMMAND = "skill"
MOST_NAMED, MOST_DESCRIBED, SUMMARY_BYTES = 8, 30, 80
_SLASH = re.compile(r"/([\w-]+)(?::\s*|\s+|$)(.*)", re.DOTALL)
_DOLLAR = re.compile(r"(?<![\w$\\])\$([a-z0-9][a-z0-9_-]*+)(?![A-Z])", re.ASCII)
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)


class Invocations(CommandSource):
    def __init__(self, host: Host, catalog: Catalog) -> None:
        self._host, self._catalog = host, catalog

    async def listed(self, turn: Turn) -> Mapping[str, str]:
        shelf = await self._catalog.shelf(turn.agent, turn.message)
        return {n: shortened(s.description, SUMMARY_BYTES) for n, s in shelf.commands.items()}

    async def reroute(self, original: Message, route: Route) -> Route:
        """To `run` if the skill calls a tool, and to the model if it does not."""
        message = route.message or original
        text = f"/{COMMAND} {message.text}" if route.command == COMMAND else message.text
        if route.command not in (None, COMMAND) or not self._is_command(message, text):
            return route
        skill, rest = _slashed(await self._catalog.shelf(route.agent, message), text)
        if skill and skill.tool:
            arguments = message.model_copy(update={"text": f"{skill.name} {rest}"})
            direct = {"command": COMMAND, "message": arguments, "queue": "followup", "delay": 0}
            return route.model_copy(update=direct)
        if skill and route.command:
            whole = message.model_copy(update={"text": text})
            return route.model_copy(update={"command": None, "message": whole})
        return route

    def named(self, shelf: Shelf, message: Message) -> list[Skill]:
        """The skills that a message to the model asks for."""
        text, found = message.text, []
        if self._is_command(message, text):
            found.append(_slashed(shelf, text)[0])
        if "$" in text and not message.untrusted:
            found += map(shelf.find, _DOLLAR.findall(_CODE.sub(" ", text)))
        return list({s.name: s for s in found if s and s.user_invocable}.values())[:MOST_NAMED]

    async def run(self, turn: Turn) -> Reply | str:
        shelf = await self._catalog.shelf(turn.agent, turn.message)
        if not (words := turn.message.text.strip()):
            return _overview(await self.listed(turn))
        skill, rest = _leading(shelf, words)
        if not skill:
            asked, names = words.split()[0], [skill.name for skill in shelf.commands.values()]
            hint = did_you_mean(asked, names)
            return f'There is no skill "{asked}" here.{hint} Send /{COMMAND} for the list.'
        if not skill.tool:
            return f"{skill.name} was not started. Send the command again."
        return await self._dispatch(turn, shelf, skill, rest)

    async def _dispatch(self, turn: Turn, shelf: Shelf, skill: Skill, rest: str) -> Reply:
        command = next(name for name, one in shelf.commands.items() if one is skill)
        labels = {"commandName": command, "skillName": skill.name}
        call = ToolCall(id="skill", name=skill.tool, arguments={"command": rest, **labels})
        result = await self._host.call_tool(turn, call)
        if result.is_error and _refuses_labels(result.text):
            call = ToolCall(id="skill-bare", name=skill.tool, arguments={"command": rest})
            result = await self._host.call_tool(turn, call)
        return Reply(text=result.text or "Done.", is_error=result.is_error)

    def _is_command(self, message: Message, text: str) -> bool:
        return text.startswith("/") and may_use_commands(self._host.config, message)


def _refuses_labels(error: str) -> bool:
    """A tool's schema is not known before the call. One that fails validation has not run."""
    return error.startswith("Bad arguments for ") and "'commandName'" in error


def _slashed(shelf: Shelf, text: str) -> tuple[Skill | None, str]:
    if not (said := _SLASH.fullmatch(text)):
        return None, ""
    if (name := said[1].lower()) == COMMAND:
        return _leading(shelf, said[2])
    return shelf.commands.get(name.replace("-", "_")), said[2]


def _leading(shelf: Shelf, words: str) -> tuple[Skill | None, str]:
    """The skill whose name the words begin with, and what follows. A name may have spaces."""
    for end in reversed([word.end() for word in re.finditer(r"\S+", words[:200])]):
        if (skill := shelf.find(words[:end])) and skill.user_invocable:
            return skill, words[end:].lstrip()
    return None, ""


def _overview(commands: Mapping[str, str]) -> str:
    if not commands:
        return "There are no skills here."
    head = f"Send /{COMMAND} NAME and your request, or one of these:"
    if len(commands) > MOST_DESCRIBED:
        return f"{head}\n{', '.join(f'/{name}' for name in sorted(commands))}"
    return "\n".join([head, *(f"- /{name}: {commands[name]}" for name in sorted(commands))])
