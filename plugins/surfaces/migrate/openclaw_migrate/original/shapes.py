"""JSON that may be damaged, or of another shape than expected."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

from openclaw.kit.storing import storable_text

from ..report import Damaged

Json = dict[str, Any]
LATEST_MS = 2**47


def parsed(data: object) -> Json:
    text = data.decode("utf-8-sig", "replace") if isinstance(data, bytes) else str(data)
    try:
        value = json.loads(text, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        value = _json5(text)
    if not isinstance(value, dict):
        raise Damaged("it is not a JSON object")
    return value


def _json5(text: str) -> Any:
    """People edit these files, and the original forgives them a comment or a comma."""
    import pyjson5

    try:
        return pyjson5.loads(text)
    except (pyjson5.Json5Exception, ValueError):
        return None


def read_json(path: Path) -> Json:
    """Empty if there is no such file."""
    return parsed(path.read_bytes()) if path.exists() else {}


def an_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def a_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def a_text(value: Any) -> str:
    return storable_text(value) if isinstance(value, str) else ""


def seconds(value: Any) -> float:
    """From milliseconds or ISO 8601. Zero if it is neither."""
    if isinstance(value, int | float):
        return value / 1000 if 0 < value < LATEST_MS else 0
    try:
        return max(datetime.fromisoformat(a_text(value)).timestamp(), 0)
    except (ValueError, OverflowError):
        return 0
