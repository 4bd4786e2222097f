"""The original's older spellings, read in place. Where both are written, the current one wins."""

import copy
import re
from collections.abc import Iterator
from typing import Any

from openclaw.config.keys import Keys, lookup, merge

# (where, old, current); `*` stands for every key.
RENAMED = [
    ("", "agent", "agents.defaults"),
    ("", "identity", "agents.defaults.identity"),
    ("", "heartbeat", "agents.defaults.heartbeat"),
    ("", "agents.defaults.memorySearch", "memory.search"),
    ("agents.entries.*", "memorySearch", "memory.search"),
    ("", "messages.tts", "tts"),
    ("", "canvasHost", "plugins.entries.canvas.config.host"),
    ("", "routing.allowFrom", "channels.whatsapp.allowFrom"),
    ("", "routing.groupChat.requireMention", "channels.defaults.groups.*.requireMention"),
    ("", "routing.groupChat", "messages.groupChat"),
    ("", "routing.queue", "messages.queue"),
    ("", "routing.bindings", "bindings"),
    ("tools", "bash", "exec"),
    ("tools.exec", "timeoutSec", "timeoutSeconds"),
    ("agents.entries.*.tools.exec", "timeoutSec", "timeoutSeconds"),
    ("session.resetByType", "dm", "direct"),
    ("gateway", "token", "auth.token"),
    ("gateway.nodes", "allowCommands", "commands.allow"),
    ("gateway.nodes", "denyCommands", "commands.deny"),
    ("mcp.servers.*", "type", "transport"),
    *(
        (where, old, current)
        for where in ("channels.*", "channels.*.accounts.*")
        for old, current in [
            ("streamMode", "streaming.mode"),
            ("chunkMode", "streaming.chunkMode"),
            ("blockStreaming", "streaming.block.enabled"),
            ("dm.policy", "dmPolicy"),
            ("dm.allowFrom", "allowFrom"),
        ]
    ),
]
_QUEUE_MODES = {"queue": "steer", "steer-backlog": "followup", "steer+backlog": "followup"}
# (where, key, {old value: current value})
REVALUED = [
    ("models.providers.*", "api", {"openai": "openai-completions"}),
    ("bindings.*.match.peer", "kind", {"dm": "direct"}),
    ("messages.queue", "mode", _QUEUE_MODES),
    ("messages.queue.byChannel", "*", _QUEUE_MODES),
    ("gateway.reload", "mode", {"hot": "hybrid", "restart": "hybrid"}),
    ("mcp.servers.*", "transport", {"http": "streamable-http"}),
]
_CHANNELS = ("telegram", "whatsapp", "discord", "slack", "signal", "imessage")


def normal_id(name: object) -> str:
    """An agent's or account's id as the original spells it."""
    return re.sub(r"[^a-z0-9_-]+", "-", str(name).lower()).strip("-_")[:64] or "main"


def modernise(written: dict[str, Any]) -> dict[str, Any]:
    data = copy.deepcopy(written)
    for name in _CHANNELS:
        _move(data, (name,), ("channels", name))
        _move(data, ("providers", name), ("channels", name))
    _agent_list(data)
    for channel in [*_each(data, "channels.*"), *_each(data, "channels.*.accounts.*")]:
        if isinstance(streaming := channel.get("streaming"), bool | str):
            modes: dict[object, str] = {True: "partial", False: "off"}
            channel["streaming"] = {"mode": modes.get(streaming, streaming)}
    for where, old, current in RENAMED:
        for node in _each(data, where):
            _move(node, tuple(old.split(".")), tuple(current.split(".")))
    for where, wanted, values in REVALUED:
        for node in _each(data, where):
            for key, value in node.items():
                if wanted in (key, "*") and isinstance(value, str):
                    node[key] = values.get(value, value)
    _reshape(data)
    return data


def _agent_list(data: dict[str, Any]) -> None:
    for agents in _each(data, "agents"):
        entries = agents.get("entries", {})
        if not isinstance(entries, dict):
            return
        entries = {normal_id(name): entry for name, entry in entries.items()}
        listed = agents.get("list")
        if isinstance(listed, list) and all(isinstance(e, dict) and "id" in e for e in listed):
            older = {normal_id(entry.pop("id")): entry for entry in agents.pop("list")}
            entries = merge(older, entries)
            if older and not any(entry.get("default") for entry in older.values()):
                _put(agents, ("defaults", "systemAgent", "agentId"), next(iter(older)))
        for name, entry in entries.items():
            if isinstance(entry, dict) and entry.pop("default", False):
                _put(agents, ("defaults", "systemAgent", "agentId"), name)
        if entries:
            agents["entries"] = entries


def _reshape(data: dict[str, Any]) -> None:
    for env in _each(data, "env"):
        for name in [name for name in env if name not in ("vars", "shellEnv")]:
            _move(env, (name,), ("vars", name))
    for session in _each(data, "session"):
        if "idleMinutes" in session and _put(session, ("reset", "mode"), "idle"):
            _move(session, ("idleMinutes",), ("reset", "idleMinutes"))
    for box in [*_each(data, "agents.defaults.sandbox"), *_each(data, "agents.entries.*.sandbox")]:
        if "perSession" in box:
            box.setdefault("scope", "session" if box.pop("perSession") else "shared")
    for server in _each(data, "mcp.servers.*"):
        if "disabled" in server:
            server.setdefault("enabled", not server.pop("disabled"))
    models = lookup(data, ("agents", "defaults", "models"))
    if isinstance(models, dict) and not lookup(
        data, ("meta", "migrations", "modelPolicyAllowlist")
    ):
        _put(data, ("agents", "defaults", "modelPolicy", "allow"), list(models))


def _each(data: Any, pattern: str) -> Iterator[dict[str, Any]]:
    nodes = [data]
    for step in filter(None, pattern.split(".")):
        found: list[Any] = []
        for node in nodes:
            if step != "*":
                found.append(lookup(node, (step,)))
            elif isinstance(node, dict | list):
                found += node.values() if isinstance(node, dict) else node
        nodes = found
    return (node for node in nodes if isinstance(node, dict))


def _put(node: Any, keys: Keys, value: Any) -> bool:
    """Set it beneath what is already there. False if something else is in the way."""
    for key in keys[:-1]:
        if not isinstance(node := node.setdefault(key, {}), dict):
            return False
    node[keys[-1]] = merge(value, node.get(keys[-1]))
    return True


def _move(node: dict[str, Any], old: Keys, current: Keys) -> None:
    parent = lookup(node, old[:-1])
    if isinstance(parent, dict) and old[-1] in parent and _put(node, current, parent[old[-1]]):
        del parent[old[-1]]
        for depth in range(len(old) - 1, 0, -1):
            if lookup(node, old[:depth]) == {}:
                del lookup(node, old[: depth - 1])[old[depth - 1]]
