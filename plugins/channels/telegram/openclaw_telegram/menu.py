"""The list of commands that Telegram shows beside the text box."""

import logging
import re
from contextlib import suppress

import trio

from openclaw import DeliveryError, Progress, Turn
from openclaw.kit.channels import menu_commands, wants_menu
from openclaw.services import Account, CommandSource

from .api import BotApi, Json

log = logging.getLogger("openclaw.telegram")
NAME = re.compile(r"[a-z0-9_]{1,32}")
MOST_COMMANDS, LONGEST_DESCRIPTION = 100, 256


async def publish(api: BotApi) -> None:
    await api.account.host.started()
    entries = menu_commands(api.account, NAME)
    for name, description in _custom(api.account).items():
        entries.setdefault(name, description)
    if len(entries) > MOST_COMMANDS:
        log.warning("Telegram's menu shows only %d of %d commands.", MOST_COMMANDS, len(entries))
    await _set(api, entries, {})
    if wants_menu(api.account):
        await _follow_owners(api, entries)


async def _follow_owners(api: BotApi, fixed: dict[str, str]) -> None:
    """Anyone can see the bot's menu, so commands such as skills go into the owner's own."""
    account, shown = api.account, dict[str, dict[str, str]]()
    tell, finished = trio.open_memory_channel[Turn](16)

    def notice(progress: Progress) -> None:
        chat = progress.turn.message.chat
        is_here = (chat.channel, chat.account) == ("telegram", account.id)
        if progress.kind == "finished" and is_here and progress.turn.message.is_private:
            with suppress(trio.WouldBlock):
                tell.send_nowait(progress.turn)

    with account.host.watch(notice):
        async for turn in finished:
            entries, chat_id = dict(fixed), turn.message.chat.id
            for source in account.host.services(CommandSource):
                try:
                    listed = await source.listed(turn)
                except Exception as error:  # a menu is not worth the connection
                    log.warning("Some commands are left out of Telegram's menu: %s", error)
                    continue
                entries |= {n: d for n, d in listed.items() if NAME.fullmatch(n) and n not in fixed}
            if shown.get(chat_id) != entries:
                shown[chat_id] = entries
                await _set(api, entries, {"scope": {"type": "chat", "chat_id": chat_id}})


async def _set(api: BotApi, entries: dict[str, str], scope: Json) -> None:
    commands = [
        {"command": name, "description": description.strip()[:LONGEST_DESCRIPTION] or name}
        for name, description in list(entries.items())[:MOST_COMMANDS]
    ]
    try:
        await api.call("setMyCommands", {"commands": commands, **scope})
    except DeliveryError as error:
        log.warning("Telegram's command menu was not set; typed commands still work. %s", error)


def _custom(account: Account) -> dict[str, str]:
    entries = {}
    for entry in account.settings.get("customCommands", ()):
        if NAME.fullmatch(name := entry["command"].strip().removeprefix("/").lower()):
            entries[name] = entry.get("description", "")
        else:
            log.warning(
                '"%s" in %s is left out. Use 1 to 32 letters, digits or _.',
                entry["command"],
                account.path("customCommands"),
            )
    return entries
