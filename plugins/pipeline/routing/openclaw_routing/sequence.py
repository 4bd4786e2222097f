"""A sequential broadcast: each agent begins when the one before it has answered."""

from itertools import pairwise

import trio

from openclaw import Host, Message, Route, Turn

LOOK_SECONDS = 0.1
FEWEST_WORKERS = 8
"""The least that `maxConcurrent` is when it is unset."""


def chained(message: Message, routes: list[Route]) -> list[Route]:
    """Each route after the first notes the session that goes before it."""
    followers = []
    for earlier, route in pairwise(routes):
        metadata = message.metadata | {"routing": {"after": earlier.session_key}}
        noted = message.model_copy(update={"metadata": metadata})
        followers.append(route.model_copy(update={"message": noted}))
    return routes[:1] + followers


class Line:
    def __init__(self, host: Host) -> None:
        self._host, self._waiting = host, 0

    async def wait(self, turn: Turn) -> None:
        store, after = self._host.store, turn.message.metadata.get("routing", {}).get("after")
        admission = await store.seen(turn.message) if after and not turn.resumed else None
        if not (admission and turn.id in admission.turn_ids[1:]):
            return
        earlier = admission.turn_ids[admission.turn_ids.index(turn.id) - 1]
        self._waiting += 1
        try:
            while not (await store.outcome(earlier) or await self._is_stuck(after)):  # noqa: ASYNC110
                await trio.sleep(LOOK_SECONDS)
        finally:
            self._waiting -= 1

    async def _is_stuck(self, session_key: str) -> bool:
        """It waits for an approval, or for a worker while those in line hold them all."""
        workers = self._host.config.get("agents.defaults.maxConcurrent", FEWEST_WORKERS)
        backlog = await self._host.store.backlog(session_key)
        return bool(backlog["parked"] or (self._waiting >= workers and not backlog["running"]))
