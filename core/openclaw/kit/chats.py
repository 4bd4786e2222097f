"""What the configuration says about one chat."""

from typing import Any

from openclaw import Chat, Config, Turn
from openclaw.config.keys import merge
from openclaw.config.legacy import normal_id as account_id

__all__ = ["account_id", "chat_settings", "group_entries", "is_private"]

GROUP_TABLES = ("groups", "channels", "rooms")


def is_private(turn: Turn) -> bool:
    """Whether only the owner wrote this turn's message, and only the owner will read the answer."""
    return turn.sender.role == "owner" and turn.message.chat.kind == "direct"


def group_entries(account: dict[str, Any], chat: Chat) -> list[dict[str, Any]] | None:
    """The entries that speak of a group, weakest first: `*`, its guild, itself, its topic.

    None when the account lists groups and this one is not among them.
    """
    entries: list[dict[str, Any]] = []
    holder = account
    if (guilds := account.get("guilds")) and chat.space:
        if not (entries := _listed(guilds, chat.space)):
            return None
        holder = {"channels": merge(*(e.get("channels") for e in [entries[0], entries[-1]]))}
    for table in filter(None, (holder.get(name) for name in GROUP_TABLES)):
        if not isinstance(table, dict):
            continue  # IRC's `channels` is a list of those to join
        if not (found := _listed(table, chat.id)):
            return None
        entries += found
    topics = [_listed(entry.get("topics", {}), chat.thread) for entry in entries if chat.thread]
    return entries + [entry for found in topics for entry in found]


def chat_settings(config: Config, chat: Chat) -> dict[str, Any]:
    """A group's own keys, such as `requireMention` and `systemPrompt`. Empty for a direct chat."""
    settings: dict[str, Any] = {}
    if chat.kind != "direct":
        for entry in group_entries(config.for_account(chat.channel, chat.account), chat) or ():
            settings = merge(settings, entry)
    return settings


def _listed(table: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [table[name] for name in dict.fromkeys(("*", key)) if isinstance(table.get(name), dict)]
