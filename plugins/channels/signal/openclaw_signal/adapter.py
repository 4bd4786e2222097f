"""The adapter for one Signal number."""

import base64
import re
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any

import trio

from openclaw import Attachment, Chat, ConfigError, Message, OpenClawError, Part, Receipt
from openclaw.kit.channels import skipping_unreadable
from openclaw.kit.chats import phone_number
from openclaw.kit.child import RpcError
from openclaw.services import Account, Adapter, Capabilities

from . import outbound
from .inbound import LONG_TEXT, REACTION, Inbound
from .program import UNLINKED, Program
from .styles import SignalStyles
from .transport import Json, NotLinked, Transport

UUID = re.compile(r"(?:uuid:)?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})", re.I)
GROUP = re.compile(r"group:([A-Za-z0-9+/]+=*)|([A-Za-z0-9+/]{43}=)")
USERNAME = re.compile(r"(?:username|u):(\S+)")


class Signal(Adapter):
    capabilities = Capabilities(
        markup=SignalStyles.name,
        limit=2000,
        unit="bytes",
        counts_markup=False,
        attachments=1,  # Signal shows several only if all are pictures
        caption_limit=2000,
        direct_interval=1,
        group_interval=1,
    )

    def __init__(self, account: Account) -> None:
        super().__init__(account)
        self._last_emoji: dict[str, str] = {}
        """By chat. To take a reaction back, Signal wants to be told which it was."""

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[None]:
        if not (number := phone_number(self.account.setting("account") or "")):
            raise ConfigError(
                f"Set {self.account.path('account')} to the bot's number, such as +15551234567."
            )
        self._number, self._inbound = number, Inbound(self.account, number)
        async with _transport(self.account, number) as self._transport:
            yield

    async def listen(self) -> None:
        await self._transport.listen(self._take)

    async def probe(self) -> str:
        try:
            devices = await self._transport.call("listDevices", {})  # it asks Signal itself
        except RpcError as error:
            raise NotLinked(self.account) if UNLINKED.search(error.reason) else error from None
        return f"{self._number}, with {len(devices)} device{'s' * (len(devices) != 1)}"

    async def login(self, show: Callable[[str], None]) -> None:
        with suppress(NotLinked):
            return show(f"It is linked already: {await self.probe()}.")
        if (linked := await self._transport.link(show)) != self._number:
            raise OpenClawError(
                f"{linked} was linked, and not {self._number}. "
                f"Set {self.account.path('account')} to it, or log in with the other phone."
            )
        return show(f"Linked to {linked}.")

    async def logout(self, show: Callable[[str], None]) -> None:
        raise OpenClawError(
            "signal-cli keeps this login. Unlink it on the phone, under Linked devices, "
            "and erase its keys with: signal-cli deleteLocalAccountData"
        )

    def address(self, target: str) -> Chat:
        name = re.sub("(?i)^signal:", "", target.strip())
        aliases = {k.lower(): v for k, v in (self.account.setting("aliases") or {}).items()}
        name = re.sub("(?i)^signal:", "", aliases.get(name.lower(), name))
        chat = self.account.chat
        if group := GROUP.fullmatch(name):
            return chat(id=group[1] or group[2], kind="group")
        if uuid := UUID.fullmatch(name):
            return chat(id=uuid[1].lower())
        if username := USERNAME.fullmatch(name):
            return chat(id=f"username:{username[1]}")
        if number := phone_number(name):
            return chat(id=number)
        raise OpenClawError(
            f'"{target}" names no Signal chat. Give +15551234567, uuid:ID, group:ID, '
            f"username:NAME or a name from {self.account.path('aliases')}."
        )

    async def send(self, part: Part) -> Receipt:
        content = await trio.to_thread.run_sync(outbound.content, part, self._number)
        return Receipt(message_id=str((await self._tell("send", part.chat, content))["timestamp"]))

    async def edit(self, message_id: str, part: Part) -> None:
        content = await trio.to_thread.run_sync(outbound.content, part, self._number)
        await self._tell("send", part.chat, content | {"editTimestamp": self._own(message_id)})

    async def delete(self, chat: Chat, message_id: str) -> None:
        await self._tell("remoteDelete", chat, {"targetTimestamp": self._own(message_id)})

    async def react(self, chat: Chat, message_id: str, emoji: str) -> None:
        if message_id.startswith(REACTION):
            return
        timestamp, author = self._parts_of(message_id)
        self._last_emoji[chat.id] = named = emoji or self._last_emoji.get(chat.id, "👍")
        target = {"targetTimestamp": timestamp, "targetAuthor": author}
        await self._tell("sendReaction", chat, target | {"emoji": named, "remove": not emoji})

    async def typing(self, chat: Chat) -> None:
        await self._tell("sendTyping", chat, {})

    async def mark_read(self, message: Message) -> None:
        if message.chat.kind == "direct" and not message.reaction:
            read = {"targetTimestamp": [self._parts_of(message.id)[0]], "type": "read"}
            await self._transport.call("sendReceipt", {"recipient": message.sender.id} | read)

    async def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        yield await self._file(attachment)

    async def _take(self, event: Json) -> None:
        message = None
        with skipping_unreadable(self.account):
            message = self._inbound.message(event.get("envelope") or {})
        if message and event.get("account", self._number) != self._number:
            raise NotLinked(self.account)  # a daemon for one account ignores which we ask for
        if message:
            with trio.CancelScope(shield=True):  # it will not come again
                await self.account.receive(await self._with_whole_text(message))

    async def _with_whole_text(self, message: Message) -> Message:
        """An older signal-cli gives the start of a long text, and the whole as a file."""
        for file in message.attachments:
            if file.media_type == LONG_TEXT:
                with suppress(OpenClawError), trio.move_on_after(5):
                    text = (await self._file(file)).decode(errors="replace")
                    others = tuple(one for one in message.attachments if one is not file)
                    return message.model_copy(update={"text": text, "attachments": others})
        return message

    async def _file(self, attachment: Attachment) -> bytes:
        found = await self._transport.call("getAttachment", {"id": attachment.ref})
        return base64.b64decode(found["data"])

    async def _tell(self, method: str, chat: Chat, params: Json) -> Any:
        try:
            response = await self._transport.call(method, outbound.recipient(chat) | params)
        except RpcError as error:
            raise outbound.failure_of(error) from None
        if failure := outbound.failure_in(response):
            raise failure
        return response

    def _parts_of(self, message_id: str) -> tuple[int, str]:
        if not (found := outbound.MESSAGE_ID.fullmatch(message_id)):
            raise OpenClawError(f'"{message_id}" names no Signal message. Give its whole id.')
        return int(found[1]), found[2] or self._number

    def _own(self, message_id: str) -> int:
        timestamp, author = self._parts_of(message_id)
        if author != self._number:
            raise OpenClawError("On Signal only the bot's own messages can be changed or deleted.")
        return timestamp


def _transport(account: Account, number: str) -> AbstractAsyncContextManager[Transport]:
    kind, starts = account.setting("transport.kind"), account.setting("autoStart")
    if kind == "container":
        raise ConfigError(
            "The REST API of signal-cli-rest-api is not supported. Run `signal-cli daemon --http`, "
            f'and set {account.path("transport.kind")} to "external-native".'
        )
    starts = not account.setting("transport.url") if starts is None else starts
    if kind == "managed-native" or (starts and not kind):
        return Program.open(account, number)
    from .daemon import Daemon  # brings httpx

    return Daemon.open(account, number)
