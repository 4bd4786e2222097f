"""Long polling. An update is confirmed by the poll that follows it."""

from openclaw import OpenClawError

from .api import BotApi, Refusal
from .inbound import UPDATE_KINDS, Inbound

LONGEST_POLL = 30


async def poll(api: BotApi, inbound: Inbound, period: float) -> None:
    await api.call("deleteWebhook")
    offset, wait = None, 0  # the first poll returns at once, to show that polling works
    while True:
        asked = {"offset": offset, "timeout": wait, "allowed_updates": UPDATE_KINDS}
        try:
            updates = await api.call("getUpdates", asked)
        except Refusal as refusal:
            if refusal.status != 409:
                raise
            other = "has set a webhook for" if refusal.says("webhook") else "is polling"
            raise OpenClawError(
                f"Another program {other} this Telegram bot (409). "
                "Stop it, or give each program a bot of its own."
            ) from None
        api.account.alive()
        for update in updates:
            await inbound.take(update)
        # An offset is used once: after a quiet week ids start anew, maybe below it.
        offset = next((u["update_id"] + 1 for u in reversed(updates) if _has_id(u)), None)
        wait = max(1, int(min(period, LONGEST_POLL)))


def _has_id(update: object) -> bool:
    return isinstance(update, dict) and isinstance(update.get("update_id"), int)
