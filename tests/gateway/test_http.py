import json
import socket
import subprocess
import sys

import httpx
import pytest
import trio
from starlette.responses import JSONResponse, PlainTextResponse, StreamingResponse

from openclaw import OpenClawError
from openclaw.services import Gateway, HealthCheck, HttpRoute, RequestError, read_json
from openclaw.testing import until


async def echo(request):
    return JSONResponse(read_json(await request.body()) | request.path_params)


def says(text, path, **options):
    async def handle(request):
        return PlainTextResponse(text)

    return HttpRoute(path=path, handle=handle, **options)


ECHO = HttpRoute(path="/echo/{n:int}", handle=echo, methods=("POST",), max_body=200_000)
PRIVATE = says("private", "/private")


async def test_a_route_needs_the_secret_unless_it_is_public(serve):
    async with serve(ECHO, PRIVATE, says("open", "/open", public=True)) as served:
        assert await served.http("POST", "/echo/7", {"a": 1}) == (200, '{"a":1,"n":7}')
        for token in ("", "wrong", "wröng"):
            status, text = await served.http("GET", "/private", token=token)
            assert (status, json.loads(text)["error"]["type"]) == (401, "unauthorized")
        foreign = {"Host": "hooks.example", "Origin": "https://hooks.example"}
        assert await served.http("GET", "/open", token="", headers=foreign) == (200, "open")
        assert await served.http("GET", "/healthz", token="") == (
            200,
            '{"ok":true,"status":"live"}',
        )
        assert await served.http("HEAD", "/private") == (200, "")
        assert (await served.http("GET", "/echo/7"))[0] == 405
        assert (await served.http("GET", "/nothing"))[0] == 404


async def test_foreign_hosts_and_origins_are_refused_even_with_the_secret(claw, serve):
    claw.set("gateway.controlUi.allowedOrigins", ["https://Claw.example/"])
    async with serve(PRIVATE) as served:
        own = f"localhost:{served.gateway.port}"
        for headers, status in [
            ({"Host": own, "Origin": f"http://{own}"}, 200),
            ({"Host": "[::1]:1"}, 200),
            ({"Host": "claw.example", "Origin": "https://claw.example"}, 200),
            ({"Origin": "https://claw.example"}, 200),
            ({"Host": "evil.example", "Origin": "http://evil.example"}, 403),
            ({"Host": "127.0.0.1.evil.example"}, 403),
            ({"Host": "203.0.113.9"}, 403),
            ({"Host": "["}, 403),
            ({"Origin": "https://evil.example"}, 403),
            ({"Origin": "http://127.0.0.1:1"}, 403),
            ({"Origin": "null"}, 403),
        ]:
            assert (await served.http("GET", "/private", headers=headers))[0] == status, headers


async def test_failed_logins_lock_an_address_out_but_not_the_owner_on_loopback(claw, serve, secret):
    claw.set("gateway.auth.rateLimit.maxAttempts", 2)
    claw.set("gateway.trustedProxies", ["127.0.0.0/8"])
    async with serve(PRIVATE) as served:

        async def tries(tokens, via=None):
            headers = {"X-Forwarded-For": via} if via else {}
            return [
                (await served.http("GET", "/private", token=t, headers=headers))[0] for t in tokens
            ]

        assert await tries(["", "", "", "x", "x", "x", secret]) == [401] * 5 + [429, 200]
        assert await tries(["x", "x", secret], "203.0.113.9") == [401, 401, 429]
        assert await tries([secret], "198.51.100.1, 203.0.113.9") == [429], "a made-up first hop"
        assert await tries([secret], "203.0.113.10") == [200]
        claw.clock.advance(301)
        assert await tries([secret], "203.0.113.9") == [200]


async def test_an_untrusted_proxy_cannot_name_a_new_address_for_each_guess(claw, serve, secret):
    claw.set("gateway.auth.rateLimit", {"maxAttempts": 2, "exemptLoopback": False})
    async with serve(PRIVATE) as served:
        for number, (token, status) in enumerate([("x", 401), ("x", 401), (secret, 429)]):
            headers = {"X-Forwarded-For": f"203.0.113.{number}"}
            assert (await served.http("GET", "/private", token=token, headers=headers))[0] == status
        for token, status in [("x", 401), ("x", 401), (secret, 429), (served.gateway.token, 200)]:
            assert (await served.http("GET", "/private", token=token))[0] == status


async def test_a_large_body_is_refused_and_the_refusal_arrives(serve, secret, monkeypatch):
    async def endless():
        for _ in range(100):
            yield b" " * 50_000

    async with serve(ECHO) as served, httpx.AsyncClient(trust_env=False, verify=False) as client:
        monkeypatch.setattr("openclaw_gateway.exchange.LINGER_SECONDS", 60)  # to send it all in
        status, text = await served.http("POST", "/echo/1", b" " * 5_000_000)
        assert status == 413 and "200000 bytes" in text
        assert (await served.http("POST", "/echo/1", b" " * 5_000_000, token="wrong"))[0] == 401
        url, headers = f"{served.gateway.url}/echo/1", {"Authorization": f"Bearer {secret}"}
        assert (await client.post(url, content=endless(), headers=headers)).status_code == 413
        assert (await served.http("POST", "/echo/1", b"[" * 100_000))[0] == 400


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not JSON"),
        (b"{", "not JSON"),
        (b'{"a": "\xff"}', "not JSON"),
        (b'{"a": NaN}', "not a finite"),
        (b'{"a": 1e999}', "not a finite"),
        (b"[1]", "must be an object"),
        (b'{"a":' + b"[" * 64 + b"]" * 64 + b"}", "more than 64 deep"),
        (b'{"a":' * 50_000, "more than 64 deep"),
    ],
    ids=range(8),
)
def test_bad_json_is_refused_with_its_cause(data, cause):
    with pytest.raises(RequestError, match=cause):
        read_json(data)


def test_json_as_clients_really_send_it_is_read():
    assert read_json(b'\xef\xbb\xbf{"a": "\\ud83e\\udd9e \\ud83e"}') == {"a": "🦞 \ufffd"}
    assert read_json('{"a":' + "[" * 63 + "]" * 63 + "}")


async def test_a_failing_handler_tells_no_secret_and_stops_nothing(serve, secret, caplog):
    async def broken_stream():
        yield b"half"
        raise ValueError

    async def handle(request):
        if request.path_params["how"] == "stream":
            return StreamingResponse(broken_stream())
        raise {"bug": ValueError, "known": OpenClawError}[request.path_params["how"]](f"a {secret}")

    async with serve(HttpRoute(path="/fail/{how}", handle=handle)) as served:
        status, text = await served.http("GET", "/fail/bug")
        assert status == 500 and secret not in text and "GET /fail/bug failed" in caplog.text
        status, text = await served.http("GET", "/fail/known")
        assert (status, json.loads(text)["error"]["message"]) == (503, "a [redacted]")
        with pytest.raises(Exception, match=r"IncompleteRead|reset"):
            await served.http("GET", "/fail/stream")
        async with await trio.open_tcp_stream("127.0.0.1", served.gateway.port) as junk:
            await junk.send_all(b"\x16\x03\x01 not HTTP\r\n\r\n")
            assert b" 400 " in await junk.receive_some()
        assert (await served.http("GET", "/healthz"))[0] == 200


@pytest.mark.slow
async def test_a_connection_ends_when_its_client_has_left(serve, monkeypatch):
    links, left = [], trio.Event()

    async def handle(request):
        links.append(request.scope["state"]["link"])
        await left.wait()
        return PlainTextResponse("")

    async with serve():
        monkeypatch.setattr("openclaw_gateway.listening.IDLE_SECONDS", 3600)
    async with serve(HttpRoute(path="/", handle=handle, public=True)) as served:
        async with await trio.open_tcp_stream("127.0.0.1", served.gateway.port) as impatient:
            await impatient.send_all(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
            await until(lambda: links)
        left.set()
        for _ in range(20):
            await served.http("GET", "/")
        await until(lambda: all(link.ended.is_set() for link in links))


async def test_mounted_routes_come_and_go(serve, free_port):
    async with serve(says("all", "/{rest:path}"), PRIVATE) as served:
        mount = served.host.service(Gateway).mount
        async with mount(says("hook", "/hook")):
            assert await served.http("GET", "/hook") == (200, "hook")
            with pytest.raises(OpenClawError, match="/hook is already served"):
                await mount(says("again", "/hook")).__aenter__()
        assert await served.http("GET", "/hook") == (200, "all")

        port = free_port()
        with pytest.raises(OpenClawError, match=f"Port {served.gateway.port} .* is taken"):
            await mount(says("", "/x", address=("127.0.0.1", served.gateway.port))).__aenter__()
        served.gateway.port, address = port, ("127.0.0.1", port)
        for _ in range(2):
            async with mount(says("one", "/one", address=address, public=True)):
                async with mount(says("two", "/two", address=address)):
                    assert (await served.http("GET", "/two", token=""))[0] == 401
                assert await served.http("GET", "/one", token="") == (200, "one")
                assert (await served.http("GET", "/private"))[0] == 404
        socket.create_server(address).close()


async def test_readyz_names_the_vital_checks_that_fail(serve):
    wrong = []

    async def check():
        return wrong

    async def broken():
        raise ValueError

    checks = [
        HealthCheck(name="disk", check=check, vital=True),
        HealthCheck(name="x", check=broken),
    ]
    async with serve(*checks) as served:
        assert (await served.http("GET", "/readyz", token=""))[0] == 200
        wrong.append("/private/path is full")
        status, text = await served.http("GET", "/readyz", token="")
        assert (status, json.loads(text)["failing"]) == (503, ["disk"]) and "/private" not in text


@pytest.mark.slow
def test_a_host_that_is_no_gateway_imports_no_server(claw):
    program = """if True:
        import sys, trio
        from openclaw import Host
        async def main():
            async with Host.open(serve="all"):
                print(*sys.modules)
        trio.run(main)
    """
    done = subprocess.run(
        [sys.executable, "-c", program], env=claw.env, capture_output=True, text=True
    )
    loaded = set(done.stdout.split())
    assert "openclaw_rpc" in loaded, done.stderr
    assert not loaded & {"hypercorn", "starlette", "openclaw_rpc.chat"}
    # The package itself holds only the doctor's check.
    assert [name for name in loaded if name.startswith("openclaw_gateway.")] == []
