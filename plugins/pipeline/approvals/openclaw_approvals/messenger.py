"""Tells the owner of a request, and everyone else only that their turn waits."""

import hashlib
import logging
from collections.abc import Sequence
from typing import NamedTuple

from openclaw import Approval, Chat, Event, Host, Message, Reply
from openclaw.kit.approvals import ASKS_ITS_USER
from openclaw.services import Caller, Channels, RpcClients

from . import owner, wording
from .desk import OUTSIDE, Desk

log = logging.getLogger("openclaw.approvals")
SCOPE = "operator.approvals"
STALE_SECONDS = 3600
"""An expiry that is read this much later is history, not news."""
USUAL_LIMIT = 4000


class Asked(NamedTuple):
    """How a turn's approval came about."""

    message: Message
    agent: str


async def asked(host: Host, approval: Approval) -> Asked | None:
    """None for a gateway client's own request."""
    store = host.store
    if not approval.turn_id:
        return None
    for event in await store.events(kind="approval.requested", turn_id=approval.turn_id, limit=1):
        received = await store.events(kind="message.received", message_key=event.message_key)
        for last in received[-1:]:  # a replaced bot uses its ids again
            return Asked(Message(**last.data["message"]), event.agent or "")
    return None


class Messenger:
    def __init__(self, host: Host, desk: Desk) -> None:
        self._host, self._desk = host, desk

    async def follow(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.kind == "approval.requested":
                await self._on_request(Approval(**event.data["approval"]))
            elif event.kind == "tool.finished" and event.data.get("denied"):
                await self._on_denial(event)

    async def explain_wait(self, message: Message, session_key: str) -> None:
        """For a message that is about to queue behind a parked turn."""
        if not (chat := owner.answered_in(message)):
            return
        for approval in await self._host.store.approvals():
            if approval.session_key != session_key:
                continue
            if message.is_private:
                text = wording.held_up(approval, await self._desk.decisions(approval))
                occasion = message.album or message.id
            else:  # once for each person, or a busy group would be flooded
                text, occasion = wording.STILL_WAITS, message.sender.id
            await self._say(chat, Reply(text=text), approval, f"behind {occasion}")

    async def request(self, approval: Approval, chat: Chat) -> Reply:
        host = self._host
        able = next((c.capabilities(chat) for c in host.services(Channels)), None)
        reply = wording.request(
            approval,
            await self._desk.decisions(approval),
            origin=await origin(host, approval),
            now=host.now(),
            redact=host.config.redact,
            width=(able.limit if able else USUAL_LIMIT) // 5,  # so a row fits in any unit
        )
        return reply if able and able.buttons else reply.model_copy(update={"buttons": ()})

    async def ask(self, approval: Approval, chats: Sequence[Chat]) -> None:
        for chat in chats:
            await self._say(chat, await self.request(approval, chat), approval, "request")

    async def tell_expired(self, approval: Approval, chats: Sequence[Chat]) -> None:
        for chat in chats:
            await self._say(chat, Reply(text=wording.expired(approval)), approval, "expired")

    async def owner_chats(
        self, agent: str, session_key: str, own: Chat | None = None
    ) -> list[Chat]:
        host = self._host
        targets = owner.targets(host, agent, session_key)
        instead = targets and host.config.get("approvals.exec.mode") == "targets"
        direct = own or (None if instead else await owner.direct_chat(host))
        return [*{(c.key, c.thread): c for c in (direct, *targets) if c}.values()]

    async def _on_request(self, approval: Approval) -> None:
        host = self._host
        if host.now() >= approval.expires_at:
            return
        if all(other.id != approval.id for other in await host.store.approvals()):
            return
        if not (how := await asked(host, approval)) or self._is_attended(how.message):
            return
        chats = await self._chats(approval, how)
        await self.ask(approval, chats)
        answerable = bool(chats) or self._may_have_approvers()
        if not answerable:
            log.warning(
                "%s needed approval and was denied: there is nobody to ask. "
                "Write to the bot directly, or set commands.ownerAllowFrom.",
                approval.call.name,
            )
        await self._tell_others(approval, how, wording.WAITS if answerable else wording.NOBODY)
        if not answerable:
            await host.answer(approval.id, allowed=False, by="")

    async def _on_denial(self, event: Event) -> None:
        if event.at < self._host.now() - STALE_SECONDS:
            return
        for kind in ("approval.answered", "approval.requested"):
            for last in await self._host.store.events(
                kind=kind, turn_id=event.turn_id, newest_first=True
            ):
                approval = Approval(**last.data["approval"])
                if approval.call.id != event.data["call"]["id"]:
                    continue
                how = await asked(self._host, approval) if approval.allowed is None else None
                if how and not self._is_attended(how.message):
                    await self.tell_expired(approval, await self._chats(approval, how))
                    await self._tell_others(approval, how, wording.LAPSED)
                return

    async def _chats(self, approval: Approval, how: Asked) -> list[Chat]:
        own = owner.answered_in(how.message) if how.message.is_private else None
        return await self.owner_chats(how.agent, approval.session_key, own)

    async def _tell_others(self, approval: Approval, how: Asked, text: str) -> None:
        if not how.message.is_private and (chat := owner.answered_in(how.message)):
            await self._say(chat, Reply(text=text), approval, text)

    def _is_attended(self, message: Message) -> bool:
        """The surface that the owner wrote on puts the question itself."""
        awaited = not message.automatic or message.metadata.get("subagents", {}).get("attended")
        if not (awaited and message.vouched and message.is_private):
            return False
        attending = any(ASKS_ITS_USER in c.declared.get("caps", ()) for c in self._approvers())
        return message.chat.channel == "cli" or (message.chat.channel == "webchat" and attending)

    def _approvers(self) -> list[Caller]:
        clients = self._host.services(RpcClients)
        return [caller for found in clients for caller in found.connected() if caller.may(SCOPE)]

    def _may_have_approvers(self) -> bool:
        if self._host.services(RpcClients):
            return bool(self._approvers())
        from openclaw.kit.client import local_gateway

        return local_gateway(self._host.config) is not None  # whose clients cannot be seen

    async def _say(self, chat: Chat, reply: Reply, approval: Approval, occasion: str) -> None:
        """Once, however often the event is read."""
        facts = f"{approval.turn_id} {approval.expires_at} {chat.key} {chat.thread} {occasion}"
        digest = hashlib.sha256(facts.encode(errors="replace")).hexdigest()[:16]
        await self._host.send(chat, reply, key=f"approval-{approval.id}-{digest}")


async def origin(host: Host, approval: Approval) -> str:
    if how := await asked(host, approval):
        return wording.origin(how.message, how.agent)
    record = await host.store.get(OUTSIDE, approval.id) or {}
    return f"the gateway client {record.get('client', '')}".strip()
