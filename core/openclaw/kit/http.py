"""What every adapter over HTTP needs: a client, and its failures as `DeliveryError`.

Some platforms put a secret in the URL, so no message or log line here shows more than its host.
"""

import logging
import math
import ssl
import sys
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal

from socksio import SOCKSError

from openclaw.errors import ConfigError, DeliveryError
from openclaw.services.gateway import RequestError, read_json

# httpx loads its command line, and with it rich and pygments, unless that import fails.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]

import httpx  # noqa: E402

__all__ = ["client", "download", "foreign_error", "object_in", "status_error", "transport_errors"]

_CONNECT_SECONDS = 10
_LOOPBACK = ("all://localhost", "all://127.0.0.1", "all://[::1]")
_NEVER_LEFT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


def client(*, proxy: str | None = None, timeout: float = 30, **options: Any) -> httpx.AsyncClient:
    """A client for `async with`. `options` are httpx's.

    With no `proxy`, `HTTPS_PROXY` and its kin apply to every host but this one.
    """
    logging.getLogger("httpx").addFilter(_hide_paths)
    try:
        return httpx.AsyncClient(
            proxy=proxy or None,
            mounts=None if proxy else dict.fromkeys(_LOOPBACK),
            timeout=httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            verify=_certificates(),
            **options,
        )
    except (ValueError, httpx.InvalidURL):
        where = "The proxy setting" if proxy else "HTTPS_PROXY, HTTP_PROXY, ALL_PROXY or NO_PROXY"
        raise ConfigError(
            f"{where} cannot be used. Write a proxy as http://host:port or socks5://host:port."
        ) from None
    except OSError as error:
        raise ConfigError(
            f"No certificates can be read ({error}). Correct SSL_CERT_FILE or SSL_CERT_DIR."
        ) from None


@contextmanager
def transport_errors(platform: str) -> Iterator[None]:
    """Around a request: `retry` if it never left, and `unknown` if its answer never came."""
    try:
        yield
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError) as error:
        raise DeliveryError(
            f"No request to {platform} can be made ({type(error).__name__}). "
            "Check its address and credentials in the config.",
            kind="retry",
        ) from None
    except SOCKSError:  # httpx lets it through
        raise DeliveryError(
            f"{platform} cannot be reached: the proxy does not speak SOCKS5. Check its address.",
            kind="retry",
        ) from None
    except _NEVER_LEFT as error:
        raise DeliveryError(
            f"{platform} cannot be reached ({_cause(error)}). Check the network and any proxy.",
            kind="retry",
        ) from None
    except httpx.RequestError as error:
        raise DeliveryError(
            f"{platform} did not answer ({_cause(error)}). Check the network and any proxy.",
            kind="unknown",
        ) from None


def status_error(platform: str, response: httpx.Response, detail: str = "") -> DeliveryError:
    """For a response that is no success. `detail` is the platform's own reason.

    A refused credential or a redirect is `retry`, since the user can mend the config.
    """
    status = response.status_code
    lasting = 400 <= status < 500 and status not in (401, 407, 408, 425, 429)
    kind: Literal["rejected", "retry"] = "rejected" if lasting else "retry"
    return DeliveryError(
        f"{platform} answered {status}: {detail or response.reason_phrase}",
        kind=kind,
        retry_after=_seconds(response.headers.get("Retry-After", "")),
    )


def object_in(response: httpx.Response) -> dict[str, Any] | None:
    """Its body as `read_json` gives it, or None if that refuses it."""
    try:
        return read_json(response.content)
    except RequestError:
        return None


def foreign_error(platform: str, response: httpx.Response, key: str) -> DeliveryError:
    """For a response that is not in the platform's own shape. `key` sets the API's address."""
    if response.is_server_error or response.status_code in (413, 429):
        return status_error(platform, response)
    return DeliveryError(
        f"{response.url.host} answered {response.status_code}, but not as {platform} does. "
        f"Check {key} and any proxy.",
        kind="unknown" if response.is_success else "retry",
    )


async def download(
    platform: str, session: httpx.AsyncClient, url: str, **options: Any
) -> AsyncGenerator[bytes, None]:
    """A file, piece by piece, for `Adapter.download`. `options` are httpx's, such as `headers`."""
    with transport_errors(platform):
        async with session.stream("GET", url, **options) as response:
            if not response.is_success:
                raise status_error(platform, response)
            async for chunk in response.aiter_bytes():
                yield chunk


def _seconds(header: str) -> float | None:
    try:
        seconds = float(header)
    except ValueError:
        return None
    return seconds if 0 < seconds < math.inf else None


def _cause(error: httpx.RequestError) -> str:
    # A protocol error quotes the peer's bytes, which may echo the URL.
    detail = "" if isinstance(error, httpx.ProtocolError) else str(error)
    return f"{error.request.url.host}: {detail or type(error).__name__}"


@cache
def _certificates() -> ssl.SSLContext:
    """Loading them takes long enough to notice, so all clients share one copy."""
    return httpx.create_ssl_context()


def _hide_paths(record: logging.LogRecord) -> bool:
    if isinstance(record.args, tuple):
        record.args = tuple(a.host if isinstance(a, httpx.URL) else a for a in record.args)
    return True
