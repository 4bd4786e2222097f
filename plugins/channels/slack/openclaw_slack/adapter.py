"""The adapter for one app in one workspace."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from openclaw import Attachment, Chat, ConfigError, OpenClawError, Part, Receipt
from openclaw.services import Account, Adapter, Capabilities

from . import files, socket_mode, webhook
from .api import ADD_SCOPES, TOKENS, Api, Json, Refusal
from .directory import Directory
from .emoji import slack_name
from .inbound import NOT_A_MESSAGE, Inbound
from .outbound import Outbound
from .position import Position

TARGET = re.compile(
    r"(?:slack:)?(?:team:\w+:)?(?:user:|channel:|<?[@#])?"
    r"(?P<id>[CDGUW][A-Z0-9]{8,})(?:(?:\|[^>]*)?>)?"
)
SCOPES = {
    "channels:history", "channels:read", "chat:write", "files:read", "files:write",
    "groups:history", "groups:read", "im:history", "im:read", "im:write", "reactions:read",
    "reactions:write", "users:read",
}  # fmt: skip
NOTHING_TO_DO = ("already_reacted", "no_reaction")


class Slack(Adapter):
    capabilities = Capabilities(
        markup="mrkdwn",
        limit=4000,  # an edit takes no more
        unit="bytes",
        attachments=1,
        edits=True,
        threads=True,
        buttons=True,
        direct_interval=1.2,
        group_interval=1.2,
    )

    def __init__(self, account: Account) -> None:
        super().__init__(account)
        pushed = account.setting("mode") == "http"
        self.capabilities = self.capabilities.model_copy(update={"pushed": pushed})

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[None]:
        async with Api.open(self.account) as self.api:
            self.directory = Directory(self.api)
            self.outbound = Outbound(self.api, self.directory)
            yield

    async def listen(self) -> None:
        me = await self._identity()
        self.account.own_id, self.directory.team = me["user_id"], me["team_id"]
        inbound = Inbound(self.api, self.directory, me, await Position.load(self.api))
        await (webhook.serve if self.capabilities.pushed else socket_mode.serve)(inbound)

    async def probe(self) -> str:
        me = await self._identity()
        if not self.capabilities.pushed:
            await socket_mode.new_address(self.api)
        return f"@{me['user']} (id {me['user_id']}) in {me['team']}"

    async def _identity(self) -> Json:
        if self.capabilities.pushed:
            await webhook.require_secret(self.account)
        me = await self.api.call("auth.test")
        if "bot_id" not in me:
            raise ConfigError(f"{self.account.path('botToken')} is no bot's. {TOKENS['botToken']}")
        missing = sorted(SCOPES - (self.api.scopes or SCOPES))
        remedy = ADD_SCOPES.format(", ".join(missing))
        if "chat:write" in missing:
            raise ConfigError(f"The Slack app may not write. {remedy}")
        self.account.warn("scopes", f"The app lacks permissions. {remedy}" if missing else None)
        return me

    def address(self, target: str) -> Chat:
        if not (found := TARGET.fullmatch(target.strip())):
            raise OpenClawError(
                f'"{target}" names no Slack chat. Give an id, not a name: user:U0123ABCD or '
                "channel:C0123ABCD. It is at the end of the link to a channel or a profile."
            )
        name = found["id"]
        is_direct = name.startswith(("U", "W", "D"))
        return self.account.chat(name, kind="direct" if is_direct else "channel")

    async def send(self, part: Part) -> Receipt:
        return await self.outbound.send(part)

    async def edit(self, message_id: str, part: Part) -> None:
        content = await self.outbound.content(part, [])
        await self._change("chat.update", part.chat, ts=message_id, **content)

    async def delete(self, chat: Chat, message_id: str) -> None:
        try:
            await self._change("chat.delete", chat, ts=message_id)
        except Refusal as refusal:
            if refusal.code != "message_not_found":
                raise

    async def react(self, chat: Chat, message_id: str, emoji: str) -> None:
        if message_id.startswith(NOT_A_MESSAGE):
            return
        if emoji:
            await self._change("reactions.add", chat, timestamp=message_id, name=slack_name(emoji))
            return
        own_id = self.account.own_id or (await self.api.call("auth.test"))["user_id"]
        found = await self._change("reactions.get", chat, timestamp=message_id, full=True)
        for one in found["message"].get("reactions", ()):
            if own_id in one["users"]:
                await self._change("reactions.remove", chat, timestamp=message_id, name=one["name"])

    def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        return files.download(self.api, attachment.ref or "")

    async def _change(self, method: str, chat: Chat, **arguments: Any) -> Json:
        channel = await self.directory.channel_of(chat)
        try:
            return await self.api.call(method, channel=channel, **arguments)
        except Refusal as refusal:
            if refusal.code not in NOTHING_TO_DO:
                raise
            return {}
