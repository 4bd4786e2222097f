"""The contract of `Store`."""

from collections.abc import AsyncIterator

import pytest

from openclaw.services import Store
from openclaw.testing.conformance.store.backend import Backend
from openclaw.testing.conformance.store.inbox import Inbox
from openclaw.testing.conformance.store.outbox import Outbox
from openclaw.testing.conformance.store.pruning import Pruning
from openclaw.testing.conformance.store.sessions import Sessions
from openclaw.testing.conformance.store.turns import Turns
from openclaw.testing.installation import Installation

__all__ = ["Backend", "StoreSuite"]


@pytest.mark.trio
class StoreSuite(Inbox, Turns, Sessions, Outbox, Pruning):
    """Inherit from it, and name your `plugin`. Have `claw` give each test an empty store.

    Tests open several workers at once. One that has closed must count as dead at once.
    """

    plugin: str

    @pytest.fixture
    def backend(self, claw: Installation) -> Backend:
        return Backend(claw, self.plugin)

    @pytest.fixture
    async def store(self, backend: Backend) -> AsyncIterator[Store]:
        async with backend.open() as opened:
            yield opened
