"""The list of commands that Telegram shows beside the text box."""

import logging
import re

from openclaw import DeliveryError
from openclaw.services import Account, Command

from .api import BotApi
from .settings import path_of

log = logging.getLogger("openclaw.telegram")
NAME = re.compile(r"[a-z0-9_]{1,32}")
MOST_COMMANDS, LONGEST_DESCRIPTION = 100, 256


async def publish(api: BotApi) -> None:
    await api.account.host.started()
    entries = _native(api.account)
    for name, description in _custom(api.account).items():
        entries.setdefault(name, description)
    if len(entries) > MOST_COMMANDS:
        log.warning("Telegram's menu shows only %d of %d commands.", MOST_COMMANDS, len(entries))
    commands = [
        {"command": name, "description": description.strip()[:LONGEST_DESCRIPTION] or name}
        for name, description in list(entries.items())[:MOST_COMMANDS]
    ]
    try:
        await api.call("setMyCommands", {"commands": commands})
    except DeliveryError as error:
        log.warning("Telegram's command menu was not set; typed commands still work. %s", error)


def _native(account: Account) -> dict[str, str]:
    everywhere = account.host.config.get("commands.native")
    if account.settings.get("commands", {}).get("native", everywhere) is False:
        return {}
    entries: dict[str, str] = {}
    for command in account.host.services(Command):
        if name := next(filter(NAME.fullmatch, (command.name, *command.aliases)), None):
            entries.setdefault(name, command.description)
    return entries


def _custom(account: Account) -> dict[str, str]:
    entries = {}
    for entry in account.settings.get("customCommands", ()):
        if NAME.fullmatch(name := entry["command"].strip().removeprefix("/").lower()):
            entries[name] = entry.get("description", "")
        else:
            log.warning(
                '"%s" in %s is left out. Use 1 to 32 letters, digits or _.',
                entry["command"],
                path_of(account, "customCommands"),
            )
    return entries
