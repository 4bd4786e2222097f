"""The manual's nginx example, on a real nginx."""

import datetime
import json
import os
import re
import shutil
import socket
import ssl
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pyjson5
import pytest
import trio
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from starlette.responses import PlainTextResponse
from websockets.trio.client import connect as open_socket

from openclaw import hookimpl
from openclaw.kit.client import Endpoint, GatewayError, connect
from openclaw.services import HttpRoute
from openclaw.testing import serve_gateway, until

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
MANUAL = (
    (Path(__file__).parents[2] / "docs/deployment.md").read_text().split("### Reverse proxy")[1]
)
SECRET = "proxy-secret-0123456789"


def example(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.S)[1]


def write_certificate(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=claw.example"), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (folder / "fullchain.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    (folder / "privkey.pem").write_bytes(private)


class Echo:
    @hookimpl
    async def lifespan(self):
        async def whom(request):
            return PlainTextResponse(request.client.host)

        yield HttpRoute(path="/whom", handle=whom, public=True)


@pytest.fixture
def nginx(tmp_path, free_port):
    started = []

    async def start(gateway_port):
        write_certificate(tmp_path)
        port = free_port()
        site = example("nginx").replace("listen 443", f"listen 127.0.0.1:{port}")
        site = site.replace("18789", str(gateway_port)).replace("/etc/ssl/claw", str(tmp_path))
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        paths = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (conf := tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid pid; error_log stderr; events {}"
            f"http {{ access_log off; {paths} {site} }}"
        )
        started.append(subprocess.Popen([NGINX, "-p", tmp_path, "-e", "stderr", "-c", conf]))

        def listens():
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                return True

        await until(listens, 20)
        return port

    yield start
    for process in started:
        process.terminate()
        process.wait()


@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
async def test_a_client_behind_nginx_is_not_local(claw, nginx, tmp_path):
    claw.set("gateway", pyjson5.loads(example("json5"))["gateway"] | {"auth": {"token": SECRET}})
    async with serve_gateway(claw, {"echo": Echo()}) as gateway:
        port = await nginx(gateway.port)
        certificate = str(tmp_path / "fullchain.pem")
        trust = ssl.create_default_context(cafile=certificate)
        trust.check_hostname = False

        way = httpx.AsyncHTTPTransport(verify=trust, local_address="127.0.0.9")
        async with httpx.AsyncClient(transport=way) as client:
            forged = {"X-Forwarded-For": "203.0.113.9", "Host": "claw.example"}
            answer = await client.get(f"https://127.0.0.1:{port}/whom", headers=forged)
            assert answer.text == "127.0.0.9"

        stream = await trio.open_tcp_stream("127.0.0.1", port)
        page = {"origin": "https://claw.example", "ssl": trust, "stream": stream}
        async with open_socket("wss://claw.example/", **page) as browser:
            assert json.loads(await browser.recv())["event"] == "connect.challenge"

        # It even calls the gateway 127.0.0.1.
        device = Endpoint(
            f"wss://127.0.0.1:{port}", SECRET, certificate=certificate, identity=os.urandom(32)
        )
        with pytest.raises(GatewayError) as refused:
            await connect(device).__aenter__()
        assert refused.value.code == "NOT_PAIRED"
        async with connect(claw.config()) as owner:
            [request] = (await owner.call("device.pair.list"))["pending"]
            await owner.call("device.pair.approve", {"requestId": request["requestId"]})
        async with connect(device) as client:
            assert (await client.call("health"))["ok"]
