"""What a chat's latest message left for answering it. It is stored, to outlive a restart."""

from openclaw import Chat
from openclaw.services import Account

from .api import Json

MARGIN_SECONDS = 60


async def keep(account: Account, chat: Chat, message: Json) -> None:
    session = {
        "conversation": message.get("conversationId"),
        "webhook": message.get("sessionWebhook"),
        "expires": message.get("sessionWebhookExpiredTime"),
    }
    await account.remember(_key(account, chat), session, days=30)


async def webhook(account: Account, chat: Chat) -> str | None:
    match await account.recall(_key(account, chat)):
        case {"webhook": str(url), "expires": int(milliseconds)}:
            return url if account.host.now() + MARGIN_SECONDS < milliseconds / 1000 else None
    return None


async def conversation(account: Account, chat: Chat) -> str:
    """DingTalk's own id, where we go by the person."""
    return str((await account.recall(_key(account, chat)) or {}).get("conversation") or chat.id)


def _key(account: Account, chat: Chat) -> str:
    """By app too: another robot's webhook would answer in its name."""
    return f"session.1:{account.setting('clientId')}:{chat.id}"
