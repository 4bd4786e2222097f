"""Which agents a message goes to."""

from collections.abc import Iterator
from typing import Any

from openclaw import Config, Message, OpenClawError
from openclaw.kit.chats import account_id, chat_settings, names_agent

Binding = dict[str, Any]


def agents_for(config: Config, message: Message) -> tuple[list[str], Binding]:
    """The agents, and the binding that chose them, if one did."""
    if listed := _broadcast_list(config, message):
        return listed, {}
    if own := chat_settings(config, message.chat).get("agentId"):
        return [account_id(own)], {}
    ranked = [(rank, b) for b in config.get("bindings", []) if (rank := _rank(b["match"], message))]
    if ranked:
        _, binding = min(ranked, key=lambda pair: pair[0])
        return [account_id(binding["agentId"])], binding
    if config.default_agent is None:
        raise OpenClawError(
            "No binding matches this chat, and no agent is the default. "
            "Run `openclaw agents bind`, or set agents.defaults.systemAgent.agentId."
        )
    return [config.default_agent], {}


def named_agents(config: Config) -> Iterator[tuple[str, str]]:
    """Each that a binding, a broadcast or a group names, with its place in the config."""
    for at, binding in enumerate(config.get("bindings", [])):
        yield f"bindings[{at}]", account_id(binding["agentId"])
    for chat, entry in config.get("broadcast", {}).items():
        if isinstance(agents := entry.get("agents") if isinstance(entry, dict) else entry, list):
            yield from ((f'broadcast["{chat}"]', account_id(agent)) for agent in agents)
    yield from _groups_agents("channels", config.get("channels", {}))


def _groups_agents(path: str, section: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in section.items():
        if isinstance(value, dict):
            yield from _groups_agents(f"{path}.{key}", value)
        elif key == "agentId" and isinstance(value, str) and value:
            yield f"{path}.agentId", account_id(value)


def _broadcast_list(config: Config, message: Message) -> list[str]:
    chat, table = message.chat, config.get("broadcast", {})
    entry = table.get(f"{chat.channel}:{chat.id}")
    if entry is None and chat.channel == "whatsapp":
        entry = table.get(chat.id)
    entry = entry if isinstance(entry, dict) else {"agents": entry or []}
    agents = list(dict.fromkeys(map(account_id, entry["agents"])))
    if entry.get("mentionGating", True):
        return [agent for agent in agents if names_agent(config, agent, message.text)] or agents
    return agents


def _rank(match: dict[str, Any], message: Message) -> int | None:
    """From 1, the most exact. None unless all that the binding names holds."""
    chat, account = message.chat, str(match.get("accountId") or "default")
    if match["channel"].lower() != chat.channel:
        return None
    if account != "*" and account_id(account) != chat.account:
        return None
    if any(str(match[key]) != chat.space for key in ("guildId", "teamId") if key in match):
        return None
    if match.get("roles") and not {*map(str, match["roles"])} & {*message.sender.groups}:
        return None
    if "peer" in match:
        return _peer_rank(match["peer"], message)
    if "guildId" in match:
        return 4 if match.get("roles") else 5
    return 6 if "teamId" in match else 8 if account == "*" else 7


def _peer_rank(peer: dict[str, Any], message: Message) -> int | None:
    chat, wanted = message.chat, str(peer["id"])
    if (peer["kind"] == "direct") != (chat.kind == "direct"):
        return None
    sender = message.sender
    own = {chat.id, sender.id, *sender.aliases} if chat.kind == "direct" else {chat.id}
    if chat.thread and wanted == f"{chat.id}:{chat.thread_kind}:{chat.thread}":
        return 1
    if chat.thread and chat.thread_kind == "thread" and wanted == chat.thread:
        return 1  # on Discord a thread has an id of its own
    if wanted in own:
        return 2 if chat.thread else 1
    return 3 if wanted == "*" else None
