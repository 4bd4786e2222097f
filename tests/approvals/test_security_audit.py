"""`openclaw security audit`."""

import stat

import pytest

from openclaw import OpenClawError, hookimpl
from openclaw.services import Confinement, SecurityCheck

STRONG = "0f3b9c1d7e5a48269b0c3d1e"
ONE_OWNER = {"dmPolicy": "allowlist", "allowFrom": ["1"]}
NO_CAPS = {"dailyUsd": False, "monthlyUsd": False}


class Box(Confinement):
    """Whether a real sandbox works depends on the machine."""

    works = True

    async def walls(self, turn):
        if not self.works:
            raise OpenClawError("Install one.")

    @hookimpl
    async def lifespan(self):
        yield self


@pytest.fixture
def found(claw):
    """The id and severity of each risk, with these settings."""
    claw.set("browser.enabled", False)  # its risks depend on the machine and the user

    async def look(settings=None, box=None):
        for path, value in ({"channels.memory": dict(ONE_OWNER)} | (settings or {})).items():
            claw.set(path, value)
        for path, mode in ((claw.state, 0o700), (claw.config_path, 0o600)):
            path.chmod(mode)
        async with claw.run({"sandbox": box or Box()}, serve=None) as running:
            checks = running.host.services(SecurityCheck)
            risks = [risk for check in checks for risk in await check.check()]
        assert all(risk.message.strip(".") and risk.remedy for risk in risks)
        return sorted(f"{risk.id} {risk.severity}" for risk in risks)

    return look


async def test_careful_settings_have_no_findings(claw, found):
    claw.env["TOKEN"] = STRONG
    careful = {"gateway.auth.token": "${TOKEN}", "channels.memory.dmPolicy": "pairing"}
    careful |= {"gateway.bind": "custom", "gateway.customBindHost": "::1"}
    careful |= {"commands.ownerAllowFrom": ["memory:1"], "channels.memory.allowFrom": ["1", "2"]}
    careful |= {"agents.defaults.sandbox.docker.binds": ["~:/home:ro"]}
    assert await found(careful | {"tools.elevated.enabled": False}) == []


async def test_a_channels_token_file_counts_as_a_secrets_file(claw, found):
    claw.write("bot.txt", "123:token")
    (token := claw.workspace / "bot.txt").chmod(0o604)
    account = ONE_OWNER | {"tokenFile": str(token)}
    risks = await found({"channels.telegram": ONE_OWNER | {"accounts": {"work": account}}})
    assert {"files.mode", "workspace.own-files"} <= {risk.split()[0] for risk in risks}


async def test_loose_settings_are_each_found(claw, found):
    claw.write("notes/keys.txt", f"it is {STRONG}".encode("utf-16"))
    claw.write("keys.json", "{}").chmod(0o600)
    claw.env["SOME_API_KEY"] = STRONG
    box = Box()
    box.works = False
    loose = {
        "channels.memory": {"dmPolicy": "open", "allowFrom": ["*", "1", 2], "groupPolicy": "open"},
        "gateway": {"bind": "lan", "auth": {"password": "a" * 20}},
        "gateway.controlUi.allowedOrigins": ["*"],
        "plugins.deny": ["permissions"],
        "plugins.entries.untrusted.config.askFirst": False,
        "plugins.entries.budget.config.allGuests": NO_CAPS,
        "plugins.entries.sandbox.config.grants": {"*": ["memory"]},
        "agents.defaults.sandbox.workspaceAccess": "rw",
        "agents.defaults.sandbox.docker": {"network": "bridge", "binds": ["~:/home"]},
        "tools": {"elevated": {"allowFrom": {"memory": ["1"]}}, "exec": {"safeBins": ["python3"]}},
        "secrets.providers.default.path": "workspace/keys.json",
    }
    assert await found(loose, box) == [
        "access.open-dms warn",
        "access.open-groups warn",
        "access.owners critical",
        "exec.lists warn",
        "gateway.bind critical",
        "gateway.inline-secret warn",
        "gateway.origins warn",
        "gateway.weak-secret critical",
        "guards.budget critical",
        "guards.elevated warn",
        "guards.off critical",
        "guards.untrusted warn",
        "sandbox.binds warn",
        "sandbox.grants warn",
        "sandbox.network critical",
        "sandbox.none warn",
        "sandbox.workspace critical",
        "workspace.own-files critical",
        "workspace.secret warn",
    ]


async def test_what_a_plugin_keeps_counts_only_once_its_folder_is_open(claw, found):
    folder = claw.config().data_dir("mine")
    (folder / "profile").mkdir()
    (folder / "log").touch()
    for name, mode in (("profile", 0o755), ("log", 0o644)):
        (folder / name).chmod(mode)
    assert await found() == []
    folder.chmod(0o755)
    assert await found() == ["files.mode warn"] * 3


async def test_severity_depends_on_who_can_get_in(found):
    settings = {"plugins.deny": ["budget"], "agents.defaults.sandbox.workspaceAccess": "rw"}
    settings |= {"gateway.auth.token": {"source": "env", "id": "HOME_NAME"}}
    settings |= {"env.vars.HOME_NAME": "short"}
    assert await found(settings) == ["gateway.weak-secret warn", "sandbox.workspace info"]


@pytest.mark.slow
async def test_fix_mends_modes_and_safe_settings_and_nothing_else(claw, cli):
    written = """{
      // mine
      channels: {memory: {accounts: {work: {groupPolicy: "open", allowFrom: ["*"]}}}},
      plugins: {entries: {untrusted: {config: {askFirst: false}}}},
    }"""
    claw.config_path.write_text(written)
    extension = claw.extension("mine", "")
    (elsewhere := claw.home / "shared.txt").touch()
    (claw.config().data_dir() / "link").symlink_to(elsewhere)
    paths = (claw.state, claw.config_path, extension, elsewhere)
    for path, mode in zip(paths, (0o755, 0o644, 0o666, 0o666), strict=True):
        path.chmod(mode)

    before = await cli("security", "audit", "--json", code=1)
    critical = [one["id"] for one in before["findings"] if one["severity"] == "critical"]
    assert critical == ["files.mode", "files.extension"]
    assert claw.config_path.read_text() == written

    said = await cli("security", "audit", "--fix")
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o600, 0o644, 0o666]
    mended = written.replace('"open"', '"allowlist"').replace("false", "true")
    assert claw.config_path.read_text() == mended
    assert 'groupPolicy from "open" to "allowlist"' in said and "from 644 to 600" in said
    assert "Anyone on memory" in said


async def test_a_plugins_check_counts_and_a_broken_one_has_not_passed(claw, cli):
    claw.extension(
        "mine",
        """
        from openclaw import hookimpl
        from openclaw.services import Risk, SecurityCheck

        async def door():
            return [Risk(id="door", severity="info", message="Ajar.", remedy="Shut it.", fix=stick)]

        def stick():
            raise OSError("it sticks")

        async def window():
            raise ValueError("no window")

        @hookimpl
        async def lifespan():
            yield [SecurityCheck(name=c.__name__, check=c) for c in (door, window)]
        """,
    )
    said = await cli("security", "audit", "--fix", code=1)
    assert "Shut it." in said and "Could not mend door: OSError: it sticks" in said
    assert 'critical  The check "window" failed: ValueError: no window' in said
