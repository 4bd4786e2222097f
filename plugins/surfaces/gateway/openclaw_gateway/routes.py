"""Which route serves a path."""

from typing import Any

from starlette.routing import compile_path

from openclaw import OpenClawError
from openclaw.services import HttpRoute


class _Entry:
    def __init__(self, route: HttpRoute) -> None:
        self.route = route
        self.methods = {method.upper() for method in route.methods}
        self.methods |= {"HEAD"} if "GET" in self.methods else set()
        self.pattern, _, self.convertors = compile_path(route.path)


class Routes:
    def __init__(self) -> None:
        self._entries: list[_Entry] = []

    def __bool__(self) -> bool:
        return bool(self._entries)

    def add(self, route: HttpRoute) -> None:
        try:
            if not route.path.startswith("/"):
                raise ValueError("it must begin with /")
            new = _Entry(route)
        except (AssertionError, ValueError) as error:
            raise OpenClawError(f'"{route.path}" is not a path to serve: {error}.') from None
        if any(e.route.path == route.path and e.methods & new.methods for e in self._entries):
            raise OpenClawError(f"The path {route.path} is already served. Choose another.")
        self._entries.append(new)
        # The longest fixed beginning wins, so that a catch-all hides nothing.
        self._entries.sort(key=lambda e: (bool(e.convertors), -len(e.route.path.partition("{")[0])))

    def remove(self, route: HttpRoute) -> None:
        self._entries = [entry for entry in self._entries if entry.route is not route]

    def find(self, method: str, path: str) -> tuple[HttpRoute, dict[str, Any]] | None:
        for entry in self._entries:
            if method in entry.methods and (match := entry.pattern.match(path)):
                found = match.groupdict().items()
                return entry.route, {k: entry.convertors[k].convert(v) for k, v in found}
        return None

    def methods(self, path: str) -> list[str]:
        return sorted({m for e in self._entries if e.pattern.match(path) for m in e.methods})
