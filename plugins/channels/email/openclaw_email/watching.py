"""Follows the mailbox by UID, and hands over the mail that a person really wrote to the bot."""

import logging
from collections.abc import Callable
from email.message import Message as Mail
from typing import NamedTuple, TypeVar

import trio

from openclaw import Sender
from openclaw.errors import describe
from openclaw.services import Account

from . import dmarc, headers, threads
from .body import parse
from .imap import Heading, Mailbox
from .inbound import Letter
from .servers import Server, required

log = logging.getLogger("openclaw.email")
T = TypeVar("T")
CURSOR = "cursor.1"
CLOCK_SLACK = 300
OLDEST_DAYS = 7
LARGEST_MAIL_MB = 70


class Cursor(NamedTuple):
    mailbox: str
    validity: int
    uid: int
    since: float
    """Mail that arrived before this is old, even with a new UID, as when it is moved back in."""


class Watcher:
    def __init__(self, account: Account, server: Server, address: str) -> None:
        self._account, self._server, self._address = account, server, address
        self._provider = required(account, "senderAuth.authservId")

    async def watch(self) -> None:
        account = self._account
        # One connection listens while the other reads, so no mail can slip in between the two.
        async with Mailbox.open(self._server) as mailbox, Mailbox.open(self._server) as bell:
            cursor = await self._cursor(mailbox)
            while True:
                async with bell.then_waiting(account.setting("pollSeconds")):
                    account.alive()
                    for uid in await mailbox.after(cursor.uid):
                        await self._take(mailbox, uid, cursor.since)
                        cursor = cursor._replace(uid=uid)
                        await account.remember(CURSOR, cursor._asdict())
                        account.alive()

    def doubt(self, mail: Mail, address: str) -> str | None:
        added = self._account.setting("senderAuth.headerCount")
        return dmarc.doubt(mail, address, self._provider, added)

    async def _cursor(self, mailbox: Mailbox) -> Cursor:
        account = self._account
        name = f"{self._address}/{account.setting('mailbox')}"
        if (stored := await account.recall(CURSOR)) and stored["mailbox"] == name:
            if (cursor := Cursor(**stored)).validity == mailbox.validity:
                return cursor
            # All is numbered anew. What has been answered is known by its Message-ID.
            uid = await mailbox.last_before(account.host.now() - (OLDEST_DAYS + 1) * 86400)
            cursor = Cursor(name, mailbox.validity, uid, cursor.since)
        else:
            now, uid = account.host.now(), await mailbox.newest()
            newest = await mailbox.heading(uid) if uid else None
            since = max(now - CLOCK_SLACK, min(newest.arrived, now) if newest else 0)
            cursor = Cursor(name, mailbox.validity, uid, since)
        await account.remember(CURSOR, cursor._asdict())
        return cursor

    async def _take(self, mailbox: Mailbox, uid: int, since: float) -> None:
        """It raises only if the server or the store fails."""
        account = self._account
        heading = await mailbox.heading(uid)
        if not heading or heading.arrived < since:
            return
        if not (sender := await self._reading(lambda: self._sender(heading))):
            return
        if not (raw := await mailbox.whole(uid)):
            return
        if not (letter := await self._reading(lambda: Letter(parse(raw)))):
            return
        chat = account.chat(sender.id, thread=letter.thread_id)
        known = await threads.recall(account, chat)
        # Before it is handed over, since the answer may be ready at once.
        await threads.remember(account, chat, letter.thread)
        message = letter.message(
            chat, sender, f"{mailbox.validity}:{uid}", bot=self._address if known else None
        )
        if (await account.receive(message)).status in ("accepted", "failed"):
            account.warn("skipped", None)
        else:
            await threads.remember(account, chat, known)

    async def _reading(self, read: Callable[[], T]) -> T | None:
        try:
            return await trio.to_thread.run_sync(read, abandon_on_cancel=True)
        except Exception as error:  # the parsers raise many kinds, and later mail must go on
            cause = f"it cannot be read ({describe(error)[:200]})"
            self._account.warn("skipped", f"A mail was skipped: {cause}. Send it as plain text.")
            return None

    def _sender(self, heading: Heading) -> Sender | None:
        """None for a mail that is not to be read."""
        mail = parse(heading.headers)
        if not (sender := headers.sender(mail)):
            log.info("A mail was skipped: its From is not one plain address.")
            return None
        address, began = (
            sender.id,
            min(heading.arrived, headers.written_at(mail) or heading.arrived),
        )
        if address == self._address:
            log.info("A mail from the bot's own address was skipped.")
        elif headers.is_automatic(mail, address):
            log.info("A mail from %s was skipped: it is automatic, or from a list.", address)
        elif not headers.is_written_to(mail, self._address):
            log.info("A mail from %s was skipped: its To does not name the bot.", address)
        elif doubt := self.doubt(mail, address):
            keys = self._account.path("senderAuth")
            self._warn(address, doubt, f"If it is genuine, check {keys} and the sender's DMARC.")
        elif began < self._account.host.now() - OLDEST_DAYS * 86400:
            self._warn(address, f"it is over {OLDEST_DAYS} days old", "Write it anew.")
        elif heading.size > LARGEST_MAIL_MB * 2**20:
            self._warn(address, f"it is over {LARGEST_MAIL_MB} MB", "Send a link instead.")
        else:
            return sender
        return None

    def _warn(self, address: str, cause: str, remedy: str) -> None:
        self._account.warn("skipped", f"A mail from {address} was skipped: {cause}. {remedy}")
