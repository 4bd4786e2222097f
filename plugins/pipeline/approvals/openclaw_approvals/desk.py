"""The `Approvals` service: what waits, and the one place where it is answered."""

from typing import Any, NamedTuple

import trio

from openclaw import Approval, Ask, Host, OpenClawError, ToolCall, Turn
from openclaw.kit.approvals import one_line
from openclaw.services import Approvals, Decision

from .standing import Standing

OUTSIDE = "approvals.outside.1"
"""What gateway clients ask for themselves. Such an approval has no turn."""
DECISIONS: tuple[Decision, ...] = ("allow-once", "allow-always", "deny")


class Answer(NamedTuple):
    approval: Approval
    decision: Decision
    """`allow-once`, if `allow-always` was given but not on offer."""


class NotWaiting(OpenClawError):
    def __init__(self, approval_id: str) -> None:
        super().__init__(
            f'No approval "{one_line(approval_id[:64])}" waits: it was answered, has expired, or '
            "never was. List those that wait with /approve, or: openclaw approvals pending"
        )


class Desk(Approvals):
    def __init__(self, host: Host) -> None:
        self._host, self.standing = host, Standing(host)
        self.changed = trio.Event()
        """Set, and replaced, when this process knows that something has changed."""

    def note_change(self) -> None:
        self.changed.set()
        self.changed = trio.Event()

    async def is_standing(self, turn: Turn, call: ToolCall, ask: Ask) -> bool:
        return await self.standing.covers(turn, call, ask)

    async def decisions(self, approval: Approval) -> tuple[Decision, ...]:
        if not approval.turn_id or await self.standing.offers(approval):
            return DECISIONS
        return await super().decisions(approval)

    async def resolve(self, approval_id: str, decision: Decision, *, by: str) -> Approval:
        return (await self.answer(approval_id, decision, by=by)).approval

    async def pending(self) -> list[Approval]:
        """The one that expires first comes first."""
        outside = (await self._host.store.records(OUTSIDE)).values()
        waiting = [Approval(**record["approval"]) for record in outside if self._is_open(record)]
        return sorted([*await self._host.store.approvals(), *waiting], key=lambda a: a.expires_at)

    async def answer(self, approval_id: str, decision: Decision, *, by: str) -> Answer:
        if decision not in DECISIONS:
            raise OpenClawError(f"That is no decision. Give one of: {', '.join(DECISIONS)}.")
        approval = next((a for a in await self.pending() if a.id == approval_id), None)
        if approval is None:
            raise NotWaiting(approval_id)
        with trio.CancelScope(shield=True):  # an answer and its grant go together
            take = self._answer_turn if approval.turn_id else self._answer_client
            answer = await take(approval, decision, by)
        self._host.wake()
        self.note_change()
        return answer

    async def _answer_turn(self, approval: Approval, decision: Decision, by: str) -> Answer:
        offers = await self.standing.offers(approval) if decision == "allow-always" else []
        answered = await self._host.store.answer(approval.id, allowed=decision != "deny", by=by)
        if answered is None:
            raise NotWaiting(approval.id)
        await self.standing.grant(answered, offers)
        once = decision == "allow-always" and not offers
        return Answer(answered, "allow-once" if once else decision)

    async def _answer_client(self, approval: Approval, decision: Decision, by: str) -> Answer:
        answered = approval.model_copy(update={"allowed": decision != "deny", "answered_by": by})

        def settle(record: Any) -> Any:
            if not (record and self._is_open(record)):
                raise NotWaiting(approval.id)
            return record | {"approval": answered.model_dump(mode="json"), "decision": decision}

        await self._host.store.update(OUTSIDE, approval.id, settle)
        return Answer(answered, decision)

    def _is_open(self, record: Any) -> bool:
        return not record.get("decision") and self._host.now() < record["approval"]["expires_at"]
