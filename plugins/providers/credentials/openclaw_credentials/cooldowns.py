"""Remembers what has just failed, so that something else is tried first."""

from collections.abc import Callable, Hashable

from openclaw import ModelError

# Seconds after a first failure, and the most that doubling them can reach.
_RESTS = {
    "auth": (300, 3600),
    "billing": (1800, 6 * 3600),
    "rate_limit": (60, 900),
    "unavailable": (30, 300),
    "timeout": (30, 300),
}
LONGEST_RETRY_AFTER = 24 * 3600


class Cooldowns:
    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._rests: dict[Hashable, tuple[float, float]] = {}
        """When each rest ends, and how long it is."""

    def left(self, *subjects: Hashable) -> float:
        """Seconds until none of these is resting."""
        ends = [self._rests[subject][0] for subject in subjects if subject in self._rests]
        return max(max(ends) - self._now(), 0) if ends else 0

    def begin(self, subject: Hashable, error: ModelError) -> None:
        first, longest = _RESTS[error.kind]
        if error.retry_after is not None:
            seconds = min(error.retry_after, LONGEST_RETRY_AFTER)
        elif self.left(subject):  # calls that fail together are one failure
            return
        else:
            seconds = min(max(first, 2 * self._rests.get(subject, (0, 0))[1]), longest)
        self._rests[subject] = (self._now() + seconds, seconds)

    def end(self, *subjects: Hashable) -> None:
        for subject in subjects:
            self._rests.pop(subject, None)
