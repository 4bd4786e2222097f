"""/model, /think, /verbose, /queue and /usage: each shows or changes a setting of the session."""

import re
from functools import partial
from typing import Any, NamedTuple, get_args

from openclaw import Host, OpenClawError, ThinkingLevel, Turn
from openclaw.errors import did_you_mean
from openclaw.services import Command, ModelCatalog

from .footer import describe_usage


class Switch(NamedTuple):
    setting: str
    values: tuple[str, ...]
    aliases: tuple[str, ...] = ()


SWITCHES = {
    "model": Switch("model", ()),
    "think": Switch("thinking", get_args(ThinkingLevel), ("t", "thinking")),
    "verbose": Switch("verbose", ("off", "on", "full"), ("v",)),
    "queue": Switch("queue", ("steer", "followup", "collect", "interrupt")),
}
"""These can also stand inside a message, as directives."""
NAMES = {word: name for name, switch in SWITCHES.items() for word in (name, *switch.aliases)}
USAGE = Switch("usage", ("off", "tokens", "full"))
BACK_TO_DEFAULT = ("default", "reset", "inherit")
LISTED_MODELS = 30


def commands(host: Host) -> list[Command]:
    def simple(name: str, description: str) -> Command:
        run = partial(_choose, host, name, SWITCHES[name])
        return Command(name=name, description=description, run=run, aliases=SWITCHES[name].aliases)

    return [
        Command(
            name="model",
            description="Show or switch the model",
            run=partial(_model, host),
            aliases=("models",),
        ),
        simple("think", "Set how hard the model thinks"),
        simple("verbose", "Show tool calls in the chat"),
        Command(
            name="queue",
            description="Set what a message does while I am busy",
            run=partial(_queue, host),
        ),
        Command(
            name="usage",
            description="Show tokens and cost under replies",
            run=partial(_usage, host),
        ),
    ]


async def switch_model(host: Host, session_key: str, agent: str, name: str) -> dict[str, Any]:
    """Returns the session's settings. A wrong name raises `OpenClawError` and changes nothing."""
    ref = None
    if name.lower() not in BACK_TO_DEFAULT:
        ref = (await host.service(ModelCatalog).resolve(name, agent)).ref
    return (await host.store.configure_session(session_key, agent, {"model": ref})).settings


async def _save(host: Host, turn: Turn, setting: str, value: Any) -> dict[str, Any]:
    session = await host.store.configure_session(turn.session.key, turn.agent, {setting: value})
    return session.settings


def _refusal(name: str, word: str, values: tuple[str, ...]) -> str:
    hint = did_you_mean(word, list(values))
    return f'"{word}" is not a choice.{hint} Send /{name} with {", ".join(values)} or default.'


async def _choose(host: Host, name: str, switch: Switch, turn: Turn) -> str:
    word, settings = turn.message.text.lower(), turn.session.settings
    if word and word not in (*switch.values, *BACK_TO_DEFAULT):
        return _refusal(name, word, switch.values)
    if word:
        settings = await _save(
            host, turn, switch.setting, None if word in BACK_TO_DEFAULT else word
        )
    now = f"{switch.setting.capitalize()}: {settings.get(switch.setting, 'default')}."
    return now if word else f"{now} Choices: {', '.join(switch.values)}, default."


async def _usage(host: Host, turn: Turn) -> str:
    so_far = f"This conversation: {describe_usage(turn.session.usage, full=True)}."
    if turn.message.text.lower() == "cost":
        return so_far
    chosen = await _choose(host, "usage", USAGE, turn)
    return chosen if turn.message.text else f"{so_far}\n{chosen}"


async def _model(host: Host, turn: Turn) -> str:
    catalog, word, settings = host.service(ModelCatalog), turn.message.text, turn.session.settings
    listing = word.lower() in ("", "list", "status")
    try:
        if not listing:
            settings = await switch_model(host, turn.session.key, turn.agent, word)
        lines = [f"Model: `{(await catalog.chain(turn.agent, settings))[0].ref}`."]
    except OpenClawError as error:
        return str(error)
    if listing:
        lines.append("Switch with /model NAME, and back with /model default.")
        lines += [f"- `{m.ref}`" for m in (await catalog.models(turn.agent))[:LISTED_MODELS]]
    return "\n".join(lines)


async def _queue(host: Host, turn: Turn) -> str:
    rules, modes = dict(turn.session.settings.get("queue", {})), SWITCHES["queue"].values
    for word in (words := turn.message.text.lower().split()):
        if word in BACK_TO_DEFAULT:
            rules = {}
        elif word in modes:
            rules["mode"] = word
        elif said := re.fullmatch(r"debounce[:=](\d{1,6}(?:\.\d+)?)(ms|s|m|)", word):
            rules["debounceMs"] = round(float(said[1]) * {"s": 1000, "m": 60_000}.get(said[2], 1))
        elif said := re.fullmatch(r"cap[:=]([1-9]\d{0,5})", word):
            rules["cap"] = int(said[1])
        elif said := re.fullmatch(r"drop[:=](summarize|old|new)", word):
            rules["drop"] = said[1]
        else:
            return f"{_refusal('queue', word, modes)} Options: debounce:2s cap:20 drop:new."
    if words:
        await _save(host, turn, "queue", rules or None)
    now = f"Queue: {', '.join(f'{key} {value}' for key, value in rules.items()) or 'default'}."
    return now if words else f"{now} Choices: {', '.join(modes)}, default."
