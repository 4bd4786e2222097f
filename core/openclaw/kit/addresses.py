"""Which hosts belong to the public internet. Nothing here asks a resolver."""

import re
import socket
from ipaddress import IPv4Address, IPv6Address, ip_network

__all__ = ["looks_public", "parse_address"]

Address = IPv4Address | IPv6Address

# Written out, since `is_global` differs between Python's releases.
_NOT_PUBLIC = tuple(map(ip_network, (
    "0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12",
    "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15",
    "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3",
    "168.63.129.16/32",  # Azure's host agent
    "2001::/23", "2001:db8::/32", "3fff::/20",
)))  # fmt: skip
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_ISATAP = (b"\x00\x00\x5e\xfe", b"\x02\x00\x5e\xfe")
_NUMBERS = re.compile(r"(0x[0-9a-f]+|[0-9]+)(\.(0x[0-9a-f]+|[0-9]+)){0,3}")
_NAME = re.compile(r"([a-z0-9_-]+\.)+[a-z][a-z0-9-]+")
_LOCAL_ENDINGS = (
    ".arpa", ".corp", ".home", ".internal", ".intranet", ".invalid", ".lan", ".local",
    ".localdomain", ".localhost", ".onion", ".private", ".test",
)  # fmt: skip


def parse_address(host: str) -> Address | None:
    """The address in any notation, such as `0x7f.1` or `fe80::1%eth0`. None for a name."""
    host = host.lower().removesuffix(".")
    try:
        if ":" in host:
            return IPv6Address(host)
        return IPv4Address(socket.inet_aton(host)) if _NUMBERS.fullmatch(host) else None
    except (OSError, ValueError):
        return None


def is_public(address: Address) -> bool:
    """An IPv6 address that carries an IPv4 one is judged by that too."""
    if isinstance(address, IPv6Address):
        last_four = IPv4Address(address.packed[12:])
        if address.scope_id:
            return False
        if address.ipv4_mapped is not None or address in _NAT64:
            return is_public(last_four)
        tunnelled = [address.sixtofour, last_four if address.packed[8:12] in _ISATAP else None]
        if address not in _GLOBAL_UNICAST or not all(map(is_public, filter(None, tunnelled))):
            return False
    return not any(address in network for network in _NOT_PUBLIC)


def looks_public(host: str) -> bool:
    """For an address, or a name in ASCII. A name that looks public may still lead anywhere."""
    if (address := parse_address(host)) is not None:
        return is_public(address)
    name = host.lower().removesuffix(".")
    return bool(_NAME.fullmatch(name)) and not name.endswith(_LOCAL_ENDINGS)
