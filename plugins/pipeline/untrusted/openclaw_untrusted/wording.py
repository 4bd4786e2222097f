"""What the chat command and the CLI say."""

from openclaw import Config


def status(config: Config, sources: list[str], remedy: str) -> str:
    if not sources:
        return "This session has read no outside text, or none since it was cleared."
    read = f"This session has read {' and '.join(sources)}."
    if not config.settings("untrusted")["askFirst"]:
        return f"{read} Nothing asks on that account: askFirst is off."
    return (
        f"{read} Commands on this computer, changes to instructions and messages to new "
        f"recipients ask you first, until a reset or: {remedy}"
    )


def cleared(sources: list[str]) -> str:
    if not sources:
        return "There was nothing to clear."
    return (
        f"Cleared: {' and '.join(sources)}. That text is still in the history; "
        "/new starts without it."
    )
