"""Reads a request's JSON, and names the exact field when one is wrong."""

import json
from collections.abc import Collection
from typing import Any, TypeVar

from .errors import ApiError

T = TypeVar("T")
KINDS = {str: "a string", bool: "true or false", list: "a list", dict: "an object"}


class Fields:
    """One JSON object. A null counts as left out, and unknown fields are ignored."""

    def __init__(self, data: dict[str, Any], path: str = "") -> None:
        self.data, self._path = data, path

    def wrong(self, name: str, complaint: str) -> ApiError:
        return ApiError(f"`{self._path}{name}` {complaint}.", param=self._path + name)

    def get(self, name: str, kind: type[T]) -> T | None:
        value = self.data.get(name)
        if value is None or isinstance(value, kind):
            return value
        raise self.wrong(name, f"must be {KINDS[kind]}, not {shown(value)}")

    def need(self, name: str, kind: type[T]) -> T:
        if (value := self.get(name, kind)) is None:
            raise self.wrong(name, f"is missing. Give {KINDS[kind]}")
        return value

    def choice(self, name: str, choices: Collection[str], default: str | None = None) -> str:
        value = self.get(name, str) or default
        if value is None or value not in choices:
            raise self.wrong(name, f"must be one of {', '.join(choices)}, not {shown(value)}")
        return value

    def number(self, name: str, least: float, most: float) -> float | None:
        value: float | None = self.data.get(name)
        if value is not None and not (type(value) in (int, float) and least <= value <= most):
            raise self.wrong(name, f"must be a number from {least} to {most}, not {shown(value)}")
        return value

    def inner(self, name: str) -> "Fields":
        return Fields(self.get(name, dict) or {}, f"{self._path}{name}.")

    def each(self, name: str) -> "list[Fields]":
        found = []
        for number, item in enumerate(self.get(name, list) or ()):
            if not isinstance(item, dict):
                raise self.wrong(f"{name}[{number}]", f"must be an object, not {shown(item)}")
            found.append(Fields(item, f"{self._path}{name}[{number}]."))
        return found


def shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 80 else f"{text[:80]}…"
