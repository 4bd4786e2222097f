"""What search providers over HTTP share: their settings, the request and its usual failures."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any, ClassVar
from urllib.parse import urlsplit

import trio

from openclaw import ConfigError, Host, OpenClawError
from openclaw.kit.addresses import looks_public
from openclaw.services import SearchHit, WebSearch

__all__ = ["Answer", "HttpSearch"]

LARGEST_ANSWER = 5_000_000
LONGEST_QUOTE = 200
LONGEST_WAIT = 2


@dataclass(frozen=True)
class Answer:
    status: int
    body: Any
    """None if it is not JSON."""

    def at(self, *keys: str) -> Any:
        """None where the body has another shape."""
        found = self.body
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found

    def rows(self, *keys: str) -> Iterator[dict[str, Any]]:
        rows = self.at(*keys)
        return (
            (row for row in rows if isinstance(row, dict)) if isinstance(rows, list) else iter(())
        )

    def hits(self, *keys: str, snippet: str, published: str) -> list[SearchHit]:
        """From rows that have a `url`, a `title`, and two fields of these names."""
        names = {"url": "url", "title": "title", "snippet": snippet, "published": published}
        return [
            SearchHit(**{ours: str(row.get(theirs) or "") for ours, theirs in names.items()})
            for row in self.rows(*keys)
        ]


class HttpSearch(WebSearch):
    """Set up by `apiKey` and `baseUrl` under `plugins.entries.<name>.config.webSearch`."""

    title: ClassVar[str]
    key_variable: ClassVar[str] = ""
    """Empty if it needs no key."""
    url_variable: ClassVar[str] = ""
    usual_url: ClassVar[str] = ""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.section = f"plugins.entries.{self.name}.config.webSearch"

    def setting(self, key: str, variable: str = "") -> Any:
        config = self.host.config
        return config.get(f"{self.section}.{key}") or config.env.get(variable, "").strip()

    def is_configured(self) -> bool:
        if self.key_variable:
            return bool(self.setting("apiKey", self.key_variable))
        return bool(self.setting("baseUrl", self.url_variable))

    async def key(self) -> str:
        key = await self.host.config.secret(self.setting("apiKey", self.key_variable)) or ""
        if not ((key := key.strip()) and key.isascii() and key.isprintable()):
            raise self.bad_key("has a key that is blank or holds a stray character")
        return key

    async def request(self, method: str, path: str, **options: Any) -> Answer:
        """`options` are httpx's. No redirect is followed, since the key would go along."""
        url = await self._base_url() + path
        await trio.to_thread.run_sync(import_module, "openclaw.kit.fetch")  # httpx takes a while
        answer, wait = await self._send(method, url, options)
        if answer.status == 429 and wait is not None and wait <= LONGEST_WAIT:
            await trio.sleep(wait)
            answer, _ = await self._send(method, url, options)
        return answer

    def bad_key(self, cause: str = "refused the key") -> OpenClawError:
        place = self._place("apiKey", self.key_variable)
        return OpenClawError(f"{self.title} {cause}. Put a valid key in {place}.")

    def failure(self, answer: Answer, detail: object = None) -> OpenClawError:
        """For an answer with no meaning of this provider's own. `detail` is the reason it gave."""
        said = " ".join(self.host.config.redact(str(detail or "")).split())[:LONGEST_QUOTE]
        if answer.status == 429:
            cause, remedy = "is being asked too often", "Wait a minute, then search again"
        elif answer.status >= 500:
            cause, remedy = "failed", "Try again later"
        elif answer.status in (400, 422):
            cause, remedy = "refused the search", "Shorten the query, or leave filters out"
        else:
            cause, remedy = "gave no search results", f"Check the address in {self._url_place}"
        facts = ": ".join(filter(None, [f"HTTP {answer.status}", said.rstrip(".")]))
        return OpenClawError(f"{self.title} {cause} ({facts}). {remedy}.")

    async def _send(
        self, method: str, url: str, options: dict[str, Any]
    ) -> tuple[Answer, float | None]:
        from openclaw.kit.fetch.body import read_body
        from openclaw.kit.http import client, status_error, transport_errors

        headers = {"Accept": "application/json", "Accept-Encoding": "gzip"}
        seconds = self.host.config.get("tools.web.search.timeoutSeconds", 30)
        async with client(timeout=2 * seconds, headers=headers) as http:
            try:
                with transport_errors(self.title):
                    async with http.stream(method, url, **options) as response:
                        data = await read_body(response, LARGEST_ANSWER)
            except OpenClawError as error:
                raise OpenClawError(f"{error} Its address is set in {self._url_place}.") from None
        body = None
        with suppress(ValueError, RecursionError):
            body = json.loads(data)
        return Answer(response.status_code, body), status_error(self.title, response).retry_after

    async def _base_url(self) -> str:
        url = self.setting("baseUrl", self.url_variable) or self.usual_url
        if isinstance(url, dict) or "${" in url:  # a plain address must not become a secret
            url = await self.host.config.secret(url) or ""
        scheme = name = ""
        with suppress(ValueError):
            parts = urlsplit(url := url.strip())
            scheme, name = parts.scheme, "" if parts.query else parts.hostname or ""
        if scheme not in ("http", "https") or not name:
            raise ConfigError(f"{self._url_place} is no address. Write it as https://host/path.")
        if scheme == "http" and looks_public(name):
            raise ConfigError(f"{self._url_place} names a public host, so it must use https://.")
        return str(url).rstrip("/")

    @property
    def _url_place(self) -> str:
        return self._place("baseUrl", self.url_variable)

    def _place(self, key: str, variable: str) -> str:
        path, config = f"{self.section}.{key}", self.host.config
        return variable if config.env.get(variable) and not config.get(path) else path
