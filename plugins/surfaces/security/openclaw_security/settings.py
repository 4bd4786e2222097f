"""Mending a setting."""

import json
from collections.abc import Callable

from openclaw import Host


def setting(host: Host, keys: tuple[str, ...], value: object) -> Callable[[], str]:
    def fix() -> str:
        old = json.dumps(host.config.get(keys))
        host.config.edit({keys: value})
        host.reload()
        return f"Changed {'.'.join(keys)} from {old} to {json.dumps(value)}."

    return fix
