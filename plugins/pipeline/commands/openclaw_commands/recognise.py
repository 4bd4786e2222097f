"""Finds a command or directives in a message, and changes its route to suit."""

import re
from typing import Any

from openclaw import Host, Message, OpenClawError, Route
from openclaw.kit.chats import is_listed
from openclaw.services import Command

from .sessions import may_control
from .switches import NAMES, SWITCHES, pick_model

COMMAND = re.compile(r"/([\w-]+):?(?:\s+(.*))?", re.DOTALL)
CODE = r"```.*?(?:```|\Z)|`[^`\n]*`"
DIRECTIVE = re.compile(rf"{CODE}|(?<!\S)/([a-z]+)(?::[ \t]*|[ \t]+)(\S+)[ \t]*", re.I | re.DOTALL)
ANYWHERE = ("think", "verbose")
"""The others count only at the start: pasted text must not switch the model."""
FOR_EVER = 1e10


async def recognise(host: Host, message: Message, route: Route) -> Route:
    if route.command or not _may_use_commands(host, message):
        return route
    text = _with_trigger_as_new(host, message.text)
    if "/" not in text:
        return route
    said = COMMAND.fullmatch(text)
    command = _named(host, said[1].lower()) if said else None
    arguments = (said and said[2]) or ""
    if command and command.name in ("new", "reset") and await _is_prompt(host, route, arguments):
        if not may_control(host, message):
            return _as_command(route, message, command, "")
        fresh = {"queue": "interrupt", "reset_before": host.now() + FOR_EVER, "delay": 0}
        rest = message.model_copy(update={"text": arguments})
        return route.model_copy(update=fresh | {"message": rest})
    leads_a_message = command and command.name in SWITCHES
    if (leads_a_message or not command) and (directed := await _directed(host, message, route)):
        return directed
    return _as_command(route, message, command, arguments) if command else route


def _may_use_commands(host: Host, message: Message) -> bool:
    if message.vouched:
        return True
    lists = host.config.get("commands.allowFrom", {})
    only = lists.get(message.chat.channel, lists.get("*"))
    allowed = only is None or is_listed(host.config, only, message)
    return allowed and bool(host.config.get("commands.text"))


def _with_trigger_as_new(host: Host, text: str) -> str:
    for trigger in host.config.get("session.resetTriggers", ()):
        if trigger != "/reset" and re.match(rf"{re.escape(trigger)}(\s|$)", text, re.I):
            return f"/new{text[len(trigger) :]}"
    return text


def _named(host: Host, name: str) -> Command | None:
    return next((c for c in host.services(Command) if name in (c.name, *c.aliases)), None)


def _as_command(route: Route, message: Message, command: Command, arguments: str) -> Route:
    return route.model_copy(
        update={
            "command": command.name,
            "message": message.model_copy(update={"text": arguments}),
            "queue": "immediate" if command.immediate else "followup",
            "delay": 0,
        }
    )


async def _is_prompt(host: Host, route: Route, arguments: str) -> bool:
    """Whether what follows /new is the new session's first message, rather than a model."""
    if len(arguments.split()) != 1:
        return bool(arguments)
    try:
        await pick_model(host, route.agent, arguments)
    except OpenClawError:
        return "/" not in arguments
    return False


async def _directed(host: Host, message: Message, route: Route) -> Route | None:
    """The route for a message that has directives and something to say besides."""
    if message.sender.role != "owner":
        return None
    text, chosen = _strip(message.text)
    if not (chosen and (text or message.attachments)):
        return None
    options: dict[str, Any] = {SWITCHES[name].setting: value for name, value in chosen.items()}
    if "model" in chosen:
        options["model"] = await pick_model(host, route.agent, chosen["model"])
        await host.store.configure_session(
            route.session_key, route.agent, {"model": options["model"]}
        )
    changed = {"text": text, "options": message.options.model_copy(update=options)}
    queue = chosen.get("queue", route.queue)
    return route.model_copy(update={"message": message.model_copy(update=changed), "queue": queue})


def _strip(text: str) -> tuple[str, dict[str, str]]:
    chosen: dict[str, str] = {}
    lead_ends = 0

    def take(found: re.Match[str]) -> str:
        nonlocal lead_ends
        name = NAMES.get((found[1] or "").lower())
        leads = not text[lead_ends : found.start()].strip()
        if name is None or not (leads or name in ANYWHERE):
            return found[0]
        value = found[2] if name == "model" else found[2].lower()
        if SWITCHES[name].values and value not in SWITCHES[name].values:
            return found[0]
        chosen[name], lead_ends = value, found.end() if leads else lead_ends
        return ""

    rest = DIRECTIVE.sub(take, text).strip()
    only_queue_options = "queue" in chosen and re.fullmatch(r"(\w+[:=]\S+\s*)+", rest)
    return "" if only_queue_options else rest, chosen
