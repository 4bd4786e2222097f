"""Which back end an agent's sandboxes use."""

import sys

from openclaw import Host, OpenClawError
from openclaw.services import Sandbox

from .settings import Settings


def choose(host: Host, settings: Settings) -> tuple[str, Sandbox]:
    offered = {name: one for one in reversed(host.services(Sandbox)) for name in one.names}
    wanted = settings.get("backend")
    if not wanted and host.config.get("plugins.slots.sandbox"):
        wanted = host.service(Sandbox).names[0]
    if not wanted and (settings.is_written("docker.image") or settings.get("docker.setupCommand")):
        wanted = "docker"
    wanted = wanted or ("seatbelt" if sys.platform == "darwin" else "bubblewrap")
    if wanted not in offered:
        others = f", or set sandbox.backend to {' or '.join(sorted(offered))}" if offered else ""
        raise OpenClawError(
            f'No running plugin offers the back end "{wanted}". Enable its plugin{others}.'
        )
    return wanted, offered[wanted]
