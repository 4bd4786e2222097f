"""Why something could not be read, and who may know."""

from openclaw import Config, OpenClawError
from openclaw.errors import describe

FOR_OTHERS = "something is wrong on my side. Ask my owner to look at the log"


class FileFault(OpenClawError):
    """It says nothing about this installation, so anyone may be told."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, public=cause)


def cause_for(config: Config, error: Exception, *, private: bool) -> str:
    """Only the owner hears of paths and settings."""
    public = error.public if isinstance(error, OpenClawError) else ""
    return config.redact(describe(error) if private else public or FOR_OTHERS).rstrip(".")
