"""What all services have in common."""

from typing import ClassVar


class Service:
    """Anything that a plugin offers to others."""

    slot: ClassVar[str | None] = None
    """For a service with one holder, its name in `plugins.slots`."""
