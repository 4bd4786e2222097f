"""Chooses where the summary ends and the kept history begins."""

from collections.abc import Sequence

from openclaw import Entry

from . import tokens
from .limits import Limits


def find_cut(history: Sequence[Entry], limits: Limits) -> int:
    """How many entries to replace; 0 if that would gain nothing."""
    sizes = [tokens.of_entry(entry) for entry in history]
    first = 2 if history and history[0].role == "summary" else 1
    latest = _latest_cut(history)
    tails = {at: size for at, size in _tails(history, sizes, first).items() if at <= latest}
    # A compaction that was asked for, or forced by an error, must gain something too.
    fitting = [at for at, size in tails.items() if size <= min(limits.keep, sum(sizes) // 3)]
    if fitting:
        return min([at for at in fitting if history[at].role == "user"] or fitting)
    newest = max(tails, default=0)
    if latest < len(history) or len(history) < first:
        return newest
    is_unread = history[-1].role == "tool"
    return newest if is_unread and newest and tails[newest] <= limits.room // 2 else len(history)


def _latest_cut(history: Sequence[Entry]) -> int:
    """A message that no model has answered yet stays."""
    for at in reversed(range(len(history))):
        if history[at].role != "user":
            break
        if history[at].content:
            return at
    return len(history)


def last_number(entries: Sequence[Entry]) -> int:
    return max(entry.replaces if entry.role == "summary" else entry.number for entry in entries)


def _tails(history: Sequence[Entry], sizes: list[int], first: int) -> dict[int, int]:
    """For each place where no call is parted from its result, the size of what follows."""
    tails, size, lowest = {}, 0, float("inf")
    for at in range(len(history) - 1, first - 1, -1):
        size, lowest = size + sizes[at], min(lowest, history[at].number or lowest)
        # A result may have been stored after a message that is shown behind it.
        if history[at].role != "tool" and last_number(history[at - 1 : at]) < lowest:
            tails[at] = size
    return tails
