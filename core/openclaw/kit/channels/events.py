"""What a platform sends is not always what its documents say."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from openclaw.errors import DeliveryError, describe
from openclaw.services import Account, RequestError

log = logging.getLogger("openclaw.channels")
_MISREAD = (
    ArithmeticError, AttributeError, LookupError, RecursionError, RequestError, TypeError,
    ValueError,
)  # fmt: skip


@contextmanager
def skipping_unreadable(account: Account) -> Iterator[None]:
    """Around the translation of one event, which would otherwise block all later ones.

    A look-up that the platform rejects for good counts too. A failure that may pass is raised, so
    that the event comes again. Keep `account.receive` outside.
    """
    try:
        yield
    except (*_MISREAD, DeliveryError) as error:
        if isinstance(error, DeliveryError) and error.kind != "rejected":
            raise
        cause = account.host.config.redact(describe(error))
        log.warning(
            "%s (%s): an event cannot be read, and is skipped: %s",
            account.channel,
            account.id,
            cause,
        )
