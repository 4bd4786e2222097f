"""Telling the user, beside the answer, of something that their message lost on its way."""

import hashlib
from collections.abc import Sequence

from openclaw import Entry, Host, ModelResponse, Reply, Text, Turn

__all__ = ["tell", "with_notices"]

_PENDING = "This is added to your answer, so do not repeat it: "


async def tell(host: Host, turn: Turn, text: str) -> tuple[str, ...]:
    """A chat gets it at once, and only once. Store the notes that this gives with the turn.

    A caller that waits for the outcome sees nothing but the answer: for it, see `with_notices`.
    """
    message = turn.message
    if not message.options.deliver:
        return (_PENDING + text,)
    mark = hashlib.sha256(f"{message.id}\n{text}".encode(errors="replace")).hexdigest()[:16]
    await host.send(message.chat, Reply(text=text, is_error=True), key=f"notice-{turn.id}-{mark}")
    return ()


def with_notices(
    turn: Turn, history: Sequence[Entry], response: ModelResponse | None
) -> ModelResponse | None:
    """For a `call_model` wrapper: ends the turn's last response with what `tell` could not send."""
    if turn.message.options.deliver or not response or response.calls or not response.text.strip():
        return response
    notes = (note for entry in history if entry.turn_id == turn.id for note in entry.notes)
    pending = dict.fromkeys(n.removeprefix(_PENDING) for n in notes if n.startswith(_PENDING))
    added = [Text(text=notice) for notice in pending if notice not in response.text]
    return (
        response.model_copy(update={"content": (*response.content, *added)}) if added else response
    )
