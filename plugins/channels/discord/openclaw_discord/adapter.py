"""The adapter for one bot."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import quote

import trio

from openclaw import Attachment, Chat, ConfigError, Message, OpenClawError, Part, Receipt, Sender
from openclaw.kit import http
from openclaw.kit.chats import is_listed
from openclaw.services import Adapter, Capabilities

from . import commands
from .api import UNKNOWN_MESSAGE, Api, Json, Refusal
from .directory import Directory
from .gateway import Connection, missing_intent
from .inbound import Inbound
from .interactions import INTERACTION, Interactions
from .outbound import Outbound
from .position import Position

TARGET = re.compile(r"(?:discord:)?(?P<kind>user:|channel:|<@!?|<#)?(?P<id>[0-9]+)>?", re.I)
MAY_READ_CONTENT = 1 << 18 | 1 << 19
# React, view, send, embed, attach, read history, and open and write in threads.
PERMISSIONS = sum(1 << bit for bit in (6, 10, 11, 14, 15, 16, 35, 38))
INVITATION = (
    "https://discord.com/oauth2/authorize?client_id={}"
    f"&scope=bot+applications.commands&permissions={PERMISSIONS}"
)


class Discord(Adapter):
    capabilities = Capabilities(
        markup="discord",
        limit=2000,
        unit="utf16",
        attachments=10,
        caption_limit=2000,
        edits=True,
        threads=True,
        buttons=True,
        idempotent=True,
        direct_interval=1,
        group_interval=1,
        account_interval=1 / 40,
        stall_after=150,
    )

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[None]:
        async with Api.open(self.account) as self.api:
            self.directory = Directory(self.api)
            self.interactions = Interactions(self.api)
            self.outbound = Outbound(self.api, self.directory, self.interactions)
            yield

    async def listen(self) -> None:
        me, application = await self._identity()
        self.account.own_id = me["id"]
        inbound = Inbound(self.api, self.directory, self.interactions)
        position = await Position.load(self.api)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(commands.publish, self.api, application)
            while True:
                await Connection(inbound, position).run()

    async def probe(self) -> str:
        me, application = await self._identity()
        return f"@{me['username']} (id {me['id']}). Invite it with {INVITATION.format(application)}"

    async def _identity(self) -> tuple[Json, str]:
        """The bot's user, and its application's id."""
        self._check_guilds()
        me = await self.api.get("/users/@me")
        application = await self.api.get("/oauth2/applications/@me")
        may_read = application.get("flags", 0) & MAY_READ_CONTENT
        if self.account.setting("intents.messageContent") and not may_read:
            raise missing_intent(self.account)
        return me, application["id"]

    def _check_guilds(self) -> None:
        """Anyone can give a server any name, so only ids count."""
        guilds = self.account.setting("guilds") or {}
        if not (names := [key for key in guilds if not re.match(r"(\*|\d+)$|_|//", key)]):
            return
        remark = f'"{names[0]}" in {self.account.path("guilds")} is no server id. Put the id there.'
        if "*" in guilds:  # which would stand in for that server's own rules
            raise ConfigError(remark)
        self.account.warn("guilds", remark)

    def address(self, target: str) -> Chat:
        if not (found := TARGET.fullmatch(target.strip())):
            raise OpenClawError(
                f'"{target}" names no Discord chat. Write user:ID for a person, '
                "or channel:ID for a channel, thread or forum."
            )
        person = self.account.chat(found["id"])
        if kind := (found["kind"] or "").lower():
            is_person = kind.startswith(("user", "<@"))
        else:
            config = self.account.host.config
            people = self.account.setting("allowFrom") or []
            people = [*people, *config.get("commands.ownerAllowFrom", ())]
            as_sender = Message(id="", chat=person, sender=Sender(id=person.id))
            is_person = is_listed(config, people, as_sender, by_id=True)
        return person if is_person else person.model_copy(update={"kind": "channel"})

    async def send(self, part: Part) -> Receipt:
        return await self.outbound.send(part)

    async def edit(self, message_id: str, part: Part) -> None:
        path = await self._path(part.chat, message_id)
        await self.api.call("PATCH", path, await self.outbound.content(part))

    async def delete(self, chat: Chat, message_id: str) -> None:
        try:
            await self.api.call("DELETE", await self._path(chat, message_id))
        except Refusal as refusal:
            if refusal.code != UNKNOWN_MESSAGE:
                raise

    async def react(self, chat: Chat, message_id: str, emoji: str) -> None:
        if message_id.startswith(INTERACTION):
            return
        path = await self._path(chat, message_id)
        if emoji:
            name = re.sub(r"^<a?:(.*)>$", r"\1", emoji)
            await self.api.call("PUT", f"{path}/reactions/{quote(name, ':')}/@me")
            return
        for reaction in (await self.api.get(path)).get("reactions", ()):
            if reaction["me"]:
                name = ":".join(filter(None, (reaction["emoji"]["name"], reaction["emoji"]["id"])))
                await self.api.call("DELETE", f"{path}/reactions/{quote(name, ':')}/@me")

    async def typing(self, chat: Chat) -> None:
        await self.api.call("POST", f"/channels/{await self.directory.channel_of(chat)}/typing")

    def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        return http.download("Discord", self.api.client, attachment.ref or "")

    async def _path(self, chat: Chat, message_id: str) -> str:
        if not message_id.isdecimal():
            raise OpenClawError(f'"{message_id}" names no Discord message. Give its id.')
        return f"/channels/{await self.directory.channel_of(chat)}/messages/{message_id}"
