import contextlib
import gzip
import itertools
import ssl
import tracemalloc
import zlib

import pytest
import trio
import trustme

from openclaw.kit import http
from openclaw.kit.fetch import FetchError, Refused, fetch
from openclaw.testing import Response

URL = "http://example.org/"


def redirect(location, status=302):
    return Response(status=status, headers={"Location": location, "Set-Cookie": "id=1"})


async def test_credentials_stay_with_their_site_and_cookies_are_dropped(claw, internet):
    answers = {"/": redirect("/next"), "/next": redirect("http://other.org/end")}
    first = internet.site("example.org", lambda request: answers[request.path])
    other = internet.site("other.org", Response(b"end", headers={"Content-Type": "Text/X; a=b"}))
    sent = {"X-Token": "t", "Accept": "text/x"}
    got = await fetch(claw.config(), "http://ann:pw@example.org/", headers=sent)
    assert (got.url, got.status, got.media_type) == ("http://other.org/end", 200, "text/x")
    assert {"x-token", "authorization"} <= first.requests[1].headers.keys()
    assert "cookie" not in first.requests[1].headers
    assert not {"x-token", "authorization", "cookie"} & other.requests[0].headers.keys()
    assert other.requests[0].headers["accept"] == "text/x"


async def test_posted_data_follows_a_redirect_only_within_its_site(claw, internet):
    answers = {"/": redirect("/moved", 308), "/moved": redirect("http://other.org/", 303)}
    first = internet.site("example.org", lambda request: answers[request.path])
    other = internet.site("other.org", Response())
    await fetch(claw.config(), URL, method="POST", content=b"news")
    seen = [(request.method, request.body) for request in first.requests + other.requests]
    assert seen == [("POST", b"news"), ("POST", b"news"), ("GET", b"")]
    answers["/"] = redirect("http://other.org/", 307)
    with pytest.raises(Refused, match=r"other\.org"):
        await fetch(claw.config(), URL, method="POST", content=b"news")
    assert len(other.requests) == 1


async def test_redirects_are_limited(claw, internet):
    server = internet.site("example.org", redirect("/loop"))
    with pytest.raises(FetchError, match="more than 2 redirects"):
        await fetch(claw.config(), URL, max_redirects=2)
    assert len(server.requests) == 3


async def test_an_endless_body_is_cut_or_refused(claw, internet):
    internet.site("example.org", lambda request: Response(itertools.repeat(b"x" * 999)))
    got = await fetch(claw.config(), URL, max_bytes=5000, truncate=True)
    assert (len(got.body), got.truncated) == (5000, True)
    with pytest.raises(FetchError, match="more than 5,000 bytes"):
        await fetch(claw.config(), URL, max_bytes=5000)


async def test_a_packed_body_is_never_unpacked_beyond_the_limit(claw, internet):
    config, bomb = claw.config(), gzip.compress(bytes(30_000_000))
    internet.page(b"")
    await fetch(config, URL)  # so that imports are not measured
    internet.page(bomb, Content_Encoding="gzip")
    tracemalloc.start()
    try:
        got = await fetch(config, URL, max_bytes=1000, truncate=True)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (got.body, got.truncated) == (bytes(1000), True)
    assert peak < 5_000_000


@pytest.mark.parametrize(
    ("coding", "body"),
    [
        ("gzip", gzip.compress(b"hello", mtime=0)),
        ("gzip", gzip.compress(b"hel", mtime=0) + gzip.compress(b"lo", mtime=0)),
        ("gzip", gzip.compress(b"hello", mtime=0) + b"\r\n"),
        ("deflate", zlib.compress(b"hello")),
        ("deflate", zlib.compress(b"hello", wbits=-15)),
        ("none", b"hello"),
    ],
    ids=["gzip", "members", "padded", "zlib", "bare", "none"],
)
async def test_packed_bodies_are_read(claw, internet, coding, body):
    internet.page(body, Content_Encoding=coding)
    got = await fetch(claw.config(), URL, max_bytes=5)
    assert (got.body, got.truncated) == (b"hello", False)


async def test_failures_name_the_host_and_never_the_path(claw, internet):
    async def failure():
        with pytest.raises(FetchError) as raised:
            await fetch(claw.config(), URL + "private-path")
        assert "example.org" in str(raised.value) and "private-path" not in str(raised.value)
        return str(raised.value)

    def cut():
        yield b"half"
        raise ConnectionError

    assert "not found" in await failure()
    internet.names["example.org"] = ["93.184.216.99"]
    assert "cannot be reached" in await failure()
    internet.site("example.org", Response(cut()))
    assert "broke the connection" in await failure()
    for coding, body in [("gzip", gzip.compress(b"hi")[:-5]), ("gzip", b"\xff" * 9), ("br", b"x")]:
        internet.page(body, Content_Encoding=coding)
        assert "cannot be read" in await failure()


async def test_the_deadline_covers_a_body_that_trickles(claw, internet):
    def trickle():
        while not server.closing.wait(0.01):
            yield b"x"

    server = internet.site("example.org", lambda request: Response(trickle()))
    with pytest.raises(FetchError, match=r"in full in 0\.2 s"):
        await fetch(claw.config(), URL, timeout=0.2)


async def test_the_next_address_is_tried(claw, internet):
    internet.site("example.org", Response(b"six"), "2606:4700::1")
    internet.names["example.org"].append("93.184.216.99")
    assert (await fetch(claw.config(), URL)).body == b"six"
    assert internet.attempts == [("93.184.216.99", 80), ("2606:4700::1", 80)]


async def test_a_certificate_is_checked_against_the_name(claw, internet, monkeypatch, nursery):
    authority, trusting = trustme.CA(), ssl.create_default_context()
    serving = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.configure_trust(trusting)
    authority.issue_cert("example.org").configure_cert(serving)
    monkeypatch.setattr(http, "_certificates", lambda: trusting)

    async def answer(stream):
        with contextlib.suppress(trio.BrokenResourceError):
            await stream.receive_some()
            await stream.send_all(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nsafe")

    await (door := trio.socket.socket()).bind(("127.0.0.1", 0))
    door.listen()
    listener = trio.SSLListener(trio.SocketListener(door), serving, https_compatible=True)
    await nursery.start(trio.serve_listeners, answer, [listener])
    internet.names |= dict.fromkeys(["example.org", "other.org"], ("93.184.216.1",))
    internet.doors["93.184.216.1", 443] = door.getsockname()[1]
    assert (await fetch(claw.config(), "https://example.org/")).body == b"safe"
    with pytest.raises(FetchError, match="certificate"):
        await fetch(claw.config(), "https://other.org/")
