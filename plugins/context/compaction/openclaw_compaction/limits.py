"""How a model's window is shared out. All sizes are tokens."""

from typing import Any, NamedTuple, Self

from openclaw import Config

UNKNOWN_WINDOW = 200_000
ALWAYS_USABLE = 60_000
"""A reserve that was chosen for a large window must leave a smaller one some use."""
LONGEST_SUMMARY, MOST_CARRIED = 2000, 3000


def setting(config: Config, agent: str, path: str) -> Any:
    return config.for_agent(agent, f"compaction.{path}")


class Limits(NamedTuple):
    window: int
    room: int
    """For the history. A longer one is compacted."""
    notes_from: int
    """A history this long has its notes saved."""
    keep: int
    summary: int
    carried: int

    @classmethod
    def of(cls, config: Config, agent: str, window: int, preamble: int) -> Self:
        asked = max(setting(config, agent, key) for key in ("reserveTokens", "reserveTokensFloor"))
        reserve = min(asked, max(window // 4, window - ALWAYS_USABLE))
        # With a preamble that fills the window, compacting on every turn would not help.
        room = max(window - reserve - preamble, window // 8)
        ahead = min(setting(config, agent, "memoryFlush.softThresholdTokens"), room // 4)
        share = int(window * setting(config, agent, "maxHistoryShare"))
        return cls(
            window=window,
            room=room,
            notes_from=room - ahead,
            keep=min(setting(config, agent, "keepRecentTokens"), share, room // 3),
            summary=min(LONGEST_SUMMARY, room // 6),
            carried=min(MOST_CARRIED, room // 6),
        )
