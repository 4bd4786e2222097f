"""Tells which unread keys were meant to restrict something, and what."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from openclaw import Config, Message, Turn
from openclaw.kit.chats import account_id

Keys = tuple[str, ...]
RESTRICTS = re.compile(
    r"allow|deny|denied|disable|policy|whitelist|blacklist|blocklist|blocked|banned|^ignore(group|dm|user|sender|chat)|only$",
    re.I,
)
ACCESS_KEYS = (
    "allowFrom",
    "dmPolicy",
    "groupPolicy",
    "groupAllowFrom",
    "ownerAllowFrom",
    "groups",
    "users",
    "roles",
    "enabled",
)
TOOL_KEYS = (
    "allow",
    "deny",
    "profile",
    "byProvider",
    "toolsBySender",
    "security",
    "ask",
    "mode",
    "host",
    "node",
    "workspaceOnly",
)
NOT_ACCESS = (
    "actions",
    "commands",
    "configWrites",
    "execApprovals",
    "network",
    "userTokenReadOnly",
    "autoJoinAllowlist",
    "capabilities",
    "errorPolicy",
    "reactionAllowlist",
    "disableAudioPreflight",
)
OTHER_TOOLS_SETTINGS = (
    "agentToAgent", "alsoAllow", "elevated", "links", "media", "message", "sandbox", "sessions",
    "subagents", "toolSearch", "web",
)  # fmt: skip
"""These widen rights, or concern tools and places whose own plugins read them."""
GRANTS_ALL = {
    ("profile", "full"), ("security", "full"), ("ask", "off"), ("mode", "full"), ("mode", "off"),
    ("host", "auto"), ("host", "gateway"), ("workspaceOnly", False),
}  # fmt: skip
FILES, COMMANDS = "group:fs", "group:runtime"
REMEDY = "Correct or remove it; see: openclaw config validate"


@dataclass(frozen=True)
class AccessRule:
    path: str
    channel: str | None = None
    account: str | None = None
    group: str | None = None
    direct: bool | None = None
    """Whether it concerns direct chats or groups; None for both."""

    @property
    def explanation(self) -> str:
        whose = {True: "direct messages", False: "group messages", None: "messages"}[self.direct]
        where = f"on {self.channel}" if self.channel else "from chat apps"
        return f"No plugin reads the rule {self.path}, so {whose} {where} are refused. {REMEDY}"

    def covers(self, message: Message) -> bool:
        chat = message.chat
        return (
            not message.vouched
            and self.channel in (None, chat.channel)
            and self.account in (None, chat.account)
            and self.group in (None, "*", chat.id, chat.space)
            and self.direct in (None, chat.kind == "direct")
        )


@dataclass(frozen=True)
class ToolRule:
    path: str
    tools: tuple[str, ...]
    agent: str | None = None
    channel: str | None = None
    groups_only: bool = False

    @property
    def explanation(self) -> str:
        names = {"*": "all tools", FILES: "file tools", COMMANDS: "commands"}
        withheld = " and ".join(names.get(tool, tool) for tool in self.tools)
        return f"No plugin reads the rule {self.path}, so {withheld} are withheld. {REMEDY}"

    def covers(self, turn: Turn) -> bool:
        chat = turn.message.chat
        here = self.channel in (None, chat.channel) and not (
            self.groups_only and chat.kind == "direct"
        )
        return here and self.agent in (None, turn.agent)


def unread_rules(config: Config) -> list[AccessRule | ToolRule]:
    rules: list[AccessRule | ToolRule | None] = []
    for keys in config.unread:
        if (value := config.get(keys)) not in ([], {}, None):
            while keys[-1].isdecimal() and isinstance(config.get(keys[:-1]), list):
                keys = keys[:-1]
            rules.append(_tool_rule(keys, value) or _access_rule(keys, value))
    return list(dict.fromkeys(rule for rule in rules if rule))


def _like(key: str, names: tuple[str, ...]) -> str | None:
    """The name that the key is, or is a slip for."""
    folded = {name.lower(): name for name in names}
    close = get_close_matches(re.sub("[_-]", "", key.lower()), folded, n=1, cutoff=0.75)
    return folded[close[0]] if close else None


def _tool_rule(keys: Keys, value: Any) -> ToolRule | None:
    path, agent, inner = ".".join(keys), None, keys
    if keys[0] == "channels":
        ruled = len(keys) > 2 and any(_like(key, ("tools", "toolsBySender")) for key in keys[2:])
        if not ruled:
            return None
        return ToolRule(path, ("*",), None, _channel(keys), "groups" in keys)
    if keys[:2] == ("agents", "entries"):
        agent, inner = keys[2], keys[3:]
    elif keys[:2] == ("agents", "defaults"):
        inner = keys[2:]
    tools = _withheld(inner, value) if inner else ()
    return ToolRule(path, tools, agent) if tools else None


def _withheld(keys: Keys, value: Any) -> tuple[str, ...]:
    if {"allowedBinaries", "allowedDirectories"} & {*keys}:
        return (COMMANDS,) if "allowedBinaries" in keys else (FILES, COMMANDS)
    if (keys[-1], value) in GRANTS_ALL:
        return ()
    section = _like(keys[0], ("tools", "sandbox"))
    if section == "sandbox":
        on = (
            len(keys) <= 2
            and _like(keys[-1], ("mode", "sandbox", "enabled"))
            and value is not False
        )
        return (FILES, COMMANDS) if on else ()
    if section != "tools" or (len(keys) > 1 and keys[1] in OTHER_TOOLS_SETTINGS):
        return ()
    if keys[1:3] == ("exec", "applyPatch"):
        return () if (keys[-1], value) == ("enabled", True) else ("apply_patch",)
    if len(keys) > 1 and not any(_like(k, TOOL_KEYS) or RESTRICTS.search(k) for k in keys[1:]):
        return ()
    narrower = {"exec": (COMMANDS,), "fs": (FILES,)}
    return narrower.get(keys[1], ("*",)) if len(keys) > 1 else ("*",)


def _channel(keys: Keys) -> str | None:
    return None if keys[1] == "defaults" else keys[1]


def _access_rule(keys: Keys, value: Any) -> AccessRule | None:
    path = ".".join(keys)
    if keys[0] == "accessGroups":
        return None  # a group that cannot be read has no members
    if keys[0] == "commands" or keys[:2] == ("session", "sendPolicy"):
        restricts = keys[0] == "session" or _like(keys[1], ("allowFrom", "ownerAllowFrom"))
        return AccessRule(path) if restricts else None
    if keys[0] != "channels" or len(keys) < 3:
        return None
    account, inner = (
        (account_id(keys[3]), keys[4:])
        if keys[2] == "accounts" and len(keys) > 4
        else (None, keys[2:])
    )
    group, inner = (
        (inner[1], inner[2:]) if inner[0] == "groups" and len(inner) > 2 else (None, inner)
    )
    named = [key for key in inner if _like(key, ACCESS_KEYS) or RESTRICTS.search(key)]
    # `streaming.x.enabled` switches a feature, not the channel.
    switches_a_feature = named == [inner[-1]] == ["enabled"] and inner[0] not in ("dm", "direct")
    lifts = value is False and re.match("ignore|disable", inner[-1])
    if not named or inner[0] in NOT_ACCESS or switches_a_feature or lifts:
        return None
    words = " ".join(inner).lower()
    direct = (
        False if group or "group" in words else True if re.search(r"dm|direct", words) else None
    )
    return AccessRule(path, _channel(keys), account, group, direct)
