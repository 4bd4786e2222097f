"""Which groups the bot takes part in, who may address it there, and when it answers."""

from typing import Any

from openclaw import Config, Deny, Host, Message, Turn
from openclaw.kit.chats import chat_settings, group_entries, is_listed, names_agent
from openclaw.services import Command

ACTIVATION = "access.activation"


def refusal(config: Config, account: dict[str, Any], message: Message) -> Deny | None:
    chat, sender = message.chat, message.sender
    group = chat_settings(config, chat)
    policy = group.get("groupPolicy") or account.get("groupPolicy", "allowlist")
    if policy == "disabled" or False in (group.get("enabled"), group.get("allow")):
        return Deny(reason=f"group {chat.id} is disabled (groupPolicy, or its `enabled`)")
    entries = group_entries(account, chat)
    closed = policy != "open"
    if entries is None or (closed and not entries and not account.get("groupAllowFrom")):
        return Deny(reason=f"group {chat.id} is not listed under channels.{chat.channel}")
    if {*sender.groups} & {*map(str, group.get("roles", ()))}:
        return None
    senders = group.get("allowFrom", group.get("users", [] if group.get("roles") else None))
    if senders is None and closed:
        senders = account.get("groupAllowFrom") or _implied_senders(account, chat.id)
    if senders is None or is_listed(config, senders, message):
        return None
    return Deny(reason=f"sender {sender.id} is not in the group's allowFrom, or in groupAllowFrom")


def _implied_senders(account: dict[str, Any], chat_id: str) -> list[Any] | None:
    """None for everyone: listing a guild, a channel or one group admits its members."""
    if "groups" not in account:
        return None
    return account.get("allowFrom") or (None if chat_id in account["groups"] else [])


async def is_addressed(host: Host, account: dict[str, Any], message: Message) -> bool:
    config = host.config
    if message.mentioned or _is_command(host, message.text):
        return True
    if any(names_agent(config, agent, message.text) for agent in config.agents):
        return True
    return not await _needs_mention(host, account, message)


def _is_command(host: Host, text: str) -> bool:
    word = text.partition(" ")[0].lower()
    return any(word == f"/{name}" for c in host.services(Command) for name in (c.name, *c.aliases))


async def _needs_mention(host: Host, account: dict[str, Any], message: Message) -> bool:
    if chosen := await host.store.get(ACTIVATION, _place(message)):
        return bool(chosen == "mention")
    group = chat_settings(host.config, message.chat)
    return bool(group.get("requireMention", account.get("requireMention", True)))


def _place(message: Message) -> str:
    return f"{message.chat.key}{message.chat.thread or ''}"


async def activation(host: Host, turn: Turn) -> str:
    message, mode = turn.message, turn.message.text.lower()
    if message.chat.kind == "direct":
        return "/activation is for groups."
    if mode in ("mention", "always", "default"):
        await host.store.put(ACTIVATION, _place(message), None if mode == "default" else mode)
    elif mode:
        return f'"{mode}" is not a mode. Send /activation mention, always or default.'
    account = host.config.for_account(message.chat.channel, message.chat.account)
    if await _needs_mention(host, account, message):
        return "I answer here when I am mentioned."
    return "I answer every message here."
