"""Where an alert goes."""

from typing import Any

from openclaw import Chat, Config, Host, OpenClawError
from openclaw.kit.automation import is_served, owners_chats
from openclaw.kit.chats import account_id, may_send
from openclaw.services import Channels

from .settings import Settings


async def last_chat(host: Host, session_key: str) -> Chat | None:
    session = await host.store.session(session_key)
    return session.chat if session and session.chat and is_served(host, session.chat) else None


async def target(host: Host, settings: Settings) -> Chat | None:
    """None for the target `none`. If there is no such chat, `OpenClawError` says why."""
    name, to, account = settings["target"].lower(), settings["to"], settings["accountId"]
    if name == "none":
        return None
    if name == "last" and (chat := await last_chat(host, settings.session_key())):
        return chat
    channel = None if name in ("owner", "last") else name
    if channel and to:
        return host.service(Channels).address(
            channel, str(to), account=account and account_id(account)
        )
    chats = [
        chat
        for chat in await owners_chats(host)
        if channel in (None, chat.channel) and (not account or account_id(account) == chat.account)
    ]
    if not chats:
        raise OpenClawError(
            f"No direct chat with the owner is known{f' on {channel}' if channel else ''}. "
            "Write to the bot once, or set the heartbeat's target and to."
        )
    return chats[0]


def why_withheld(settings: Settings, chat: Chat | None, session_key: str) -> str:
    """In the original's words for it; empty if an alert may be sent."""
    if chat is None:
        return "target-none" if settings["target"].lower() == "none" else "no-route"
    if chat.kind == "direct" and settings["directPolicy"] == "block":
        return "dm-blocked"
    if visibility(settings.config, chat).get("showAlerts") is False:
        return "alerts-disabled"
    return "" if may_send(settings.config, chat, session_key) else "send-policy"


def visibility(config: Config, chat: Chat) -> dict[str, Any]:
    account = config.for_account(chat.channel, chat.account)
    return {**account.get("heartbeat", {}), **account.get("heartbeatVisibility", {})}
