"""The commands that a platform shows in a menu of its own."""

import re

from openclaw import Message, Part
from openclaw.services import Account, Command


def wants_menu(account: Account) -> bool:
    """By the account's `commands.native`, else the top-level one."""
    everywhere = account.host.config.get("commands.native")
    return account.settings.get("commands", {}).get("native", everywhere) is not False


def menu_commands(account: Account, spelling: re.Pattern[str]) -> dict[str, str]:
    """Each one's description, under its first name or alias that the platform can spell."""
    entries: dict[str, str] = {}
    for command in account.host.services(Command) if wants_menu(account) else ():
        name = next(filter(spelling.fullmatch, (command.name, *command.aliases)), None)
        if name and command.description.strip():
            entries.setdefault(name, command.description.strip())
    return entries


async def command_answered(account: Account, part: Part) -> Message | None:
    """The message that a part answers, if no model took part: a chat command, as a rule."""
    store = account.host.store
    ends = await store.events(kind="turn.finished", turn_id=part.turn_id) if part.turn_id else ()
    if not ends or ends[0].data["model"]:
        return None
    key = ends[0].message_key
    found = await store.events(kind="message.received", message_key=key, newest_first=True, limit=1)
    return Message.model_validate(found[0].data["message"]) if found else None
