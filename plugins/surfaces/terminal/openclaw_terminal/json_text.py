"""JSON that cannot drive the terminal that shows it."""

import json
import re
from typing import Any

_LEFT_RAW = re.compile(r"[\x7f-\x9f]")  # json.dumps escapes the other control characters


def printable_json(data: Any, indent: int | None = None) -> str:
    text = json.dumps(data, indent=indent, ensure_ascii=False)
    return _LEFT_RAW.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
