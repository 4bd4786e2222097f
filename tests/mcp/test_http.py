import datetime
import json
import ssl

import pytest
import trio
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from openclaw.testing import LoopbackServer, Response, until


@pytest.fixture
def remote(answer):
    """Streamable HTTP, with a session that a test can expire."""

    def respond(request):
        if request.headers.get("mcp-session-id") == server.frozen:
            server.closing.wait()
        if request.method != "POST":
            return Response(status=405)
        if request.headers.get("x-login", "open-sesame") != "open-sesame":
            return Response(b"who is " + request.headers["x-login"].encode(), 401)
        if request.headers.get("mcp-session-id", server.session) != server.session:
            return Response(status=server.for_old_sessions)
        if "id" not in request.json:
            return Response(status=202)
        body = answer(request.json, {"tools": ["echo"]})
        server.ran += [request.json] if request.json["method"] == "tools/call" else []
        return Response(body, headers={"Mcp-Session-Id": server.session})

    with LoopbackServer(respond) as server:
        server.session, server.for_old_sessions, server.ran = "first", 404, []
        server.frozen = "none"
        yield server


async def test_headers_are_sent_and_a_lost_session_is_replaced(claw, remote, use, caplog, problems):
    caplog.set_level("DEBUG")
    claw.env["LOGIN"] = "open-sesame"
    claw.set("mcp.servers.good", {"url": remote.url, "headers": {"X-Login": "${LOGIN}"}})
    claw.set("mcp.servers.bad", {"url": f"{remote.url}/in-path", "headers": {"X-Login": "guessed"}})
    claw.set("mcp.servers.odd", {"url": remote.url, "headers": {"X-Login": "two\nlines"}})
    async with claw.run() as chat:
        assert "ran echo" in (await use(chat, "good__echo")).text
        assert await problems(chat.host) == [
            'MCP server "bad": It answered HTTP 401. Check the credentials in its headers.',
            "MCP server \"odd\": Its header 'X-Login' must be one line of ASCII. Correct it.",
        ]
        remote.session = "second"
        assert "ran echo" in (await use(chat, "good__echo")).text

        remote.session, remote.for_old_sessions = "third", 400  # it may have been run
        assert "HTTP 400" in (await use(chat, "good__echo")).text
        assert "ran echo" in (await use(chat, "good__echo")).text
    assert len(remote.ran) == 3
    assert not [word for word in ("open-sesame", "guessed", "in-path") if word in caplog.text]


@pytest.mark.slow
async def test_a_session_that_freezes_is_left_behind(claw, remote, use, impatience, mock_clock):
    def was_sent():
        return sum(b"tools/call" in request.body for request in remote.requests) > 1

    mock_clock.rate = 1
    claw.set("mcp.servers.far.url", remote.url)
    async with claw.run({"impatience": impatience}) as chat:
        assert "ran echo" in (await use(chat, "far__echo")).text
        remote.frozen, remote.session = "first", "second"
        # First the call's time runs out, and then that of the check which follows it.
        for limit, said in [(60, "No answer came"), (30, "ran echo")]:
            late = await impatience.use(chat, "far__echo", mock_clock, skip=limit, once=was_sent)
            assert said in late.text


async def test_over_sse_a_refused_message_is_not_waited_for(claw, cli):
    def events():
        yield b"event: endpoint\ndata: /messages\n\n"
        server.closing.wait()

    def respond(request):
        stream = Response(events(), headers={"Content-Type": "text/event-stream"})
        return stream if request.method == "GET" else Response(status=503)

    with LoopbackServer(respond) as server:
        claw.set("mcp.servers.old", {"url": server.url, "transport": "sse"})
        assert "HTTP 503. Try later." in await cli("mcp", "probe", code=1)


async def test_certificates_both_ways(claw, remote, tmp_path, cli):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    day, now = datetime.timedelta(1), datetime.datetime.now(datetime.UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    (file := tmp_path / "both.pem").write_bytes(
        builder.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, form, serialization.NoEncryption())
    )
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=file)
    context.load_cert_chain(file)
    context.verify_mode, context.verify_flags = ssl.CERT_REQUIRED, ssl.VERIFY_DEFAULT
    remote._server.socket = context.wrap_socket(remote._server.socket, server_side=True)
    url = {"url": remote.url.replace("http", "https")}
    claw.set("mcp.servers.checked", url | {"clientCert": str(file)})
    claw.set("mcp.servers.nameless", url | {"sslVerify": False})
    claw.set("mcp.servers.known", url | {"sslVerify": False, "clientCert": str(file)})
    found = await cli("mcp", "doctor", "--probe", "--json", code=1)
    checked, known, nameless = found["servers"]
    assert "certificate verify failed" in json.dumps(checked["issues"])
    assert not nameless["ok"] and known["ok"] and "is not checked" in known["issues"][0]["message"]


async def test_a_server_that_has_only_the_protocol_of_2026(claw, use, offered):
    from hypercorn import Config
    from hypercorn.trio import serve
    from mcp.server.mcpserver import Context, MCPServer

    server = MCPServer("new", log_level=None)

    @server.tool()
    async def grow(context: Context) -> int:
        server.add_tool(lambda: "here", name="grown")
        await context.notify_tools_changed()
        return 1

    inner = server.streamable_http_app()

    async def app(scope, receive, send):
        if scope["type"] != "http" or b"mcp-method" in dict(scope["headers"]):
            return await inner(scope, receive, send)
        await send({"type": "http.response.start", "status": 400, "headers": []})
        return await send({"type": "http.response.body"})

    async def has_grown():
        return "new__grown" in await offered(chat)

    async with trio.open_nursery() as nursery:
        config = Config.from_mapping(bind=["127.0.0.1:0"], errorlog=None)
        [url] = await nursery.start(serve, app, config)
        claw.set("mcp.servers.new.url", f"{url}/mcp")
        async with claw.run() as chat:
            assert (await use(chat, "new__grow")).details == {"structuredContent": {"result": 1}}
            await until(has_grown)
        nursery.cancel_scope.cancel()
