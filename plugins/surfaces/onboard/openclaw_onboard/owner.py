"""The third step: telling the gateway who its owner is."""

import trio

from openclaw import Config
from openclaw.kit.cli import command_json, run_command
from openclaw.services import Owner

from .candidate import opened
from .screen import ask, done, forgiving, fresh_config, say


def has_owner() -> bool:
    config = fresh_config()
    return bool(config.get("commands.ownerAllowFrom")) or trio.run(_has_direct_chat, config)


async def _has_direct_chat(config: Config) -> bool:
    async with opened(config) as host:
        return any([await owner.direct_chat() for owner in host.services(Owner)])


def channels_that_pair() -> list[str]:
    accounts = command_json("channels", "list")["accounts"]
    return sorted({one["channel"] for one in accounts if one["dmPolicy"] == "pairing"})


def pair_owner(channels: list[str]) -> None:
    """By the code, and not by whoever writes first, who may be a stranger."""
    say(f"Send your bot any message on {' or '.join(channels)}. It answers with a code.")
    while code := ask("The code (Enter for later)"):
        with forgiving():
            # The bot's message has the whole command, which people paste.
            if not run_command("pairing", "approve", "--notify", "--", code.split()[-1]):
                done("Write to the bot again: it answers you now.")
                return
    say("When you have a code, run: openclaw pairing approve CODE")
