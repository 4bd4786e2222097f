"""A chat platform in memory, for testing what lies between an adapter and the turn."""

import inspect
import itertools
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

import trio

from openclaw import (
    Admission,
    Attachment,
    Chat,
    DeliveryError,
    Message,
    Part,
    Receipt,
    Sender,
    hookimpl,
)
from openclaw.services import Account, Adapter, Capabilities, Channel
from openclaw.testing.installation import until

__all__ = ["MemoryChannel"]


class Call(NamedTuple):
    method: str
    account: str
    arguments: tuple[Any, ...]


class MemoryChannel:
    """A plugin: configure `channels.<name>`, and give it to `claw.run({name: it}, serve="all")`.

    It outlives the host, as a platform does. A chat whose id begins with `-` is a group.
    """

    def __init__(self, name: str = "memory", **capabilities: Any) -> None:
        self.name, self.bot_id = name, "bot"
        usual = {"markup": "markdown", "edits": True, "attachments": 10, "caption_limit": 1000}
        self.capabilities = Capabilities.model_validate(usual | capabilities)
        self.calls: list[Call] = []
        """Every call of an adapter's method, failed or not."""
        self.sent: dict[str, Part] = {}
        """The bot's messages by id, as they now stand."""
        self.listening: dict[str, Account] = {}
        self.files: dict[str, bytes] = {}
        self._script: dict[tuple[str, str], list[Any]] = defaultdict(list)
        self._ids = itertools.count(1)

    @hookimpl
    async def lifespan(self) -> AsyncIterator[Channel]:
        yield Channel(
            name=self.name,
            adapter=lambda account: MemoryAdapter(account, self),
            credentials=("token",),
        )

    # What people do

    def message(
        self,
        sender: str | Sender,
        text: str = "",
        *,
        chat: str | Chat | None = None,
        account: str = "default",
        thread: str | None = None,
        **fields: Any,
    ) -> Message:
        """In the sender's direct chat, unless `chat` says otherwise. `fields` are `Message`'s."""
        sender = Sender(id=sender) if isinstance(sender, str) else sender
        if not isinstance(chat, Chat):
            chat = self.chat(chat or sender.id, account).model_copy(update={"thread": thread})
        usual = {"id": self.new_id(), "chat": chat, "sender": sender, "text": text}
        return Message.model_validate(usual | fields)

    async def say(self, sender: str | Sender, text: str = "", **fields: Any) -> Admission:
        """Hand over what `message` makes, as soon as its account listens."""
        message = self.message(sender, text, **fields)
        account: Account = await until(lambda: self.listening.get(message.chat.account))
        return await account.receive(message)

    def file(self, data: bytes, **fields: Any) -> Attachment:
        """One that the bot has to download."""
        self.files[ref := self.new_id()] = data
        return Attachment(ref=ref, **fields)

    def chat(self, id: str, account: str = "default") -> Chat:
        group = id.startswith("-")
        return Chat(channel=self.name, account=account, id=id, kind="group" if group else "direct")

    def new_id(self) -> str:
        return str(next(self._ids))

    # What people see

    def shown(self, chat: str) -> list[str]:
        """The texts of the bot's messages, as they now stand."""
        return [part.text for part in self.sent.values() if part.chat.id == chat]

    def asked(self, method: str) -> list[tuple[Any, ...]]:
        """The arguments of each call of that method."""
        return [call.arguments for call in self.calls if call.method == method]

    # Trouble

    def script(self, method: str, *steps: Any, account: str = "default") -> None:
        """Each step comes first in one call of an `Adapter` method, in the order given.

        A step is an exception to raise, None, or a function to call and await, such as
        `trio.sleep_forever`.
        """
        self._script[account, method] += steps

    async def _called(self, method: str, account: str, *arguments: Any) -> None:
        self.calls.append(Call(method, account, arguments))
        steps = self._script[account, method]
        step = steps.pop(0) if steps else None
        if isinstance(step, BaseException):
            raise step
        if step and inspect.isawaitable(result := step()):
            await result


class MemoryAdapter(Adapter):
    def __init__(self, account: Account, platform: MemoryChannel) -> None:
        super().__init__(account)
        self._platform, self.capabilities = platform, platform.capabilities

    async def _called(self, method: str, *arguments: Any) -> None:
        await self._platform._called(method, self.account.id, *arguments)

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[None]:
        await self._called("connect", self.account.settings)
        self.account.own_id = self._platform.bot_id
        yield

    async def listen(self) -> None:
        await self._called("listen")
        account, listening = self.account, self._platform.listening
        listening[account.id] = account
        try:
            while True:
                account.alive()
                await trio.sleep((self.capabilities.stall_after or 3600) / 10)
        finally:
            if listening.get(account.id) is account:
                del listening[account.id]

    def address(self, target: str) -> Chat:
        return self._platform.chat(target, self.account.id)

    async def send(self, part: Part) -> Receipt:
        await self._called("send", part)
        self._platform.sent[message_id := self._platform.new_id()] = part
        return Receipt(message_id=message_id)

    async def edit(self, message_id: str, part: Part) -> None:
        await self._called("edit", message_id, part)
        self._platform.sent[self._existing(message_id)] = part

    async def delete(self, chat: Chat, message_id: str) -> None:
        await self._called("delete", chat, message_id)
        del self._platform.sent[self._existing(message_id)]

    async def react(self, chat: Chat, message_id: str, emoji: str) -> None:
        await self._called("react", chat, message_id, emoji)

    async def typing(self, chat: Chat) -> None:
        await self._called("typing", chat)

    async def mark_read(self, message: Message) -> None:
        await self._called("mark_read", message)

    async def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        await self._called("download", attachment)
        yield self._platform.files[attachment.ref or ""]

    def _existing(self, message_id: str) -> str:
        if message_id not in self._platform.sent:
            raise DeliveryError(f"There is no message {message_id}.", kind="rejected")
        return message_id
