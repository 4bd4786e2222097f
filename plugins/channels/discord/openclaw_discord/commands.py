"""Registers the host's commands as slash commands."""

import logging
import re

from openclaw import DeliveryError
from openclaw.kit.channels import menu_commands, wants_menu

from .api import Api

log = logging.getLogger("openclaw.discord")
KEY = "commands.1"
NAME = re.compile(r"[a-z0-9_-]{1,32}")
MOST_COMMANDS, LONGEST_DESCRIPTION = 100, 100
INPUT = {"type": 3, "name": "input", "description": "What follows the command"}
IN_SERVERS_AND_DIRECT_CHATS = {"contexts": [0, 1], "integration_types": [0]}


async def publish(api: Api, application: str) -> None:
    account = api.account
    await account.host.started()
    entries = list(menu_commands(account, NAME).items())
    commands = [
        {"name": name, "description": description[:LONGEST_DESCRIPTION], "options": [INPUT]}
        | IN_SERVERS_AND_DIRECT_CHATS
        for name, description in entries[:MOST_COMMANDS]
    ]
    # Discord allows few such calls, and a bad network makes many connections.
    if not wants_menu(account) or await account.recall(KEY) == [application, commands]:
        return
    if len(entries) > MOST_COMMANDS:
        log.warning("Discord's menu shows only %d of %d commands.", MOST_COMMANDS, len(entries))
    try:
        await api.call("PUT", f"/applications/{application}/commands", commands)
    except DeliveryError as error:
        log.warning("Discord's slash commands were not set; typed ones still work. %s", error)
    else:
        await account.remember(KEY, [application, commands])
