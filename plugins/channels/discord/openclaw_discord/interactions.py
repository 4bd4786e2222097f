"""Acknowledges slash commands and presses, and answers a command for its sender's eyes alone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import trio

from openclaw import DeliveryError
from openclaw.kit.channels import OutgoingFile

from .api import STALE_INTERACTION, Api, Json, Refusal

COMMAND, COMPONENT = 2, 3
INTERACTION, PRIVATE = "interaction:", "interaction:private:"
"""How their messages' ids begin."""
SHOW_NOTICE, SHOW_NOTHING, ONLY_TO_THEM = 4, 6, 1 << 6
ANSWER_SECONDS, TOKEN_SECONDS = 3, 15 * 60
UNKNOWN_WEBHOOK = 10015


def message_id_of(event: Json) -> str:
    """The channel sees neither a command, nor a press under an answer that was hidden from it."""
    is_private = event["type"] == COMMAND or event["message"].get("flags", 0) & ONLY_TO_THEM
    return f"{PRIVATE if is_private else INTERACTION}{event['id']}"


@dataclass
class Command:
    webhook: str
    expires_at: float
    acknowledged: trio.Event = field(default_factory=trio.Event)


class Interactions:
    def __init__(self, api: Api) -> None:
        self._api, self._now = api, api.account.host.now
        self._commands: dict[str, Command] = {}
        """By message id. Their tokens are secrets that soon expire, so they are never stored."""

    @contextmanager
    def taking(self, message_id: str, event: Json) -> Iterator[None]:
        """Until it is acknowledged, Discord takes no answer, though one may be ready."""
        now = self._now()
        command = Command(
            f"/webhooks/{event['application_id']}/{event['token']}", now + TOKEN_SECONDS
        )
        self._commands = {id: one for id, one in self._commands.items() if one.expires_at > now}
        self._commands[message_id] = command
        try:
            yield
        finally:
            command.acknowledged.set()

    async def acknowledge(self, event: Json, notice: str) -> None:
        answer: Json = {"type": SHOW_NOTHING}
        if notice:
            answer = {"type": SHOW_NOTICE, "data": {"content": notice, "flags": ONLY_TO_THEM}}
        path = f"/interactions/{event['id']}/{event['token']}/callback"
        with suppress(DeliveryError), trio.move_on_after(ANSWER_SECONDS):  # a replayed one is stale
            await self._api.call("POST", path, answer)

    async def answer(self, message_id: str, body: Json, files: Sequence[OutgoingFile]) -> bool:
        """False if it is too late for that."""
        if not (command := self._commands.get(message_id)) or command.expires_at <= self._now():
            return False
        await command.acknowledged.wait()
        hidden = body | {"flags": body["flags"] | ONLY_TO_THEM}
        try:
            await self._api.call("POST", command.webhook, hidden, files)
        except Refusal as refusal:
            if refusal.code not in (UNKNOWN_WEBHOOK, STALE_INTERACTION):
                raise
            return False
        return True
