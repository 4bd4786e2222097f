"""What is asked of the child, and what it finds."""

from dataclasses import dataclass, field

MOST_CHARS = 5_000_000
MOST_PICTURES = 10


class Unreadable(Exception):
    """The file's own fault, with the remedy. Whoever sent it may be told."""


@dataclass(frozen=True)
class Order:
    path: str
    kind: str
    longest_side: int
    largest_image: int
    seconds: float
    memory: int


@dataclass
class Found:
    text: str = ""
    pictures: list[tuple[str, str]] = field(default_factory=list)
    """Each one's media type, and its bytes in base64."""
    left_out: str = ""
    """What could not be read of it, with the remedy."""
