"""The second step: a chat app, through `openclaw channels`."""

import re
import shlex

from openclaw import OpenClawError
from openclaw.kit.cli import command_json, run_command

from .screen import ask, done, forgiving, match, say

FIRST = "telegram"
"""The quickest to set up."""


def configured_channels() -> list[str]:
    return sorted({one["channel"] for one in command_json("channels", "list")["accounts"]})


def add_channel() -> None:
    names = sorted(command_json("channels", "list")["available"], key=lambda name: name != FIRST)
    if had := configured_channels():
        say(f"Already in the config: {', '.join(had)}.")
    cells = [f"{number:4}  {name:17}" for number, name in enumerate(names, 1)]
    for start in range(0, len(cells), 3):
        say("".join(cells[start : start + 3]).rstrip())
    say("Its token is asked for next, and stays hidden as you type it.")
    say("Settings may follow the name, as in: telegram proxy=socks5://127.0.0.1:1080")
    last = ""
    while answer := ask(f"Chat app ({'0' if last else 'Enter'} for none)", last):
        if answer == "0":
            return
        with forgiving():
            name, *settings = _words(answer)
            if channel := match(name, names):
                last = answer
                _add(channel, settings, had=channel in had)
                return


def _words(answer: str) -> list[str]:
    try:
        return shlex.split(answer)
    except ValueError:
        raise OpenClawError("A quote is not closed. Type it again.") from None


def _add(channel: str, settings: list[str], *, had: bool) -> None:
    flags = [f"--set={setting}" for setting in settings]
    if had and (token := ask("A new token (hidden; Enter keeps the old one)", hidden=True)):
        flags.append(f"--token={token}")
    try:
        identity = command_json("channels", "add", channel, *flags)["probe"]
    except OpenClawError as error:
        raise OpenClawError(re.sub("; to save it unchecked.*", ".", str(error))) from None
    if identity is None:  # it has to be linked, or was there already
        run_command("channels", "login", "--channel", channel)
    else:
        done(f"{channel} works: {identity}" if identity else f"{channel} works.")
