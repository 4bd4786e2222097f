"""The outbox as a list, and what can be done to a dead letter."""

from typing import Any, Literal

from openclaw import Host, OpenClawError

STATES: tuple[Literal["dead", "unsent"], ...] = ("dead", "unsent")
EXCERPT_CHARS = 50


async def letters(host: Host) -> list[dict[str, Any]]:
    found = []
    for state in STATES:
        for part, error in await host.store.parts(state):
            text = part.plain or part.text or " ".join(file.name for file in part.attachments)
            line = "".join(c if c.isprintable() else " " for c in text[:EXCERPT_CHARS])
            found.append(
                {
                    "id": part.id,
                    "state": state,
                    "to": f"{part.chat.channel}:{part.chat.id}",
                    "createdAt": part.created_at,
                    "attempts": part.attempts,
                    "error": error,
                    "excerpt": line + "…" * (len(text) > EXCERPT_CHARS),
                    "text": text,
                }
            )
    return found


async def settle(host: Host, action: str, which: str) -> str:
    """Retry or discard the dead letters whose ids begin with `which`, or `all`."""
    dead = [part.id for part, _ in await host.store.parts("dead")]
    chosen = (
        dead if which == "all" or not dead else [i for i in dead if which and i.startswith(which)]
    )
    if not chosen:
        raise OpenClawError(f'No dead letter matches "{which}". List the outbox to see them.')
    for part_id in [which] if which in dead else chosen:
        await (host.store.revive if action == "retry" else host.store.discard)(part_id)
    host.wake()
    count = 1 if which in dead else len(chosen)
    return f"Put {count} back in the outbox." if action == "retry" else f"Discarded {count}."
