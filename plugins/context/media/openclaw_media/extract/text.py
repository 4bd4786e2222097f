"""A file of no known kind, if it is text."""

import re
from pathlib import Path

from openclaw.files import guess_encoding

from .result import MOST_CHARS, Found, Order, Unreadable

SAMPLE_BYTES = 1_000_000
UNKNOWN = "I do not know its format. Send text, a PDF, an Office file, a picture or a recording"
_CONTROL = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")
_TOLERATED = 0.02  # logs and damaged files hold a few


def read(order: Order) -> Found:
    with Path(order.path).open("rb") as file:
        data = file.read(4 * MOST_CHARS + 8)
    encoding = guess_encoding(data[:SAMPLE_BYTES], whole=len(data) <= SAMPLE_BYTES)
    text = data.decode(encoding, "replace").removeprefix("\ufeff")
    start = text[:10_000]
    if len(_CONTROL.findall(start)) > _TOLERATED * len(start):
        raise Unreadable(UNKNOWN)
    return Found(text=re.sub(r"\r\n?", "\n", text).replace("\0", ""))
