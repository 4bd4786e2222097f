"""Fetches a URL, and makes a `Page` of whatever comes."""

import json
import re
import sys
from contextlib import suppress
from dataclasses import replace
from http.client import responses
from pathlib import Path

import trio

from openclaw import Config, OpenClawError
from openclaw.kit.child import output_of
from openclaw.kit.fetch import Fetched, fetch

from .charsets import decode
from .pages import Page

MAX_MEGABYTES = 5
ERROR_CHARS = 1000
EXTRACTOR = Path(__file__).absolute().with_name("extractor.py")
EXTRACT_SECONDS = 20
ACCEPT = "text/markdown, text/html;q=0.9, */*;q=0.8"
HTML_TYPES = ("text/html", "application/xhtml+xml")
VAGUE_TYPES = ("", "application/octet-stream")
TEXT_TYPE = re.compile(r"text/.*|.*[/+-](json\w*|ndjson|xml|yaml|toml|javascript|sql|sh)")
HTML_START = re.compile(r"\s*(<!--.{0,500}?-->\s*)?<(!doctype html|html|head|body)\b", re.I | re.S)
ADVICE = {
    401: "It needs a login, which this tool does not have.",
    403: "The site refuses this tool. Try another source.",
    404: "Check the URL.",
    410: "The page was removed. Try another source.",
    429: "The site wants fewer requests. Wait before you try again.",
}


async def download(
    config: Config, url: str, mode: str, for_owner: bool, extractions: trio.CapacityLimiter
) -> Page:
    fetched = await fetch(
        config,
        url,
        headers={"Accept": ACCEPT, "User-Agent": config.get("tools.web.fetch.userAgent")},
        max_bytes=MAX_MEGABYTES * 1024 * 1024,
        truncate=True,
        max_redirects=config.get("tools.web.fetch.maxRedirects"),
        timeout=config.get("tools.web.fetch.timeoutSeconds"),
        for_owner=for_owner,
    )
    async with extractions:
        page = await _readable(config, fetched, mode)
    # Before it is cut into parts, each of which might hold half of a secret.
    page = replace(page, text=config.redact(page.text))
    if 200 <= fetched.status < 300:
        return page
    return replace(page, text=page.text[:ERROR_CHARS], remarks=(_failure(fetched),), failed=True)


async def _readable(config: Config, fetched: Fetched, mode: str) -> Page:
    kind = fetched.media_type[:100]
    page = Page(url=fetched.url, status=fetched.status, media_type=kind)
    if not fetched.body:
        return replace(page, remarks=("The answer is empty.",))
    text = None
    if kind in VAGUE_TYPES or TEXT_TYPE.fullmatch(kind):
        text = await trio.to_thread.run_sync(decode, fetched, abandon_on_cancel=True)
    if text is None or (kind in VAGUE_TYPES and ("\0" in text or text.startswith("%PDF-"))):
        size = f"over {MAX_MEGABYTES} MB" if fetched.truncated else f"{len(fetched.body)} bytes"
        remark = f"This is not text but {kind or 'a binary file'} ({size}). Use another tool."
        return replace(page, remarks=(remark,), failed=True)
    if fetched.truncated:
        page = replace(page, remarks=(f"Only its first {MAX_MEGABYTES} MB were read.",))
    if not (kind in HTML_TYPES or (kind in VAGUE_TYPES and HTML_START.match(text))):
        return replace(page, text=text)
    if (found := await _extract(config, text, fetched.url, mode)) is None:
        remark = "Its HTML is too large or too deeply nested to be read. Try another page."
        return replace(page, remarks=(remark,), failed=True)
    if not found["text"]:
        remark = "It has no readable text. It may need JavaScript, which is not run here."
        page = replace(page, remarks=(*page.remarks, remark))
    return replace(page, title=found["title"], text=found["text"])


async def _extract(config: Config, html: str, url: str, mode: str) -> dict[str, str] | None:
    """In a process, since a thread that hostile HTML keeps busy could not be stopped."""
    order = json.dumps({"html": html, "url": url, "mode": mode}).encode()
    with trio.move_on_after(EXTRACT_SECONDS), suppress(OpenClawError):
        printed = await output_of(config, [sys.executable, "-P", str(EXTRACTOR)], input=order)
        return dict(json.loads(printed))
    return None


def _failure(fetched: Fetched) -> str:
    status, wait = fetched.status, fetched.headers.get("retry-after", "")
    usual = "The site has a fault. Try again later." if status >= 500 else "Try another address."
    said = f"HTTP {status} {responses.get(status, '')}".strip() + f". {ADVICE.get(status, usual)}"
    return f"{said} It asks for {wait[:10]} s." if wait.isdecimal() else said
