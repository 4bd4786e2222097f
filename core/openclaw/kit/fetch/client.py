"""Sends a request to the addresses that were checked, and checks each redirect afresh."""

import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

import httpx
import trio
from socksio import SOCKSError

from openclaw import Config
from openclaw.kit import http

from .body import read_body
from .guard import SETTINGS, FetchError, Refused, Target, admit, host_of, parse, port_of

HEADERS_FOR_ANY_HOST = ("accept", "accept-encoding", "accept-language", "user-agent")
NEXT_ADDRESS_SECONDS = 5


@dataclass(frozen=True, kw_only=True)
class Fetched:
    """An answer of any status. All of it is a stranger's text."""

    url: str
    """After redirects, with no name or password."""
    status: int
    headers: Mapping[str, str]
    """By lower-case name."""
    body: bytes
    truncated: bool

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()


async def fetch(
    config: Config,
    url: str,
    *,
    method: str = "GET",
    headers: Mapping[str, str] | None = None,
    content: bytes = b"",
    max_bytes: int = 5 * 1024 * 1024,
    truncate: bool = False,
    max_redirects: int = 5,
    timeout: float = 30,
    for_owner: bool = False,
) -> Fetched:
    """Raises `Refused` for an address that is not public, and `FetchError` for other failures.

    `max_bytes` counts after unpacking; a larger body is an error, or with `truncate` is cut.
    `timeout` covers everything. Only `for_owner` are the private hosts in `allowHosts` reached.
    """
    usual = {"user-agent": "OpenClaw", "accept-encoding": "gzip"}
    sent = usual | {name.lower(): value for name, value in (headers or {}).items()}
    here, redirects = parse(config, url), 0
    try:
        with trio.move_on_after(timeout):
            while redirects <= max_redirects:
                target = await admit(config, here, for_owner=for_owner)
                for_owner = target.is_named  # a public site may not send us on to a private host
                async with _exchange(config, target, method, sent, content) as response:
                    if not response.has_redirect_location:
                        return await _read(here, response, max_bytes, truncate)
                redirects += 1
                earlier, here = here, parse(config, response.headers["location"], here)
                if response.status_code < 307 and method != "HEAD":
                    method, content = "GET", b""
                    sent.pop("content-type", None)
                if not _is_same_site(earlier, here):
                    if content:
                        raise Refused(f"The data would go on to {here.host}. Use that address.")
                    sent = {name: sent[name] for name in HEADERS_FOR_ANY_HOST if name in sent}
            raise FetchError(
                f"There were more than {max_redirects} redirects, the last to {here.host}. "
                "The site may need cookies or a login."
            )
        raise FetchError(f"{here.host} did not answer in full in {timeout:g} s. Try again later.")
    except FetchError as error:
        error.redirected = redirects > 0
        raise


def _is_same_site(old: httpx.URL, new: httpx.URL) -> bool:
    doors = [(url.scheme, port_of(url)) for url in (old, new)]
    upgraded = doors == [("http", 80), ("https", 443)]
    return host_of(old) == host_of(new) and (doors[0] == doors[1] or upgraded)


@asynccontextmanager
async def _exchange(
    config: Config, target: Target, method: str, headers: Mapping[str, str], content: bytes
) -> AsyncIterator[httpx.Response]:
    """Each has a client of its own, so no cookie or connection outlives it."""
    url = target.url
    proxy = None if target.is_named else config.get(f"{SETTINGS}.proxy")
    places = [url] if proxy else [url.copy_with(host=str(one)) for one in target.addresses]
    # The first client loads the certificates.
    client = await trio.to_thread.run_sync(partial(http.client, proxy=proxy, trust_env=False))
    try:
        async with client:
            for place in places:
                is_last = place is places[-1]
                request = client.build_request(
                    method,
                    place,
                    headers={**headers, "host": url.netloc.decode("ascii")},
                    content=content or None,
                    timeout=httpx.Timeout(None, connect=None if is_last else NEXT_ADDRESS_SECONDS),
                    extensions={} if proxy else {"sni_hostname": host_of(url)},
                )
                try:
                    response = await client.send(request, stream=True)
                    break
                except (httpx.ConnectError, httpx.ConnectTimeout):
                    if is_last:
                        raise
            yield response
    except (httpx.HTTPError, httpx.InvalidURL, SOCKSError, OSError, ValueError) as error:
        raise FetchError(f"{url.host} {_explain(error, bool(proxy))}") from None


def _explain(error: Exception, through_proxy: bool) -> str:
    """Never in a protocol error's own words: they quote the peer, or a header."""
    if isinstance(error, httpx.DecodingError):
        return f"sent an answer that cannot be read: {error}. Try another address."
    if _is_about_a_certificate(error):
        return "has a certificate that is not valid for it. Check the address, and the clock."
    if through_proxy and isinstance(error, httpx.ConnectError | httpx.ProxyError | SOCKSError):
        return f"cannot be reached through the proxy. Check {SETTINGS}.proxy."
    if isinstance(error, httpx.ConnectError):
        return (
            "cannot be reached. Check the address and the network; "
            f"behind a proxy, set {SETTINGS}.proxy."
        )
    if isinstance(error, httpx.LocalProtocolError | UnicodeEncodeError):
        return "was not asked: a header has a character that HTTP cannot carry. Correct it."
    return "broke the connection off, or sent something that is not valid HTTP. Try again later."


def _is_about_a_certificate(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


async def _read(url: httpx.URL, response: httpx.Response, limit: int, truncate: bool) -> Fetched:
    body = await read_body(response, limit)
    if len(body) > limit and not truncate:
        raise FetchError(f"{url.host} sent more than {limit:,} bytes. Ask for something smaller.")
    return Fetched(
        url=str(url.copy_with(userinfo=b"")),
        status=response.status_code,
        headers=dict(response.headers),
        body=body[:limit],
        truncated=len(body) > limit,
    )
