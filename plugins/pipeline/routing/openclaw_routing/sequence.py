"""A sequential broadcast: each agent begins when the one before it has answered."""

from itertools import pairwise

import trio

from openclaw import Host, Message, Route, Turn

LOOK_SECONDS = 0.1


def chained(message: Message, routes: list[Route]) -> list[Route]:
    """Each route after the first notes the session that goes before it."""
    followers = []
    for earlier, route in pairwise(routes):
        metadata = message.metadata | {"routing": {"after": earlier.session_key}}
        noted = message.model_copy(update={"metadata": metadata})
        followers.append(route.model_copy(update={"message": noted}))
    return routes[:1] + followers


async def wait_in_line(host: Host, turn: Turn) -> None:
    """Until the turn before it has ended, or waits for an approval."""
    store, after = host.store, turn.message.metadata.get("routing", {}).get("after")
    admission = await store.seen(turn.message) if after and not turn.resumed else None
    if not (admission and turn.id in admission.turn_ids[1:]):
        return
    earlier = admission.turn_ids[admission.turn_ids.index(turn.id) - 1]
    with host.waiting(turn):
        while not (await store.outcome(earlier) or (await store.backlog(after))["parked"]):  # noqa: ASYNC110
            await trio.sleep(LOOK_SECONDS)
