"""Names of keys, as tmux spells them, and the bytes that a terminal sends for them."""

import re
from collections.abc import Sequence

from openclaw import OpenClawError

_NAMED = {
    "enter": "\r", "return": "\r", "tab": "\t", "btab": "\x1b[Z", "space": " ",
    "escape": "\x1b", "esc": "\x1b", "backspace": "\x7f", "bspace": "\x7f",
    "up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D",
    "home": "\x1b[H", "end": "\x1b[F", "insert": "\x1b[2~", "ic": "\x1b[2~",
    "delete": "\x1b[3~", "dc": "\x1b[3~",
    "pageup": "\x1b[5~", "ppage": "\x1b[5~", "pagedown": "\x1b[6~", "npage": "\x1b[6~",
    "f1": "\x1bOP", "f2": "\x1bOQ", "f3": "\x1bOR", "f4": "\x1bOS",
    "f5": "\x1b[15~", "f6": "\x1b[17~", "f7": "\x1b[18~", "f8": "\x1b[19~",
    "f9": "\x1b[20~", "f10": "\x1b[21~", "f11": "\x1b[23~", "f12": "\x1b[24~",
}  # fmt: skip


def key_bytes(literal: str, hexes: Sequence[str], keys: Sequence[str]) -> bytes:
    try:
        raw = b"".join(bytes.fromhex(one.removeprefix("0x").zfill(2)) for one in hexes)
    except ValueError as error:
        raise OpenClawError('hex must be a list of bytes, such as ["1b", "0d"].') from error
    return literal.encode() + raw + "".join(map(_key, keys)).encode()


def _key(name: str) -> str:
    """What is not the name of a key is typed as it is."""
    if control := re.fullmatch(r"(?:c-|ctrl[-+]|\^)([@-_a-z])", name, re.IGNORECASE | re.ASCII):
        return chr(ord(control[1]) & 0x1F)
    if alt := re.fullmatch(r"(?:m-|alt[-+])(.+)", name, re.IGNORECASE):
        return "\x1b" + _key(alt[1])
    return _NAMED.get(name.lower(), name)
