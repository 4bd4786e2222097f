"""The adapter for one mailbox."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from email.headerregistry import Address

import trio

from openclaw import Attachment, Chat, ConfigError, OpenClawError, Part, Receipt
from openclaw.services import Account, Adapter, Capabilities

from . import headers, outbound, smtp, threads
from .body import parse
from .dialect import EmailHtml
from .imap import Mailbox
from .inbound import Letter
from .servers import configured_servers, required
from .watching import Watcher

TARGET = re.compile(rf"(?:(?:email|mailto):)?({headers.ADDRESS})", re.I | re.ASCII)
LONGEST_TEXT = 100_000
SLOWEST_FETCH = 600


class Email(Adapter):
    def __init__(self, account: Account) -> None:
        super().__init__(account)
        self.capabilities = Capabilities(
            markup=EmailHtml.name,
            limit=LONGEST_TEXT,
            counts_markup=False,
            attachments=20,
            caption_limit=LONGEST_TEXT,
            threads=True,
            personal=True,  # or all who write to the mailbox would get a pairing code
            account_interval=1,
            stall_after=account.setting("pollSeconds") + SLOWEST_FETCH,
        )

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[None]:
        account = self.account
        self._address = required(account, "address").lower()
        if not re.fullmatch(headers.ADDRESS, self._address):
            raise ConfigError(
                f"{account.path('address')} must be like bot@example.org. Correct it."
            )
        self._imap, self._smtp = await configured_servers(account)
        self._watcher = Watcher(account, self._imap, self._address)
        yield

    async def listen(self) -> None:
        # With no `own_id`, mail from the mailbox's own address makes nobody the owner.
        await self._watcher.watch()

    async def probe(self) -> str:
        async with Mailbox.open(self._imap) as mailbox:
            newest = await mailbox.heading(uid) if (uid := await mailbox.newest()) else None
        await trio.to_thread.run_sync(smtp.check, self._smtp, abandon_on_cancel=True)
        sender = headers.sender(mail := parse(newest.headers)) if newest else None
        if sender and (doubt := self._watcher.doubt(mail, sender.id)):
            return (
                f"{self._address}. The newest mail there does not prove its sender: {doubt}. "
                f"If it is genuine, check {self.account.path('senderAuth')}."
            )
        return self._address

    def address(self, target: str) -> Chat:
        if not (found := TARGET.fullmatch(target.strip())):
            raise OpenClawError(f'"{target}" is no mail address. Give one, as name@example.org.')
        return self.account.chat(found[1].lower())

    async def send(self, part: Part) -> Receipt:
        if part.reply_to and not headers.MESSAGE_ID.fullmatch(part.reply_to):
            part = part.model_copy(update={"reply_to": None})  # a model may name any id
        thread = await threads.recall(self.account, part.chat)
        name = " ".join((self.account.setting("fromName") or "").split())
        sender, now = Address(name, *self._address.split("@")), self.account.host.now()
        mail = await trio.to_thread.run_sync(outbound.compose, part, thread, sender, now)
        await trio.to_thread.run_sync(
            smtp.submit, self._smtp, self._address, part.chat.id, mail, abandon_on_cancel=True
        )
        return Receipt(message_id=outbound.message_id(part, self._address))

    async def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        validity, uid, index = map(int, (attachment.ref or "").split(":"))
        async with Mailbox.open(self._imap) as mailbox:
            raw = await mailbox.whole(uid) if mailbox.validity == validity else None
        if not raw:
            cause = "its mail has left the mailbox. Send it again"
            raise OpenClawError(cause, public=cause)
        yield await trio.to_thread.run_sync(lambda: Letter(parse(raw)).files[index].data)
