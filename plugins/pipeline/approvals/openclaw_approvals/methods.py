"""The gateway's `exec.approval.*` methods and events."""

import logging
import os
from typing import Any

import trio

from openclaw import Approval, Ask, Host, OpenClawError, Progress, ToolCall
from openclaw.kit.times import milliseconds
from openclaw.services import RequestError, RpcCall, RpcClients, RpcEvent, RpcMethod, Service

from . import shapes
from .desk import DECISIONS, OUTSIDE, Desk, NotWaiting
from .messenger import SCOPE, Messenger
from .shapes import Json

log = logging.getLogger("openclaw.approvals")
REQUESTED = RpcEvent(name="exec.approval.requested", scope=SCOPE)
RESOLVED = RpcEvent(name="exec.approval.resolved", scope=SCOPE)
POLL_SECONDS = 1
"""How soon an expiry, or another process's answer, is noticed."""
TEXT = {"type": ["string", "null"]}
REQUEST = {
    "required": ["command"],
    "properties": {
        "command": {"type": "string", "minLength": 1},
        "id": TEXT | {"pattern": r"^[A-Za-z0-9_.:-]{1,64}\Z"},
        **dict.fromkeys(("cwd", "host", "agentId", "sessionKey"), TEXT),
        "timeoutMs": {"type": "integer", "minimum": 1, "maximum": 24 * 3600 * 1000},
        "twoPhase": {"type": "boolean"},
    },
}
RESOLVE = {
    "required": ["id", "decision"],
    "properties": {"id": {"type": "string"}, "decision": {"enum": list(DECISIONS)}},
}


class Methods:
    def __init__(self, host: Host, desk: Desk, messenger: Messenger) -> None:
        self._host, self._desk, self._messenger = host, desk, messenger
        self._announced: dict[str, tuple[Approval, Json]] = {}
        self._looking = trio.Lock()

    def offered(self) -> list[Service]:
        return [
            RpcMethod(name="exec.approval.request", scope=SCOPE, handle=self._ask, params=REQUEST),
            RpcMethod(
                name="exec.approval.resolve", scope=SCOPE, handle=self._resolve, params=RESOLVE
            ),
            RpcMethod(name="exec.approval.list", scope=SCOPE, handle=self._list),
            RpcMethod(name="exec.approvals.get", scope=SCOPE, handle=self._get),
            REQUESTED,
            RESOLVED,
        ]

    async def drop_orphans(self) -> None:
        """Clients' own requests end with their connections, also in a crash.

        Those at another gateway on this store are left to it until they expire.
        """
        store = self._host.store
        for approval_id, record in (await store.records(OUTSIDE)).items():
            if record["site"] == store.site or record["approval"]["expires_at"] < self._host.now():
                await store.put(OUTSIDE, approval_id, None)

    async def _list(self, _: RpcCall) -> list[Json]:
        return [await shapes.waiting(self._host, self._desk, a) for a in await self._desk.pending()]

    async def _get(self, _: RpcCall) -> Json:
        return await shapes.settings(self._host, self._desk)

    async def _resolve(self, call: RpcCall) -> Json:
        params = call.params
        try:
            async with self._looking:  # or the event could miss the grant that follows the answer
                answer = await self._desk.answer(params["id"], params["decision"], by=_name(call))
        except NotWaiting as error:
            raise RequestError(str(error), code="APPROVAL_NOT_FOUND") from None
        return {"ok": True, "decision": answer.decision}

    async def _ask(self, call: RpcCall) -> Json:
        """A client asks about a command that it will run itself."""
        approval, agent = await self._open(call), call.params.get("agentId") or ""
        about = {"id": approval.id} | shapes.times(approval)
        try:
            await self._look()
            if call.params.get("twoPhase"):
                call.respond({"status": "accepted"} | about)
            chats = await self._messenger.owner_chats(agent, approval.session_key)
            await self._messenger.ask(approval, chats)
            if not (decision := await self._decision(approval)):
                await self._messenger.tell_expired(approval, chats)
            await self._look()
            return about | {"decision": decision}
        finally:
            with trio.CancelScope(shield=True):
                await self._host.store.put(OUTSIDE, approval.id, None)

    async def _open(self, call: RpcCall) -> Approval:
        params, redact = call.params, self._host.config.redact
        ask = Ask(reason="a program wants to run it", detail=redact(params["command"]))
        if "timeoutMs" in params:
            ask = ask.model_copy(update={"expires_in": params["timeoutMs"] / 1000})
        place = {key: redact(params[key]) for key in ("cwd", "host") if params.get(key)}
        approval = Approval(
            id=params.get("id") or os.urandom(4).hex(),
            turn_id="",
            session_key=params.get("sessionKey") or "",
            call=ToolCall(id="", name="exec", arguments=place),
            ask=ask,
            expires_at=self._host.now() + ask.expires_in,
        )
        taken = any(other.id == approval.id for other in await self._host.store.approvals())

        def add(old: Any) -> Json:
            if old or taken:
                raise RequestError("An approval with that id waits. Give another id, or none.")
            record = {"approval": approval.model_dump(mode="json"), "client": _name(call)}
            return record | {"agent": params.get("agentId"), "site": self._host.store.site}

        await self._host.store.update(OUTSIDE, approval.id, add)
        return approval

    async def _decision(self, approval: Approval) -> str | None:
        while True:
            changed, late = self._desk.changed, self._host.now() >= approval.expires_at
            record = await self._host.store.get(OUTSIDE, approval.id) or {}
            if late or not record or "decision" in record:
                return record.get("decision")
            with trio.move_on_after(POLL_SECONDS):
                await changed.wait()

    # Events. Not from `persist`, whose events another process may take.

    def hear(self, news: Progress) -> None:
        if news.kind == "parked":
            self._desk.note_change()

    async def announce(self) -> None:
        await self._host.started()
        while True:
            changed = self._desk.changed
            try:
                await self._look()
            except OpenClawError as error:
                log.warning("%s", error)
            with trio.move_on_after(POLL_SECONDS):
                await changed.wait()

    async def _look(self) -> None:
        clients = self._host.service(RpcClients)
        async with self._looking:
            pending = {approval.id: approval for approval in await self._desk.pending()}
            for gone in self._announced.keys() - pending.keys():
                approval, shown = self._announced[gone]
                ending = await self._ending(approval) | {"ts": milliseconds(self._host.now())}
                clients.publish(RESOLVED, {"id": gone, "request": shown["request"]} | ending)
                del self._announced[gone]
            for approval in pending.values():
                if approval.id not in self._announced:
                    shown = await shapes.waiting(self._host, self._desk, approval)
                    self._announced[approval.id] = approval, shown
                    clients.publish(REQUESTED, shown)

    async def _ending(self, approval: Approval) -> Json:
        """One that expired or was withdrawn is denied, by nobody."""
        store = self._host.store
        if not approval.turn_id:
            record = await store.get(OUTSIDE, approval.id) or {}
            by = record.get("approval", {}).get("answered_by")
            return {"decision": record.get("decision", "deny"), "resolvedBy": by or None}
        for event in await store.events(kind="approval.answered", turn_id=approval.turn_id):
            if (answered := Approval(**event.data["approval"])).id == approval.id:
                always = any(g["id"] == approval.id for g in await self._desk.standing.grants())
                allowed = "allow-always" if always else "allow-once"
                decision = allowed if answered.allowed else "deny"
                return {"decision": decision, "resolvedBy": answered.answered_by or None}
        return {"decision": "deny", "resolvedBy": None}


def _name(call: RpcCall) -> str:
    """A device is proved; a client's id is its own word."""
    client = str(call.caller.declared.get("client", {}).get("id", "client"))[:64]
    return ":".join(filter(None, ("gateway", client, (call.caller.device or "")[:12])))
