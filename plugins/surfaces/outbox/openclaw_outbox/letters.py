"""The outbox as a list, and what can be done to a dead letter."""

from typing import Any, Literal

from openclaw import Host, OpenClawError
from openclaw.kit.times import milliseconds

STATES: tuple[Literal["dead", "unsent"], ...] = ("dead", "unsent")
EXCERPT_CHARS, SHORTEST_PREFIX = 50, 6


async def letters(host: Host) -> list[dict[str, Any]]:
    found = []
    for state in STATES:
        for part, error in await host.store.parts(state):
            text = part.plain or part.text or " ".join(file.name for file in part.attachments)
            # Before it is cut, or half a secret would no longer be known as one.
            shown = host.config.redact(text)
            line = "".join(c if c.isprintable() else " " for c in shown[:EXCERPT_CHARS])
            found.append(
                {
                    "id": part.id,
                    "state": state,
                    "to": f"{part.chat.channel}:{part.chat.id}",
                    "account": part.chat.account,
                    "createdAt": milliseconds(part.created_at),
                    "attempts": part.attempts,
                    "error": host.config.redact(error),
                    "excerpt": line + "…" * (len(shown) > EXCERPT_CHARS),
                    "text": shown,
                }
            )
    return found


async def settle(host: Host, action: str, which: str) -> str:
    """Retry or discard `all` dead letters, one by its id, or those whose ids begin so."""
    dead = [part.id for part, _ in await host.store.parts("dead")]
    if which in dead:
        dead = [which]
    elif which != "all":
        dead = [one for one in dead if len(which) >= SHORTEST_PREFIX and one.startswith(which)]
        if not dead:
            raise OpenClawError(
                f'No dead letter has the id "{which}". List the outbox to see them.'
            )
    for part_id in dead:
        await (host.store.revive if action == "retry" else host.store.discard)(part_id)
    host.wake()
    return (
        f"Put {len(dead)} back in the outbox." if action == "retry" else f"Discarded {len(dead)}."
    )
