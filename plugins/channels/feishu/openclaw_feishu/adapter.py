"""The adapter for one app."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from openclaw import Attachment, Chat, ConfigError, DeliveryError, OpenClawError, Part, Receipt
from openclaw.services import Account, Adapter, Capabilities

from . import connection, reactions
from .api import ADD_THE_BOT, Api, Json, Refusal
from .inbound import NOT_A_MESSAGE, Inbound
from .markup import CardMarkdown
from .outbound import Outbound

TARGET = re.compile(
    r"(?:(?:feishu|lark):)?(?:(?:chat|group|channel|user|dm|open_id):)?"
    r"(?P<id>o[cu]_\w+)(?::(?:topic|thread):(?P<thread>om_\w+))?",
    re.I | re.ASCII,
)
SCOPES = {
    "answer": ("im:message:send_as_bot", "im:message"),
    "hear direct messages": ("im:message.p2p_msg:readonly", "im:message.p2p_msg"),
    "hear groups": (
        "im:message.group_at_msg:readonly",
        "im:message.group_at_msg",
        "im:message.group_msg",
    ),
    "read quotes and files": ("im:message:readonly", "im:message"),
    "send files": ("im:resource", "im:resource:upload"),
}
"""Any one of each will do."""


class Feishu(Adapter):
    api: Api
    outbound: Outbound

    def __init__(self, account: Account) -> None:
        super().__init__(account)
        is_raw = account.setting("renderMode") == "raw"
        pushed = account.setting("connectionMode") == "webhook"
        self.capabilities = Capabilities(
            pushed=pushed,
            markup="plain" if is_raw else CardMarkdown.name,
            limit=4000,  # even at four bytes each, well within a card's 30 KB
            attachments=1,
            voice_notes=True,
            edits=not is_raw,
            threads=True,
            buttons=True,
            idempotent=True,
            direct_interval=1 / 2,
            group_interval=1 / 2,
            account_interval=1 / 16,
            stall_after=None if pushed else 3 * connection.LONGEST_PING_INTERVAL,
        )

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[None]:
        async with Api.open(self.account) as self.api:
            self.outbound = Outbound(self.api)
            yield

    async def listen(self) -> None:
        self.account.own_id = (await self._bot())["open_id"]
        if self.capabilities.pushed:
            from . import webhook  # brings the cipher

            await webhook.serve(self.account, Inbound(self.api))
        else:
            await connection.listen(self.api, Inbound(self.api))

    async def probe(self) -> str:
        bot = await self._bot()
        identity = f"{bot.get('app_name') or self.api.app_id} ({bot['open_id']})"
        if not (wanted := await self._missing_scopes()):
            return identity
        return f"{identity}. In the developer console, grant {wanted}; then publish a new version."

    def address(self, target: str) -> Chat:
        if not (found := TARGET.fullmatch(target.strip())):
            raise OpenClawError(
                f'"{target}" names no Feishu chat. Give a person\'s open_id (ou_…), '
                "a group's chat id (oc_…), or oc_…:topic:om_… for a thread."
            )
        return self.account.chat(
            found["id"],
            kind="direct" if found["id"].startswith("ou_") else "group",
            thread=found["thread"],
        )

    async def send(self, part: Part) -> Receipt:
        return await self.outbound.send(part)

    async def edit(self, message_id: str, part: Part) -> None:
        await self.outbound.edit(message_id, part)

    async def delete(self, chat: Chat, message_id: str) -> None:
        await self.outbound.delete(message_id)

    async def react(self, chat: Chat, message_id: str, emoji: str) -> None:
        if not message_id.startswith(NOT_A_MESSAGE):
            await reactions.react(self.api, message_id, emoji)

    def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        return self.api.download(f"im/v1/messages/{attachment.ref}")

    async def _bot(self) -> Json:
        try:
            bot: Json = (await self.api.call("GET", "bot/v3/info")).get("bot") or {}
        except Refusal as refusal:
            raise refusal if refusal.kind == "retry" else ConfigError(str(refusal)) from None
        if not bot.get("open_id"):
            raise ConfigError(f"The app {self.api.app_id} has no bot. {ADD_THE_BOT}")
        return bot

    async def _missing_scopes(self) -> str:
        """No error, since a new app must connect before it can be published with its scopes."""
        try:
            scopes = (await self.api.call("GET", "application/v6/scopes")).get("scopes") or ()
        except DeliveryError:
            return ""
        granted = {scope["scope_name"] for scope in scopes if scope["grant_status"] == 1}
        return ", ".join(
            f"{names[0]} to {purpose}"
            for purpose, names in SCOPES.items()
            if granted.isdisjoint(names)
        )
