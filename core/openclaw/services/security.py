"""What plugins add to `openclaw security audit` and `openclaw policy explain`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from openclaw.services.base import Service
from openclaw.values import Allow, Ask, Deny, ToolCall, Turn


@dataclass(frozen=True, kw_only=True)
class Risk:
    """One thing that a `SecurityCheck` found."""

    id: str
    """Its kind, for scripts, such as `gateway.bind`."""
    severity: Literal["critical", "warn", "info"]
    message: str
    remedy: str
    fix: Callable[[], str] | None = None
    """Mends it and says what it changed. Give one only if it takes no right from the owner."""


@dataclass(frozen=True, kw_only=True)
class SecurityCheck(Service):
    """Looks for risks, and changes nothing. It is called again after any fix."""

    name: str
    check: Callable[[], Awaitable[Sequence[Risk]]]


@dataclass(frozen=True, kw_only=True)
class Explainer(Service):
    """Says what a guard's `before_tool` would, and changes nothing. `name` is its plugin's id."""

    name: str
    explain: Callable[[Turn, ToolCall], Awaitable[Allow | Ask | Deny | None]]
