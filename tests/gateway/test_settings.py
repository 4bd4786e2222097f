import datetime
import logging
import socket
import stat
from importlib import import_module

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from openclaw import ConfigError, OpenClawError
from openclaw.kit.client import GatewayError, connect, find_gateway, local_gateway
from openclaw.testing import Installation, serve_gateway


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("gateway.port", "http", "gateway.port must be of type integer"),
        ("plugins.entries.gateway.enabled", False, "openclaw plugins enable gateway"),
        ("gateway.bind", "custom", "Set gateway.customBindHost"),
        ("gateway.auth.mode", "password", "Set gateway.auth.password"),
        ("gateway.auth.token", "${UNSET_TOKEN}", "needs UNSET_TOKEN"),
        ("gateway.trustedProxies", ["nginx"], "gateway.trustedProxies: 'nginx'"),
        ("gateway.tls.enabled", True, "Set gateway.tls.certPath"),
        ("gateway.tls", {"enabled": True, "certPath": "a", "keyPath": "b"}, "as PEM files"),
    ],
)
async def test_a_wrong_setting_is_named_with_its_remedy(claw, path, value, cause):
    claw.set(path, value)
    with pytest.raises(ConfigError, match=cause):
        await serve_gateway(claw).__aenter__()


async def test_tls_is_served_and_local_commands_trust_its_certificate(claw, serve):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=claw.example"), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (claw.state / "c.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    (claw.state / "k.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    claw.set("gateway.tls", {"enabled": True, "certPath": "c.pem", "keyPath": "k.pem"})
    async with serve() as served:
        assert served.gateway.url.startswith("https://")
        elsewhere = f"wss://localhost:{served.gateway.port}"
        with pytest.raises(GatewayError, match=r"(?i)certificate"):
            await connect(await find_gateway(claw.config(), url=elsewhere, secret="x")).__aenter__()
        async with connect(claw.config()) as client:
            assert await client.call("agents.list")


async def test_a_client_elsewhere_signs_and_is_given_only_the_secret_meant_for_it(
    claw, serve, secret, tmp_path
):
    laptop = Installation(tmp_path / "laptop")
    laptop.set("gateway.auth.token", "the-laptops-own-secret")
    assert await find_gateway(laptop.config()) is None
    async with serve() as served:
        url = served.gateway.url.replace("http", "ws")
        laptop.set("gateway.remote", {"url": url, "token": secret})
        laptop.set("gateway.mode", "remote")
        for _ in range(2):
            async with connect(laptop.config()) as client:
                [paired] = (await client.call("device.pair.list"))["paired"]
                assert paired["deviceId"] == client.device
        with pytest.raises(OpenClawError, match="No secret is known"):
            await find_gateway(laptop.config(), url=f"{url}/other")
        laptop.env |= {"OPENCLAW_GATEWAY_URL": f"{url}/env", "OPENCLAW_GATEWAY_TOKEN": "from-env"}
        found = await find_gateway(laptop.config())
        assert (found.url, found.secret) == (f"{url}/env", "from-env")
    assert local_gateway(claw.config()) is None
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        laptop.env["OPENCLAW_GATEWAY_URL"] = f"ws://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(GatewayError, match="nothing listens there"):
            await connect(laptop.config()).__aenter__()


async def test_the_log_rotates_privately_and_holds_no_secret(claw, serve, secret, monkeypatch):
    async with serve():
        logs, follower = map(import_module, ("openclaw_gateway.logs", "openclaw_gateway.cli.logs"))
    log = logging.getLogger("openclaw")
    for logger in (log, logging.getLogger()):
        monkeypatch.setattr(logger, "handlers", [])
        monkeypatch.setattr(logger, "propagate", logger.propagate)
    monkeypatch.setattr(logs, "FILE_BYTES", 300)
    monkeypatch.setattr(follower, "POLL_SECONDS", 0)
    claw.set("logging", {"file": "~/my/claw.log", "level": "warn", "consoleLevel": "silent"})
    logs.start_logging(claw.config(), verbose=False)
    log.setLevel(logging.NOTSET)
    growth, followed = follower._growth(claw.home / "my/claw.log"), ""
    for number in range(30):
        log.info("too fine")
        log.warning("n%d %s\n2026 error forged\x1b[2J", number, secret, exc_info=ValueError(secret))
        followed += next(growth) + next(growth)
    logging.getLogger().handlers[0].close()
    files = list((claw.home / "my").iterdir())
    assert len(files) == 5 and {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    records = [line.split(" ", 1)[1] for line in followed.splitlines() if line[0] != " "]
    assert records == [f"warning n{number} [redacted]" for number in range(30)]
    assert secret not in followed and "\x1b" not in followed and "ValueError" in followed
