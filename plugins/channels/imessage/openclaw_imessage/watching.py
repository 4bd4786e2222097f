"""Follows the Messages database by rowid."""

import logging
from typing import NamedTuple

import trio

from openclaw import DeliveryError, Message
from openclaw.kit.channels import skipping_unreadable

from . import inbound
from .rpc import Imsg, Json

log = logging.getLogger("openclaw.imessage")
CURSOR = "cursor.1"
HEARTBEAT_SECONDS = 30
CLOCK_SLACK = 300
DAY = 86400
ROWS_READ_AGAIN = 500


class Cursor(NamedTuple):
    rowid: int
    since: float
    """What was sent until then is old, even in a new row, as when iCloud brings it back."""


class Watcher:
    def __init__(self, imsg: Imsg) -> None:
        self._imsg, self._account = imsg, imsg.account

    async def watch(self) -> None:
        with self._imsg.until_blocked:
            self._cursor = await self._first_cursor()
            await self._subscribe()
            while True:
                self._account.alive()
                match await self._next():
                    case {"method": "message", "params": {"message": {"id": int()} as row}}:
                        await self._take(row)
                    case {"method": "watch.overflow"}:  # it has ended the subscription
                        await self._subscribe()
                    case {"method": "error", "params": {"error": {"message": reason}}}:
                        raise DeliveryError(f"imsg stopped watching: {reason}", kind="retry")
        raise DeliveryError("A send hangs inside imsg, so it is restarted.", kind="retry")

    async def _next(self) -> Json:
        with trio.move_on_after(HEARTBEAT_SECONDS):
            return await self._imsg.child.receive()
        return await self._imsg.call("chats.list", limit=1)  # SSH can die without a word

    async def _subscribe(self) -> None:
        after = self._cursor.rowid or -1  # to imsg, 0 means "from now"
        await self._imsg.call(
            "watch.subscribe", since_rowid=after, attachments=True, include_reactions=True
        )

    async def _first_cursor(self) -> Cursor:
        rowid, sent_at = await self._newest()
        if stored := await self._account.recall(CURSOR):
            if (cursor := Cursor(**stored)).rowid <= rowid:
                return cursor
            # The database may have been replaced. What has been answered is known by its GUID.
            return cursor._replace(rowid=max(rowid - ROWS_READ_AGAIN, 0))
        now = self._account.host.now()
        cursor = Cursor(rowid, since=max(now - CLOCK_SLACK, min(sent_at, now)))
        await self._account.remember(CURSOR, cursor._asdict())
        return cursor

    async def _newest(self) -> tuple[int, float]:
        for chat in (await self._imsg.call("chats.list", limit=1))["chats"]:
            history = await self._imsg.call("messages.history", chat_id=chat["id"], limit=1)
            for row in history["messages"]:
                return row["id"], inbound.sent_at(row)
        return 0, 0

    async def _take(self, row: Json) -> None:
        """It raises only if imsg or the store fails."""
        message = None
        with skipping_unreadable(self._account):
            message = inbound.message_of(self._account, row)
        if message and self._is_fresh(message):
            answers_bot = message.reply_to is not None and await self._is_own(message.reply_to)
            await self._account.receive(message.model_copy(update={"mentioned": answers_bot}))
        self._cursor = self._cursor._replace(rowid=max(self._cursor.rowid, row["id"]))
        await self._account.remember(CURSOR, self._cursor._asdict())

    def _is_fresh(self, message: Message) -> bool:
        if (sent_at := message.sent_at or 0) <= self._cursor.since:
            return False
        if is_stale := sent_at < self._account.host.now() - DAY:
            log.info("An iMessage from %s is over a day old, and is skipped.", message.sender.id)
        return not is_stale

    async def _is_own(self, guid: str) -> bool:
        status = await self._imsg.if_known("message.send_status", guid=guid)
        return bool((status.get("status_fields") or {}).get("is_sent"))
