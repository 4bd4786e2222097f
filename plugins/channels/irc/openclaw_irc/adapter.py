"""The adapter for one nick on one network."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

from openclaw import Chat, DeliveryError, OpenClawError, Part, Receipt
from openclaw.services import Adapter, Capabilities

from . import inbound, outbound
from .dial import dial
from .markup import IrcCodes
from .names import CHANNEL, NICK, is_identity
from .people import People
from .presence import Presence
from .registration import Registration
from .session import Session
from .settings import Settings, warn_of_bare_nicks

PREFIXES = re.compile(r"^(irc:)?((channel|group|user):)?", re.I)
PING_SECONDS = 60


class Irc(Adapter):
    capabilities = Capabilities(
        markup=IrcCodes.name, limit=350, unit="bytes", account_interval=2, stall_after=300
    )
    settings: Settings
    session: Session
    presence: Presence
    people: People

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[None]:
        account = self.account
        self.settings = settings = await Settings.read(account)
        warn_of_bare_nicks(account)
        listens = account.host.serving == "all"
        self.session = session = Session(await dial(account, settings), listens=listens)
        self.presence, self.people = Presence(account, settings, session), People(account, session)
        try:
            await Registration(account, settings, session).run()
            async with trio.open_nursery() as reading:
                reading.start_soon(session.read)
                await session.ask("WHOIS", session.nick)  # the mask counts towards a line's length
                if mode := session.supports.get("BOT"):
                    await session.ask("MODE", session.nick, f"+{mode}")
                yield
                reading.cancel_scope.cancel()
        finally:
            await session.quit()

    async def listen(self) -> None:
        session = self.session
        self.account.own_id = f"{session.nick}!{session.user_and_host}"
        for channel in self.settings.channels:
            await self.presence.join(channel)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._keep_alive)
            async for line in session.events:
                if line.command != "PRIVMSG":
                    await self.presence.notice(line)
                elif message := inbound.translate(self.account, self.settings, session, line):
                    if message.chat.kind == "direct":
                        await self.people.heard(message.sender)
                    await self.account.receive(message)

    async def _keep_alive(self) -> None:
        while True:
            await self.presence.claim_nick()
            await self.session.ask()
            self.account.alive()
            await trio.sleep(PING_SECONDS)

    async def probe(self) -> str:
        session, settings = self.session, self.settings
        await session.ask()
        self.presence.show_nick()
        facts = [
            f"{session.nick} on {settings.host}",
            "with TLS" if settings.tls else "without TLS",
        ]
        return ", ".join(facts + ([f"logged in as {session.account}"] if session.account else []))

    def address(self, target: str) -> Chat:
        name = PREFIXES.sub("", target.strip())
        if not (is_identity(name) or CHANNEL.fullmatch(name) or NICK.fullmatch(name)):
            raise OpenClawError(
                f'"{target}" names no IRC chat. '
                "Give #channel, account/NAME, nick!user@host or a nick."
            )
        # Anyone may be behind a bare nick, so nothing private must be sent to one.
        return self.account.chat(name, kind="direct" if is_identity(name) else "group")

    async def send(self, part: Part) -> Receipt:
        await outbound.say(self.session, await self._target(part.chat.id), part)
        return Receipt()

    async def _target(self, name: str) -> str:
        try:
            if CHANNEL.fullmatch(name):
                await self.presence.join(name)
                return name
            nick = await self.people.nick_of(name) if is_identity(name) else name
        except DeliveryError as error:  # the message itself has not left
            raise DeliveryError(str(error), kind="retry") from None
        if self.settings.is_service(nick) or not NICK.fullmatch(nick):
            raise DeliveryError(
                f"{nick} is no person, and would take the message for a command. "
                "Write to it from an IRC client.",
                kind="rejected",
            )
        return nick
