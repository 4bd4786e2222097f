from urllib.parse import quote

import pytest

from openclaw import ConfigError
from openclaw.kit.fetch import FetchError, Refused, check, fetch
from openclaw.testing import Response

SETTINGS = "plugins.entries.core.config.fetch"
NOT_PUBLIC = """
    0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.9.9.9 169.254.1.1 172.31.0.1 192.0.0.8 192.0.2.1
    192.168.1.1 198.18.0.1 224.0.0.1 239.1.1.1 240.0.0.1 255.255.255.255
    :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:a00:1 ::ffff:0:7f00:1 ::ffff:0.0.0.0 64:ff9b::7f00:1
    64:ff9b:1::1 2002:7f00:1:: 2002::1 2001:0:4136:e378::1 2606:4700::5efe:a00:1 2001:db8::1
    fc00::1 fd12::1 fe80::1 fe80::1%eth0 2606:4700::1%eth0 fec0::1 ff02::1 ff0e::1
""".split()  # noqa: SIM905
OTHER_SPELLINGS = """
    2130706433 0x7f000001 0X7F.1 017700000001 0177.0.0.1 0177.1 127.1 127.0.1 0 0x 127.0.0.1.
    127。0。0。1 １２７.0.0.1 %31%32%37.0.0.1 4294967297 1.2.3.4.5 localhost LOCALHOST. a.localhost
    router printer.local db.internal example.org@127.0.0.1 127.0.0.1\\@example.org
    127.0.0.1#@example.org [fe80::1%25eth0]
""".split()  # noqa: SIM905


def redirect(location, status=302):
    return Response(status=status, headers={"Location": location})


def bracketed(address):
    return f"[{address}]" if ":" in address else address


async def test_no_notation_reaches_a_private_address(claw, internet):
    config = claw.config()
    internet.page("public")
    for host in [*map(bracketed, NOT_PUBLIC), *OTHER_SPELLINGS]:
        for attempt in (fetch, check):
            with pytest.raises(Refused, match="public"):
                await attempt(config, f"http://{host}/")
    assert internet.attempts == internet.lookups == []


async def test_every_answer_of_the_resolver_must_be_public(claw, internet):
    config = claw.config()
    internet.page("public")
    [public] = internet.names["example.org"]
    for answer in [*NOT_PUBLIC, "0x7f.1", "2130706433", "nonsense"]:
        for answers in ([answer], [public, answer]):
            internet.names["example.org"] = answers
            with pytest.raises(Refused, match="public"):
                await fetch(config, "http://example.org/", method="POST", content=b"{}")
    assert internet.attempts == []


async def test_public_addresses_pass_in_any_notation(claw, internet):
    config = claw.config()
    for address in ("100.128.0.1", "172.32.0.1", "2606:4700::1", "64:ff9b::808:808"):
        assert await check(config, f"http://{bracketed(address)}/") == (address,)
    assert await check(config, "http://0x5d.184.55297/") == ("93.184.216.1",)
    internet.names["xn--bcher-kva.de"] = ["2606:4700::1", "93.184.216.1"]
    assert await check(config, "https://Bücher.de./") == ("93.184.216.1", "2606:4700::1")
    assert internet.attempts == []


async def test_it_connects_to_the_very_address_that_was_checked(claw, internet):
    server = internet.site("example.org", redirect("/again"))
    [public] = internet.names["example.org"]
    internet.names["example.org"] = iter([[public], ["10.0.0.1"]]).__next__
    with pytest.raises(Refused, match="private"):
        await fetch(claw.config(), "http://example.org/")
    assert internet.attempts == [(public, 80)]
    assert server.requests[0].headers["host"] == "example.org"


@pytest.mark.parametrize(
    "location",
    ["http://127.1/", "//[::1]/", "http://inside.example.org/", "file:///x", "ftp://example.org"],
)
async def test_each_redirect_is_checked(claw, internet, location):
    internet.site("example.org", redirect(location))
    inside = internet.site("inside.example.org", Response(b"private"), "10.0.0.1")
    with pytest.raises(Refused) as refusal:
        await fetch(claw.config(), "http://example.org/")
    assert refusal.value.redirected
    assert len(internet.attempts) == 1 and not inside.requests


async def test_what_is_no_web_address_is_refused(claw, internet):
    config = claw.config()
    odd = ["", "file:///etc/x", "http://", "http://a.org:0", "http://a.org:99999", "http://a.org:x"]
    odd += ["http://a b.org", "http://a.org/\r\nX: y", "http://xn--/", "http://a.org/\ud800"]
    for url in [*odd, "http://a.org/" + "x" * 9000]:
        with pytest.raises(Refused):
            await fetch(config, url)
    assert internet.lookups == []


async def test_a_url_with_one_of_our_secrets_is_not_even_looked_up(claw, internet):
    claw.env["SOME_API_KEY"] = secret = "Dummy+key/0123456789"
    for spelling in (secret, quote(secret, safe=""), quote(quote(secret, safe=""))):
        with pytest.raises(Refused, match="secrets") as refusal:
            await fetch(claw.config(), f"https://example.org/?k={spelling}")
        assert "0123456789" not in str(refusal.value)
    assert internet.lookups == []


async def test_named_hosts_are_for_the_owner_and_for_no_site(claw, internet):
    claw.set(f"{SETTINGS}.allowHosts", ["NAS.lan:80", "[fd00::1]"])
    config = claw.config()
    nas = internet.site("nas.lan", Response(b"films"), "192.168.1.5")
    internet.site("example.org", redirect("http://nas.lan/"))
    for url, for_owner in [
        ("http://nas.lan/", False),
        ("http://nas.lan:81/", True),
        ("http://192.168.1.5/", True),
        ("http://example.org/", True),
    ]:
        with pytest.raises(Refused, match="allowHosts"):
            await fetch(config, url, for_owner=for_owner)
    assert not nas.requests
    assert (await fetch(config, "http://nas.lan/", for_owner=True)).body == b"films"
    assert await check(config, "http://[fd00::1]:8/", for_owner=True) == ("fd00::1",)


async def test_a_fake_ip_resolver_needs_an_opt_in_that_covers_only_public_names(claw, internet):
    internet.site("example.org", Response(b"hello"), "198.18.0.7")
    internet.names["router.lan"] = ["198.18.0.8"]
    with pytest.raises(Refused, match="fakeIpRanges"):
        await fetch(claw.config(), "http://example.org/")
    claw.set(f"{SETTINGS}.fakeIpRanges", ["198.18.0.0/15"])
    assert (await fetch(claw.config(), "http://example.org/")).body == b"hello"
    for url in ("http://198.18.0.7/", "http://router.lan/"):
        with pytest.raises(Refused):
            await fetch(claw.config(), url)
    assert len(internet.attempts) == 1


async def test_a_proxy_is_used_only_when_it_is_set_for_fetching(claw, internet, monkeypatch):
    proxy = internet.site("proxy", Response(b"by proxy"), "10.0.0.9", 3128)
    internet.page("direct")
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, "http://10.0.0.9:3128")
        claw.env[name] = "http://10.0.0.9:3128"
    assert (await fetch(claw.config(), "http://example.org/")).body == b"direct"

    claw.set(f"{SETTINGS}.proxy", "${HTTP_PROXY}")
    assert (await fetch(claw.config(), "http://unknown.example.org/a")).body == b"by proxy"
    internet.names["inside.example.org"] = ["10.0.0.1"]
    for host in ("inside.example.org", "127.1", "intranet"):
        with pytest.raises(Refused):
            await fetch(claw.config(), f"http://{host}/")
    assert [request.path for request in proxy.requests] == ["http://unknown.example.org/a"]
    internet.doors.clear()
    with pytest.raises(FetchError, match="through the proxy"):
        await fetch(claw.config(), "https://example.org/")


@pytest.mark.parametrize(
    ("key", "value"),
    [("allowHosts", ["http://nas.lan/x"]), ("fakeIpRanges", ["fake"]), ("proxy", "x")],
)
async def test_a_wrong_setting_is_named(claw, internet, key, value):
    claw.set(f"{SETTINGS}.{key}", value)
    internet.names["example.org"] = ["93.184.216.1" if key == "proxy" else "198.18.0.7"]
    with pytest.raises(ConfigError, match=key):
        await fetch(claw.config(), "http://example.org/", for_owner=True)
