"""Decides who may talk to the agent, and in which role."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial

from openclaw import Allow, Context, Deny, Host, Message, Route, ToolFilter, Turn, hookimpl
from openclaw.kit.chats import is_private
from openclaw.services import Command

from . import direct, groups, overheard, owners, sending
from .bots import BotRuns
from .pairing import Pairing

log = logging.getLogger("openclaw.access")


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host, self._pairing, self._bots = host, Pairing(host), BotRuns()

    @hookimpl
    async def lifespan(self) -> AsyncIterator[Command]:
        if self._host.serving == "all":
            self._host.spawn(self._warn)
        yield Command(
            name="activation",
            description="In a group: answer on a mention, or always",
            run=partial(groups.activation, self._host),
        )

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
        owner = await owners.is_owner(config, self._pairing, message)
        if chat.kind == "direct":
            refusal = await direct.refusal(config, self._pairing, account, message, owner=owner)
        else:
            refusal = groups.refusal(config, account, message)
        if refusal:
            return refusal
        if not message.sender.is_bot:
            self._bots.heard_a_person(message)
        if message.reaction:
            await overheard.keep(host, account, message)
            return Deny(reason="a reaction starts no turn; it is kept as context")
        if chat.kind != "direct" and not await groups.is_addressed(host, account, message):
            await overheard.keep(host, account, message)
            return Deny(reason="the bot was not mentioned (requireMention); it is kept as context")
        if message.sender.is_bot and (refusal := self._bots.refusal(account, message, host.now())):
            return refusal
        return Allow(role="owner", reason="the owner") if owner else Allow(reason="a guest")

    @hookimpl(trylast=True)
    async def route(
        self, message: Message, call_next: Callable[[], Awaitable[Sequence[Route] | None]]
    ) -> list[Route]:
        policy = self._host.config.get("session.sendPolicy", {})
        return [sending.applied(policy, r.message or message, r) for r in await call_next() or ()]

    @hookimpl
    async def build_context(self, turn: Turn) -> Context:
        wants_talk = not (turn.resumed or turn.message.vouched or turn.route.command)
        note = await overheard.note(self._host, turn) if wants_talk else None
        no_tools = ToolFilter(reason="guests and groups get no tools", allow=())
        return Context(
            notes=(note,) if note else (), filters=() if is_private(turn) else (no_tools,)
        )
