"""What can be told from the path of a key that no plugin reads."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

from openclaw import Chat
from openclaw.kit.chats import account_id

Keys = tuple[str, ...]
RESTRICTS = re.compile(
    r"allow|deny|denied|disable|policy|whitelist|blacklist|blocklist|blocked|banned"
    r"|^ignore(group|dm|user|sender|chat)|only$",
    re.IGNORECASE,
)
GROUP_WORDS = {"group", "groups", "guild", "guilds", "rooms", "channels"}
DIRECT_WORDS = {"dm", "dms", "direct"}
REMEDY = "Correct or remove it; see: openclaw config validate"


def like(key: str, names: tuple[str, ...]) -> str | None:
    """The name that the key is, or is a slip for."""
    folded = {name.lower(): name for name in names}
    close = get_close_matches(re.sub("[_-]", "", key.lower()), folded, n=1, cutoff=0.75)
    return folded[close[0]] if close else None


@dataclass(frozen=True)
class Place:
    """The chats that a key concerns. None stands for all."""

    channel: str | None = None
    account: str | None = None
    group: str | None = None
    direct: bool | None = None

    def holds(self, chat: Chat) -> bool:
        return (
            self.channel in (None, chat.channel)
            and self.account in (None, chat.account)
            and self.group in (None, "*", chat.id)
            and self.direct in (None, chat.kind == "direct")
        )


def place_of(keys: Keys) -> tuple[Place, Keys]:
    """For a path under `channels.<name>`: its place, and the keys below that."""
    channel, account, group, inner = keys[1], None, None, keys[2:]
    if inner[0] == "accounts" and len(inner) > 2:
        account, inner = account_id(inner[1]), inner[2:]
    if inner[0] == "groups" and len(inner) > 2:
        group, inner = inner[1], inner[2:]
    first = like(inner[0], ("groups", "groupPolicy", "groupAllowFrom", "allowFrom", "dmPolicy"))
    spelt = f"{first or ''} {inner[0]}"
    words = {word.lower() for word in re.findall("[A-Z]?[a-z]+|DM", spelt)}
    if "only" in words:  # `dmOnly` keeps out the other kind
        words = set()
    direct = False if group or words & GROUP_WORDS else True if words & DIRECT_WORDS else None
    return Place(None if channel == "defaults" else channel, account, group, direct), inner
