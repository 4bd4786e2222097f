"""Meta takes a message at once, and may say only later that it failed.

So each is kept until it is delivered. One that fails goes back into the outbox with its error,
which its next attempt raises. From there it is a refusal like any other.
"""

import hashlib

from openclaw import Message, Part
from openclaw.services import Account

from . import errors
from .errors import Json

KEPT_DAYS = 30
"""Meta gives up on a phone that stays off for this long."""


class Ledger:
    def __init__(self, account: Account) -> None:
        self._account, self._host = account, account.host

    async def note(self, part: Part) -> str:
        """Gives the mark that its statuses will carry. They can come before the send's answer."""
        mark, kept = _mark(f"{part.id} {part.attempts}"), part.model_dump(mode="json")
        await self._account.remember(f"undelivered.1:{mark}", kept, days=KEPT_DAYS)
        return mark

    async def forget(self, mark: str) -> None:
        await self._account.remember(f"undelivered.1:{mark}", None)

    async def take_status(self, status: Json) -> None:
        match status:
            case {"status": "delivered" | "read", "biz_opaque_callback_data": str(mark)}:
                await self.forget(mark)
            case {
                "status": "failed",
                "biz_opaque_callback_data": str(mark),
                "errors": [{"code": int()} as error, *_],
            }:
                await self._put_back(mark, error)

    async def raise_late_failure(self, part: Part) -> None:
        if error := await self._account.recall(key := f"failure.1:{part.id}"):
            await self._account.remember(key, None)
            raise errors.refusal(error)

    async def release(self, message: Message) -> None:
        """Any message opens its sender's window. What waited goes ahead of the answer."""
        here, store = message.chat, self._host.store
        for part, error in await store.parts("dead"):
            is_here = (part.chat.channel, part.chat.account) == (here.channel, here.account)
            is_theirs = part.chat.id in (message.sender.id, *message.sender.aliases)
            if is_here and is_theirs and error == errors.HELD:
                await store.revive(part.id)

    async def _put_back(self, mark: str, error: Json) -> None:
        if not (kept := await self._account.recall(f"undelivered.1:{mark}")):
            return  # another program sent it, or this status is a copy
        # Its id comes from the mark, so that a crash here cannot queue it twice.
        part = Part.model_validate(kept | {"id": _mark(mark), "possible_repeat": False})
        await self._account.remember(f"failure.1:{part.id}", error, days=KEPT_DAYS)
        await self._host.store.enqueue([part])
        await self.forget(mark)
        self._host.wake()


def _mark(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
