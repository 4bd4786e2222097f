"""A turn as a list of steps, and how often its last steps have come round."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from openclaw import Entry

LONGEST_CYCLE = 6
WAITING_SECONDS = 5


class Step(NamedTuple):
    tools: str
    calls: str
    results: tuple[str, ...]
    waited: bool
    """It took a while and did not fail: polling a long job is not a loop."""


def steps_of(history: Sequence[Entry], turn_id: str) -> list[Step]:
    """Since the person last wrote."""
    steps: list[Step] = []
    results: list[Entry] = []
    for entry in reversed(history):
        if entry.turn_id != turn_id or entry.sender:
            break
        if entry.role == "tool":
            results.append(entry)
        elif entry.calls:
            tools = ", ".join(dict.fromkeys(call.name for call in entry.calls))
            calls = json.dumps(
                [(call.name, call.arguments) for call in entry.calls], sort_keys=True
            )
            waited = any(r.at - entry.at >= WAITING_SECONDS and not r.is_error for r in results)
            steps.append(Step(tools, calls, tuple(result.text for result in results), waited))
            results = []
    return steps[::-1]


def repeats(items: Sequence[object]) -> int:
    """How many times in a row the last item, or the last few, came."""

    def with_cycle(length: int) -> int:
        at = len(items) - 1
        while at >= length and items[at] == items[at - length]:
            at -= 1
        return 1 + (len(items) - 1 - at) // length

    return max(map(with_cycle, range(1, LONGEST_CYCLE + 1)))
