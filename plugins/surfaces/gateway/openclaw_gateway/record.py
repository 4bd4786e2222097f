"""The file in which a running gateway says where it is. `openclaw.kit.client` reads it too."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from openclaw import Config
from openclaw.kit.client import local_gateway


def record_file(config: Config) -> Path:
    return config.data_dir("gateway") / "running.json"


def running_record(config: Config) -> dict[str, Any]:
    """Empty if no gateway runs."""
    with suppress(FileNotFoundError):
        if local_gateway(config):
            return dict(json.loads(record_file(config).read_bytes()))
    return {}
