"""Where the owner can be reached."""

import re
from collections.abc import Iterator
from contextlib import suppress

from openclaw import Chat, Host, Message, OpenClawError, Sender
from openclaw.kit.chats import is_listed, single_senders
from openclaw.services import Channels, Owner

from .owners import is_owner, written_ids
from .pairing import Pairing, Record

LAST_CHAT = ("access.contact.1", "last")
PREFIXES = re.compile(r"^(\w+:)+")


class Contact(Owner):
    def __init__(self, host: Host, pairing: Pairing) -> None:
        self._host, self._pairing = host, pairing

    async def direct_chat(self) -> Chat | None:
        return next(iter(await self.direct_chats()), None)

    async def direct_chats(self) -> list[Chat]:
        last = await self._host.store.get(*LAST_CHAT)
        candidates = [Message(id="", **last)] if last else []
        candidates += self._named(await self._pairing.paired())
        return [one.chat for one in candidates if await self._is_owner_now(one)]

    async def remember(self, message: Message) -> None:
        """Keep the direct chat that the owner last wrote from, until a guest writes from it."""
        chat, options, store = message.chat, message.options, self._host.store
        if chat.kind != "direct" or message.automatic or not options.deliver or options.deliver_to:
            return
        last = await store.get(*LAST_CHAT)
        if message.sender.role == "owner":
            sender = {"id": message.sender.id, "aliases": [*message.sender.aliases]}
            now = {"chat": chat.model_dump(), "sender": sender, "vouched": message.vouched}
            if now != last:
                await store.put(*LAST_CHAT, now)
        elif last and Chat(**last["chat"]).key == chat.key:
            await store.put(*LAST_CHAT, None)

    async def _is_owner_now(self, message: Message) -> bool:
        if message.vouched:
            return True
        served = any(found.capabilities(message.chat) for found in self._host.services(Channels))
        return served and await is_owner(self._host, self._pairing, message)

    def _named(self, paired: list[Record]) -> Iterator[Message]:
        """As if from each sender who might be the owner, on each account where they might be."""
        config = self._host.config
        for channels in self._host.services(Channels)[:1]:
            statuses = sorted(channels.status(), key=lambda one: one.account != "default")
            accounts = [(one.channel, one.account) for one in statuses]
            owners = single_senders(config.get("commands.ownerAllowFrom", []))
            named = [(*at, entry) for entry in owners for at in accounts]
            named += [(*at, e) for at in accounts for e in written_ids(config.for_account(*at))]
            named += [(record["channel"], record["account"], record["id"]) for record in paired]
            for channel, account, entry in named:
                sender = Sender(id=PREFIXES.sub("", entry))
                with suppress(OpenClawError):  # no address on this platform
                    chat = channels.address(
                        channel, entry.removeprefix(f"{channel}:"), account=account
                    )
                    if chat.kind != "direct":  # on Discord a bare id may be a channel's
                        chat = channels.address(channel, f"user:{sender.id}", account=account)
                    message = Message(id="", chat=chat, sender=sender)
                    if chat.kind == "direct" and is_listed(config, [entry], message, by_id=True):
                        yield message
