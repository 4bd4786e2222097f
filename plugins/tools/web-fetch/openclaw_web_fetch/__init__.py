"""The `web_fetch` tool."""

import re
from importlib import import_module
from typing import Annotated, Literal

import trio
from pydantic import Field

from openclaw import Context, Host, ToolFilter, ToolResult, Turn, hookimpl, tool

from .pages import Page, source_of

KEPT_PAGES = 8
PARALLEL_EXTRACTIONS = 2
HAS_SCHEME = re.compile(r"[a-z][a-z\d+.-]*:(?!\d+([/?#]|$))", re.I)
SWITCHED_OFF = ToolFilter(reason="tools.web.fetch.enabled is false", deny=("web_fetch",))


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._extractions = trio.CapacityLimiter(PARALLEL_EXTRACTIONS)
        self._unfinished: dict[tuple[str, str, str], Page] = {}
        """Kept for reading on, since a page that is fetched again may have shifted."""

    @hookimpl
    async def build_context(self) -> Context | None:
        enabled = self._host.config.get("tools.web.fetch.enabled")
        return None if enabled else Context(filters=(SWITCHED_OFF,))

    @tool(group="web", repeatable=True)
    async def web_fetch(
        self,
        turn: Turn,
        url: str,
        extractMode: Literal["markdown", "text"] | None = None,
        maxChars: Annotated[int | None, Field(ge=1)] = None,
        offset: Annotated[int | None, Field(ge=0)] = None,
    ) -> ToolResult:
        """Read a web page as text."""
        await trio.to_thread.run_sync(import_module, ".download", __name__)  # httpx takes a while
        from openclaw.kit.fetch import FetchError

        from .download import download

        config, mode, start = self._host.config, extractMode or "markdown", offset or 0
        url = url.strip().strip("<>")
        url = url if HAS_SCHEME.match(url) else f"https://{url.lstrip('/')}"
        key = turn.session.id, url, mode
        page = self._unfinished.pop(key, None)
        if not (page and start):
            try:
                page = await download(config, url, mode, turn.message.is_private, self._extractions)
            except FetchError as error:
                source = source_of(url) if error.redirected else ""
                return ToolResult(text=str(error), is_error=True, untrusted=source)
        most = config.get("tools.web.fetch.maxChars")
        end = start + min(maxChars or most, most)
        if end < len(page.text):
            self._unfinished[key] = page
            if len(self._unfinished) > KEPT_PAGES:
                del self._unfinished[next(iter(self._unfinished))]
        return page.excerpt(start, end)
