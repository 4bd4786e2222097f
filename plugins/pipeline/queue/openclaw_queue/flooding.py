"""Refuses a sender who is owed too much already, and says so once."""

from openclaw import Host, Message, QueueFull
from openclaw.kit.storing import sender_key

ROOM_FOR_COMMANDS = 5
"""Beyond each limit, so that /stop gets through."""
QUIET_SECONDS = 600
TOO_MANY = (
    "Too many of your messages wait for an answer, so I take no more for now, not even this one. "
    "Send it again once I have caught up, or send /stop."
)


class Floods:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._told: dict[str, float] = {}
        """When, by sender."""

    async def check(self, message: Message, *, immediate: bool) -> None:
        jobs, replies = await self._host.store.owed(message)
        if not (jobs or replies):
            self._told.pop(sender_key(message), None)
            return
        counts = {"ownerMessages": jobs}
        if message.sender.role != "owner":
            counts = {"guestMessages": jobs, "guestReplies": replies}
        limits = self._host.config.settings("queue")
        for setting, count in counts.items():
            if count >= limits[setting] + immediate * ROOM_FOR_COMMANDS:
                why = f"{count} of this sender's messages wait for an answer"
                remedy = f"wait, or raise plugins.entries.queue.config.{setting}"
                raise self.refusal(message, f"{why}; {remedy}", TOO_MANY)

    def refusal(self, message: Message, reason: str, notice: str) -> QueueFull:
        """A notice for each would be a flood of its own."""
        now, sender = self._host.now(), sender_key(message)
        self._told = {who: at for who, at in self._told.items() if at <= now < at + QUIET_SECONDS}
        if sender in self._told:
            return QueueFull(reason)
        self._told[sender] = now
        return QueueFull(reason, public=notice)
