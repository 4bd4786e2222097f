"""Nobody can tell who wrote a file, so its words never pass for the owner's."""

from openclaw import Host
from openclaw.services import Trust


def marked(host: Host, text: str, source: str) -> str:
    return next((trust.mark(text, source) for trust in host.services(Trust)), text)
