"""Decides whether a URL may be fetched, and from which addresses."""

import re
import socket
from dataclasses import dataclass
from ipaddress import ip_network
from urllib.parse import unquote

import httpx
import trio

from openclaw import Config, ConfigError, OpenClawError
from openclaw.kit.addresses import Address, is_public, looks_public, parse_address

SETTINGS = "plugins.entries.core.config.fetch"
LONGEST_URL = 8192
RESOLVE_SECONDS = 15
PORTS = {"http": 80, "https": 443}
USUAL_FAKE_RANGE = ip_network("198.18.0.0/15")
_HOST_AND_PORT = re.compile(r"(?P<host>[a-z0-9_.-]+|\[[0-9a-f:.]+\])(:(?P<port>[0-9]+))?")
# A browser ends the host at a backslash and httpx does not, so they would differ on who it is.
_AMBIGUOUS = re.compile(r"[^/]*//[^/?#]*[\\\s]")


class FetchError(OpenClawError):
    """No answer was had. Its message shows no more of the URL than the host."""

    redirected = False
    """A site chose the host that the message names, so the message is outside text."""


class Refused(FetchError):
    """The address is not allowed. Nothing was sent to it, and trying again will not help."""


@dataclass(frozen=True)
class Target:
    url: httpx.URL
    addresses: tuple[Address, ...]
    """Those that were checked. Empty if only the proxy can look the name up."""
    is_named: bool
    """The owner has listed it in `allowHosts`."""


async def check(config: Config, url: str, *, for_owner: bool = False) -> tuple[str, ...]:
    """The addresses that `fetch` would connect to; it raises as `fetch` does.

    Connect to one of these, and not to the name, whose next answer may differ. There are none if
    only the proxy can look the name up.
    """
    target = await admit(config, parse(config, url), for_owner=for_owner)
    return tuple(map(str, target.addresses))


def parse(config: Config, text: str, base: httpx.URL | None = None) -> httpx.URL:
    if len(text := text.strip()) > LONGEST_URL:
        raise Refused(f"The URL is longer than {LONGEST_URL} characters. Shorten it.")
    if _holds_secret(config, text):
        raise Refused("The URL holds one of this gateway's secrets. Leave it out.")
    try:
        url = base.join(text) if base else httpx.URL(text)
        if url.scheme not in PORTS:
            raise Refused("Only http and https URLs are fetched. Write it like https://example.org")
        if url.host and not _AMBIGUOUS.match(text) and 0 < port_of(url) < 2**16:
            return url
    except (httpx.InvalidURL, ValueError):
        pass
    raise Refused("That is not a valid public URL. Write it like https://example.org/page")


async def admit(config: Config, url: httpx.URL, *, for_owner: bool) -> Target:
    settings, host = config.get(SETTINGS, {}), host_of(url)
    is_named = for_owner and any(_names(entry, url) for entry in settings.get("allowHosts", ()))
    if not (is_named or looks_public(host)):
        raise _not_public(f"{host} is a private or local address")
    if (literal := parse_address(host)) is not None:
        return Target(url, (literal,), is_named)
    if not (addresses := await _resolve(host)) and (is_named or not settings.get("proxy")):
        raise FetchError(f"The name {host} was not found. Check its spelling, and the network.")
    for address in () if is_named else addresses:
        if is_public(address) or _is_fake(address, settings.get("fakeIpRanges", ())):
            continue
        if address in USUAL_FAKE_RANGE:
            raise Refused(
                f"{host} leads to an address that is not public, as with a fake-IP resolver. "
                f'If you use one, add "{USUAL_FAKE_RANGE}" to {SETTINGS}.fakeIpRanges.'
            )
        raise _not_public(f"{host} leads to a private or local address")
    return Target(url, addresses, is_named)


def host_of(url: httpx.URL) -> str:
    return url.raw_host.decode("ascii").lower().removesuffix(".")


def port_of(url: httpx.URL) -> int:
    return PORTS[url.scheme] if url.port is None else url.port


def _not_public(cause: str) -> Refused:
    return Refused(
        f"{cause}, and only public ones are fetched. "
        f"The owner can allow it in {SETTINGS}.allowHosts."
    )


def _holds_secret(config: Config, text: str) -> bool:
    while config.redact(text) == text:
        if (decoded := unquote(text)) == text:
            return False
        text = decoded
    return True


def _names(entry: str, url: httpx.URL) -> bool:
    if not (listed := _HOST_AND_PORT.fullmatch(entry.lower())):
        raise ConfigError(
            f'"{entry}" in {SETTINGS}.allowHosts is no host. '
            "Write it like nas.lan, 10.0.0.5:8080 or [fd00::1]."
        )
    is_host = listed["host"].strip("[]").removesuffix(".") == host_of(url)
    return is_host and listed["port"] in (None, str(port_of(url)))


def _is_fake(address: Address, ranges: list[str]) -> bool:
    try:
        return any(address in ip_network(written, strict=False) for written in ranges)
    except ValueError as error:
        raise ConfigError(
            f"{SETTINGS}.fakeIpRanges: {error}. Write it like {USUAL_FAKE_RANGE}."
        ) from None


async def _resolve(name: str) -> tuple[Address, ...]:
    """IPv4 comes first: a missing route fails at once, but broken IPv6 hangs."""
    try:
        with trio.fail_after(RESOLVE_SECONDS):
            answers = await trio.socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError, trio.TooSlowError):
        return ()
    addresses = []
    for written in dict.fromkeys(str(answer[4][0]) for answer in answers):
        if (address := parse_address(written)) is None:
            raise Refused(f"{name} leads to something that is no public address. Check the DNS.")
        addresses.append(address)
    return tuple(sorted(addresses, key=lambda address: address.version))
