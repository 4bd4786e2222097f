"""Recognising secrets, and finding them again in text."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from os.path import exists
from typing import Any
from urllib.parse import quote, unquote

MASK = "[redacted]"
SECRET_NAME = re.compile(
    r"(api_?keys?|(?<!max)token|secret|passw(or)?d|passphrase|authorization|cookie|_pat"
    r"|(_|-|access|encrypt|encryption|private|secret|signing)key)(_\w|$)",
    re.I,
)
URL_PASSWORD = re.compile(r"://[^/@:\s]*:([^/\s]+)@")
_URL_KEY = re.compile(
    r"[?&](?:key|sig|[\w-]*(?:api[_-]?key|token|secret|password))=([^&#\s]+)", re.I
)
_WORD = re.compile(r"[a-z]{1,11}")
SHORTEST_SECRET = 8  # hiding "none" or "local" everywhere would garble ordinary text


def secrets_in(name: str, value: str) -> list[str]:
    """What a variable or a setting gives away by its name and its form."""
    in_urls = [*URL_PASSWORD.findall(value), *_URL_KEY.findall(value)]
    found = [*in_urls, *map(unquote, in_urls)]
    if SECRET_NAME.search(name):
        found += [value, *re.split(r"[,;]|^Bearer ", value)]
    # POSTGRES_PASSWORD=postgres must not hide that word, nor TOKEN_FILE=/run/x that path.
    return [s for s in map(str.strip, found) if not (_WORD.fullmatch(s) or _is_path(s))]


def _is_path(text: str) -> bool:
    return text.startswith("/") and exists(f"/{text.split('/')[1]}")  # noqa: PTH110 - never raises


class Secrets:
    """Those known so far. Any thread may use it."""

    def __init__(self) -> None:
        self._longest_first: tuple[str, ...] = ()
        self._escaped: dict[str, re.Pattern[str]] = {}

    def add(self, values: Iterable[str]) -> None:
        new = {value for value in map(str.strip, values) if len(value) >= SHORTEST_SECRET}
        self._longest_first = tuple(sorted({*self._longest_first, *new}, key=len, reverse=True))

    def redact(self, text: str, mask: str = MASK) -> str:
        """Also as a URL, JSON or a traceback would spell them."""
        escapes = "%" in text or "\\" in text or "+" in text
        for secret in self._longest_first:
            text = text.replace(secret, mask)
            if escapes and not (secret.isascii() and secret.isalnum()):
                if secret not in self._escaped:
                    self._escaped[secret] = re.compile("".join(map(_any_spelling, secret)))
                text = self._escaped[secret].sub(mask, text)
        return text

    def redact_within(self, data: Any, mask: str = MASK) -> Any:
        """Each string of JSON-like data, keys too."""
        if isinstance(data, str):
            return self.redact(data, mask)
        if isinstance(data, dict):
            within = partial(self.redact_within, mask=mask)
            return {within(key): within(item) for key, item in data.items()}
        if type(data) in (list, tuple):
            return type(data)(self.redact_within(item, mask) for item in data)
        return data

    def settled(self, text: str, least: int) -> str:
        """Redacted, less an end of `least` or more characters that may grow into a secret."""
        text = self.redact(text)
        spellings = {s for one in self._longest_first for s in (one, _percent_encoded(one))}
        spellings = {s for s in spellings if s[:least] in text[-len(s) :]}
        begun = (n for s in spellings for n in range(least, len(s)) if text.endswith(s[:n]))
        return text[: len(text) - max(begun, default=0)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._longest_first)


def _percent_encoded(text: str) -> str:
    return quote(text, safe="", errors="replace")


def _any_spelling(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    percent = "".join(f"%(?:25)?{byte:02x}" for byte in character.encode(errors="replace"))
    written = dict.fromkeys([json.dumps(character)[1:-1], f"\\{character}", character])
    if character == " ":
        written["+"] = None
    return f"(?:(?i:{percent})|{'|'.join(map(re.escape, written))})"
