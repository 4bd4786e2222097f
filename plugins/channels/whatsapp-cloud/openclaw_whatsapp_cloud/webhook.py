"""Meta's check of the webhook, and its pushes."""

import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from typing import Any

from openclaw.kit.channels import skipping_unreadable
from openclaw.kit.webhook import Push, matches, mount

from . import inbound
from .api import Graph, signature
from .errors import Json
from .ledger import Ledger

log = logging.getLogger("openclaw.channels")
LARGEST_PUSH = 4 * 2**20
CHOOSE_TOKEN = "Choose a password, and give it to Meta as the webhook's verify token."


class Webhook:
    def __init__(self, graph: Graph, ledger: Ledger) -> None:
        self._account, self._number, self._ledger = graph.account, graph.number, ledger
        self._other_numbers: set[str] = set()

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        token = await self._account.credential("verifyToken", CHOOSE_TOKEN)

        def verify(push: Push, secret: str) -> bool:
            if push.method != "POST":
                is_check = push.query.get("hub.mode") == "subscribe"
                return is_check and matches(push.query.get("hub.verify_token"), token)
            given = push.headers.get("X-Hub-Signature-256")
            return matches(given, f"sha256={signature(secret, push.body)}")

        async with mount(
            self._account,
            secret="appSecret",
            verify=verify,
            take=self._take,
            methods=("GET", "POST"),
            max_body=LARGEST_PUSH,
        ):
            yield

    async def _take(self, push: Push) -> str | None:
        if push.method != "POST":
            return push.query.get("hub.challenge")
        for value in self._values(push.json()):
            for status in _objects(value, "statuses"):
                await self._ledger.take_status(status)
            for said in _objects(value, "messages"):
                await self._hand_over(said, _objects(value, "contacts"))
        return None

    def _values(self, push: Json) -> Iterator[Json]:
        """One push may hold many changes, for any of the app's numbers."""
        for entry in _objects(push, "entry"):
            for change in _objects(entry, "changes"):
                match change:
                    case {"field": "messages", "value": {"metadata": {"phone_number_id": number}}}:
                        if str(number) == self._number:
                            yield change["value"]
                        else:
                            self._warn_of(str(number))

    async def _hand_over(self, said: Json, contacts: list[Json]) -> None:
        message = None
        with skipping_unreadable(self._account):
            message = await inbound.read(self._account, said, contacts)
        if message:
            await self._ledger.release(message)
            await self._account.receive(message)

    def _warn_of(self, number: str) -> None:
        if number not in self._other_numbers:
            self._other_numbers.add(number)
            log.warning(
                "Pushes for the WhatsApp number ID %s are ignored, since %s is %s. "
                "Correct that, or give that number a callback URL of its own.",
                number,
                self._account.path("phoneNumberId"),
                self._number,
            )


def _objects(holder: Json, key: str) -> list[Json]:
    found: Any = holder.get(key)
    return [one for one in found if isinstance(one, dict)] if isinstance(found, list) else []
