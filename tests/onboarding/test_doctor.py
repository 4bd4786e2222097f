import json
import socket
import stat

import apsw
import pytest

from openclaw.testing.gateway import serve_gateway

from ..channels.telegram.stand_in import TelegramServer


@pytest.fixture
def claw(claw, model_server):
    claw.state.chmod(0o700)
    claw.env["OPENCLAW_GATEWAY_PORT"] = "0"
    claw.use(model_server)
    claw.config_path.chmod(0o600)
    return claw


@pytest.fixture
def doctor(run_main):
    return lambda *flags, code: json.loads(run_main("doctor", "--json", *flags, code=code).out)


def found(report):
    return {one["id"]: one for one in report["findings"] if one["severity"] != "info"}


def test_a_sound_installation_passes(run_main, model_server):
    printed = run_main("doctor", "--lint")
    assert "Nothing is wrong." in printed.out and not printed.err
    [passed] = (line for line in printed.out.splitlines() if line.startswith("ok"))
    assert all(name in passed for name in ("config", "models", "channels", "store", "plugins"))
    assert not model_server.requests


def test_each_fault_is_found_once_and_has_its_remedy(claw, run_main):
    claw.extension("broken", "import nothing_of_the_kind")
    claw.set("agents.defaults.model", {"primary": "anthropic/x", "fallbacks": ["off/x", "no/x"]})
    claw.set("gatewya", {"port": 1})
    taken, deaf = socket.create_server(("127.0.0.1", 0)), socket.socket()
    with TelegramServer() as telegram, taken, deaf:
        deaf.bind(("127.0.0.1", 0))
        claw.set("models.providers.off.baseUrl", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        claw.env["OPENCLAW_GATEWAY_PORT"] = str(taken.getsockname()[1])
        claw.set("channels.telegram", {"botToken": "1:wrong-token", "apiRoot": telegram.url})
        printed = run_main("doctor", "--json", code=1)
    report = json.loads(printed.out)
    remedies = {
        "config.doubtful": "openclaw.json",
        "models.key": "ANTHROPIC_API_KEY",
        "models.server": "models.providers.off.baseUrl",
        "models.unknown": "models.providers.no",
        "channels.probe": "BotFather",
        "gateway.port": "taken by another program",
        "plugins.fault": "openclaw plugins disable broken",
    }
    for kind, remedy in remedies.items():
        [finding] = (one for one in report["findings"] if one["id"] == kind)
        assert remedy in finding["remedy"]
    assert printed.out.count("gatewya") == 1 and not printed.err
    assert "wrong-token" not in printed.out and not report["ok"]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("bindings", [{"agentId": "Work", "match": {"channel": "telegram"}}]),
        ("broadcast", {"strategy": "parallel", "telegram:1": ["main", "work"]}),
        ("broadcast", {"telegram:1": {"agents": ["work"]}}),
        ("channels.telegram", {"enabled": False, "groups": {"-1": {"agentId": "work"}}}),
    ],
)
def test_a_route_to_an_agent_that_does_not_exist(claw, doctor, key, value):
    claw.set(key, value)
    assert found(doctor(code=1))["routing.agent"]["remedy"].endswith("agents add work")
    claw.set("agents.entries", {"main": {}, "work": {}})
    assert "routing.agent" not in found(doctor(code=0))


def test_only_lint_fails_on_a_warning(claw, doctor):
    claw.set("gatewya", {"port": 1})
    assert found(doctor(code=0)).keys() == {"config.doubtful"}
    assert not doctor("--lint", code=1)["ok"]


@pytest.mark.parametrize(
    "text", ["{ gateway: ", "[]", "{ agents: { defaults: { workspace: 1 } } }"]
)
def test_a_broken_config_is_a_finding_and_is_left_alone(claw, doctor, text):
    claw.config_path.write_text(text)
    report = doctor("--fix", code=1)
    [finding] = report["findings"]
    assert str(claw.config_path) in finding["remedy"] and not report["complete"]
    assert claw.config_path.read_text() == text


@pytest.mark.slow
def test_a_damaged_store_is_found_whether_or_not_it_opens(claw, doctor):
    doctor(code=0)
    store = claw.state / "python" / "store.sqlite"
    connection = apsw.Connection(str(store))
    connection.execute("CREATE TABLE spare(x); INSERT INTO spare VALUES (1)")
    page = connection.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'spare'").get
    size = connection.pragma("page_size")
    connection.close()
    with store.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    assert "backup restore" in found(doctor(code=1))["store.damaged"]["remedy"]
    store.write_bytes(b"no database" * 1000)
    assert "damaged" in found(doctor(code=1))["plugins.fault"]["remedy"]


@pytest.mark.slow
def test_fix_mends_what_is_safe_keeps_a_backup_and_says_so(claw, doctor):
    claw.set("plugins.entries.untrusted.config.askFirst", False)
    claw.set("channels.defaults.groupPolicy", "open")
    claw.config_path.write_text(before := f"// mine\n{claw.config_path.read_text()}")
    claw.config_path.chmod(0o646)
    fixable = {kind for kind, one in found(doctor(code=0)).items() if one["fixable"]}
    assert fixable == {"files.mode", "guards.untrusted"}
    assert claw.config_path.read_text() == before

    report = doctor("--fix", code=0)
    assert found(report).keys() == {"access.open-groups"}
    [backup] = claw.state.glob("python/doctor/*/*")
    assert backup.read_text() == before and str(backup) in report["changes"][-1]
    assert len(report["changes"]) == 3
    assert claw.config_path.read_text() == before.replace("false", "true")
    assert stat.S_IMODE(claw.config_path.stat().st_mode) == 0o600
    assert doctor("--repair", "--yes", code=0)["changes"] == []


def test_a_plugin_adds_checks_and_one_that_breaks_has_not_passed(claw, doctor, run_main):
    claw.extension(
        "house",
        """
        from openclaw import hookimpl
        from openclaw.services import Check, HealthCheck, Risk

        async def door():
            return [Risk(id="door", severity="warn", message="Ajar.", remedy="Shut it.", fix=stuck)]

        def stuck():
            raise OSError("it is stuck")

        async def window():
            raise ValueError("no glass")

        async def roof():
            return ["It leaks. Mend it."]

        @hookimpl
        async def lifespan():
            checks = [Check(name=one.__name__, check=one) for one in (door, window)]
            yield [*checks, HealthCheck(name="roof", check=roof)]
        """,
    )
    report = doctor("--fix", code=1)
    assert found(report).keys() == {"door", "checks.failed", "roof.health"}
    assert report["failures"] == ["Could not mend door: OSError: it is stuck"]
    assert not list(claw.state.glob("python/doctor/*"))
    assert "Ajar" not in run_main("security", "audit").out


@pytest.mark.slow
async def test_a_running_gateway_keeps_its_port_and_probes_its_own_channels(claw, cli):
    with TelegramServer() as telegram:
        claw.set("channels.telegram", {"botToken": telegram.token, "apiRoot": telegram.url})
        assert "gateway.stopped" in found(await cli("doctor", "--json"))
        async with serve_gateway(claw) as gateway:
            claw.env["OPENCLAW_GATEWAY_PORT"] = str(gateway.port)
            assert {"gateway", "channels"} <= {*(await cli("doctor", "--json"))["passed"]}
            claw.config_path.write_text("{ broken")
            assert found(await cli("doctor", "--json", code=1)).keys() == {"config.broken"}
