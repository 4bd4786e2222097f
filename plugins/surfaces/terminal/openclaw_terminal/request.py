"""What the command line asks for, apart from how it is run."""

from typing import NamedTuple

from openclaw import Options


class Recipient(NamedTuple):
    id: str
    channel: str | None = None
    account: str | None = None


class Request(NamedTuple):
    text: str
    options: Options
    peer: Recipient | None = None
    """Whose session to use, unless `options` names one."""
    deliver_to: Recipient | None = None
    throwaway: bool = False
