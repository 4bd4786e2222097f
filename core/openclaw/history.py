"""Keeps what a model is shown well formed, whatever crashes, stops and imports left behind."""

from collections.abc import Collection, Sequence

from openclaw.values import Block, Entry, Text, ToolCall

NO_RESULT = "The turn ended before this call gave a result. Whether it took effect is unknown."


def unanswered(entries: Sequence[Entry], turn_id: str) -> list[ToolCall]:
    """The calls in this turn's last response that have no result yet."""
    answered = set()
    for entry in reversed(entries):
        if entry.role == "assistant":
            return [c for c in entry.calls if c.id not in answered and entry.turn_id == turn_id]
        answered.add(entry.call_id)
    return []


def with_unique_ids(
    content: Sequence[Block], entries: Sequence[Entry], journal: Collection[str]
) -> tuple[Block, ...]:
    """Some models number their calls from zero in each response, or not at all."""
    if not any(isinstance(block, ToolCall) for block in content):
        return tuple(content)
    taken = {*journal, *(call.id for entry in entries for call in entry.calls)}
    return tuple(_renamed(b, taken) if isinstance(b, ToolCall) else b for b in content)


def paired(entries: Sequence[Entry]) -> tuple[Entry, ...]:
    """Each call has an id of its own and is followed by one result; stray results are left out."""
    shown: list[Entry] = []
    taken: set[str] = set()
    for at, entry in enumerate(entries):
        if entry.role == "tool":
            continue
        if not (calls := entry.calls):
            shown.append(entry)
            continue
        results = []
        for later in range(at + 1, len(entries)):
            if entries[later].role == "assistant":
                break
            results.append(entries[later])
        content = tuple(_renamed(b, taken) if isinstance(b, ToolCall) else b for b in entry.content)
        shown.append(entry.model_copy(update={"content": content}))
        for call, unique in zip(calls, shown[-1].calls, strict=True):
            result = next((r for r in results if r.role == "tool" and r.call_id == call.id), None)
            if result:
                results.remove(result)
            else:
                result = Entry(
                    role="tool", tool=call.name, content=(Text(text=NO_RESULT),), is_error=True
                )
            shown.append(result.model_copy(update={"call_id": unique.id}))
    return tuple(shown)


def _renamed(call: ToolCall, taken: set[str]) -> ToolCall:
    name, number = call.id, len(taken)
    while not name or name in taken:
        name, number = f"call{number:05}", number + 1
    taken.add(name)
    return call if name == call.id else call.model_copy(update={"id": name})
