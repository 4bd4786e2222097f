"""Decides who may talk to the agent, and in which role."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from openclaw import Allow, Context, Deny, Host, Message, Route, ToolFilter, Turn, hookimpl
from openclaw.kit.chats import chat_settings
from openclaw.services import Command, Importer, Service

from . import direct, groups, methods, overheard, owners, reactions, sending
from .bots import BotRuns
from .contact import Contact
from .pairing import Pairing

log = logging.getLogger("openclaw.access")


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host, self._pairing, self._bots = host, Pairing(host), BotRuns()
        self._contact, self._overheard = Contact(host, self._pairing), overheard.Overheard(host)

    @hookimpl
    async def lifespan(self) -> AsyncIterator[list[Service]]:
        if self._host.serving == "all":
            self._host.spawn(self._warn)
        activation = Command(
            name="activation",
            description="In a group: answer on a mention, or always",
            run=partial(groups.activation, self._host),
        )
        importer = Importer(kind="sender", adopt=self._pairing.adopt)
        yield [self._contact, activation, importer, *methods.offered(self._host)]

    async def _warn(self) -> None:
        for warning in dict.fromkeys(owners.warnings(self._host.config)):
            log.warning("%s", warning)

    @hookimpl(trylast=True)  # what another guard denies gets no pairing code and is not kept
    async def authorize(self, message: Message) -> Allow | Deny:
        host, chat = self._host, message.chat
        if message.vouched:
            return Allow(role=message.sender.role, reason=f"{chat.channel} vouches for them")
        config = host.config
        account = config.for_account(chat.channel, chat.account)
        was_guest = message.automatic and message.sender.role != "owner"
        owner = not was_guest and await owners.is_owner(host, self._pairing, message)
        if chat.kind == "direct":
            refusal = await direct.refusal(host, self._pairing, account, message, owner=owner)
        else:
            refusal = groups.refusal(config, account, message)
        if refusal := refusal or await self._why_no_turn(account, message):
            return refusal
        return Allow(role="owner", reason="the owner") if owner else Allow(reason="a guest")

    async def _why_no_turn(self, account: dict[str, Any], message: Message) -> Deny | None:
        """For a sender who is let in."""
        if message.automatic:
            return None
        host, chat = self._host, message.chat
        rules = account | chat_settings(host.config, chat)
        if message.reaction:
            refusal = await reactions.refusal(host, rules, message)
            return refusal or await self._overheard.keep(rules, message, "it is a reaction")
        if not message.sender.is_bot:
            self._bots.heard_a_person(message)
        if chat.kind != "direct" and not await groups.is_addressed(host, message):
            reason = "the bot was not mentioned (requireMention)"
            return await self._overheard.keep(rules, message, reason)
        return self._bots.refusal(rules, message, host.now()) if message.sender.is_bot else None

    @hookimpl(trylast=True)
    async def route(
        self, message: Message, call_next: Callable[[], Awaitable[Sequence[Route] | None]]
    ) -> list[Route]:
        await self._contact.remember(message)
        config = self._host.config
        return [sending.applied(config, r.message or message, r) for r in await call_next() or ()]

    @hookimpl
    async def build_context(self, turn: Turn) -> Context:
        message = turn.message
        wants_talk = not (
            turn.resumed or message.vouched or message.automatic or turn.route.command
        )
        note = await overheard.note(self._host, turn) if wants_talk else None
        guarded = turn.message.is_private or "permissions" in dict(
            self._host.implementations("before_tool")
        )
        no_tools = ToolFilter(
            reason="guests and groups get no tools without `permissions`", allow=()
        )
        return Context(notes=(note,) if note else (), filters=() if guarded else (no_tools,))
