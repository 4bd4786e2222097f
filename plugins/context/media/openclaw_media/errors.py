"""Why something could not be read, and who may know."""

from openclaw import Config, OpenClawError, Turn
from openclaw.errors import describe
from openclaw.kit.chats import is_private

FOR_OTHERS = "something is wrong on my side. Ask my owner to look at the log"


class FileFault(OpenClawError):
    """It says nothing about this installation, so anyone may be told."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, public=cause)


def cause_for(config: Config, turn: Turn, error: Exception) -> str:
    """Only the owner hears of paths and settings."""
    public = error.public if isinstance(error, OpenClawError) else ""
    return config.redact(describe(error) if is_private(turn) else public or FOR_OTHERS).rstrip(".")
