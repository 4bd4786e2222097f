"""The HTTP client for every address that a model or a sender supplies.

It imports httpx, so import it where it is first needed.
"""

import openclaw.kit.http  # noqa: F401  (before httpx, which it makes lighter)

from .client import Fetched, fetch
from .guard import FetchError, Refused, check

__all__ = ["FetchError", "Fetched", "Refused", "check", "fetch"]
