import json
import re

import pytest
from click.testing import CliRunner

from openclaw import OpenClawError
from openclaw.cli.main import openclaw

HEAD = "from openclaw import hookimpl, tool\n"
GUARD = HEAD + "@hookimpl\ndef before_tool(call): ...\n"
ORIGINAL_FIELDS = """id name version description format source rootDir origin enabled status
toolNames hookNames channelIds providerIds cliCommands services commands httpRoutes hookCount
configSchema"""


def test_list_has_the_originals_shape(claw, package, command):
    claw.extension("rules", f'"""House rules."""\n{GUARD}@tool\ndef ping(): ...')
    package("future", api=2)
    package("off", enabledByDefault=False)
    listed = command("list")
    by_id = {plugin["id"]: plugin for plugin in listed["plugins"]}
    assert listed["workspaceDir"] == str(claw.workspace)
    assert by_id["sqlite"].keys() >= set(ORIGINAL_FIELDS.split())
    assert [by_id[name]["status"] for name in ("sqlite", "off", "future")] == [
        "loaded",
        "disabled",
        "error",
    ]
    rules = by_id["rules"]
    assert (rules["description"], rules["hookNames"], rules["toolNames"]) == (
        "House rules.",
        ["before_tool"],
        ["ping"],
    )
    assert [fault["pluginId"] for fault in listed["diagnostics"]] == ["future"]
    assert "off" not in [plugin["id"] for plugin in command("list", "--enabled")["plugins"]]


def test_json_cannot_drive_a_terminal(package, run_main):
    package("odd", description=(words := "a\x9b2Jb\u2028c"))
    printed = run_main("plugins", "inspect", "odd", "--json").out
    assert printed.isascii() and json.loads(printed)["description"] == words


@pytest.mark.parametrize("words", ["--help", "plugins --help", "plugins list", "plugins info p7"])
def test_listing_imports_no_plugin_and_nothing_heavy(claw, package, words):
    for number in range(50):
        package(f"p{number}", "1 / 0", commands={f"c{number}": {"run": "main", "help": "Does."}})
    claw.set("plugins.entries.p7.config.a", 1)
    claw.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = set(re.findall(r"\| +(\w+)", claw.cli(*words.split()).stderr))
    assert "click" in imported and not imported & {"pydantic", "trio", "jsonschema", "pluggy"}
    assert not [name for name in imported if name.startswith("openclaw_")]


def test_inspect_shows_settings_but_no_secret(claw, package, command):
    known = {"unit": {"default": "C"}, "pin": {"$ref": "#/$defs/secret"}}
    package("weather", settings={"properties": known})
    claw.set("plugins.entries.weather.config.pin", "1234")
    assert command("inspect", "weather")["settings"] == {"unit": "C", "pin": "[redacted]"}
    with pytest.raises(OpenClawError, match='Did you mean "weather"'):
        command("info", "wether")


def test_hooks_are_shown_in_call_order(claw, command):
    claw.extension("a_last", HEAD + "print('noise')\n@hookimpl(trylast=True)\ndef run_tool(): ...")
    claw.extension("b_first", HEAD + "@hookimpl(tryfirst=True)\ndef run_tool(): ...")
    claw.extension("c_wraps", HEAD + "@hookimpl\ndef run_tool(call_next): ...")
    order = [(i["plugin"], i["wrapper"]) for i in command("hooks")["hooks"]["run_tool"]]
    assert [i for i in order if i[0][1] == "_"] == [
        ("c_wraps", True),
        ("b_first", False),
        ("a_last", False),
    ]
    with pytest.raises(OpenClawError, match='Did you mean "run_tool"'):
        command("hooks", "runtool")


def test_enable_clears_all_that_stands_in_the_way(claw, package, command, found):
    package("mine", enabledByDefault=False, services=["Store"])
    plugins = {"deny": ["mine", "x", "mine"], "allow": ["y"], "slots": {"store": "gone"}}
    claw.set("plugins", plugins | {"entries": {"mine": {"enabled": False}}})
    command("enable", "mine")
    assert found()["mine"].enabled
    written = claw.config().written["plugins"]
    assert (written["deny"], written["allow"]) == (["x"], ["y", "mine"])


@pytest.mark.parametrize(
    ("path", "value", "remedy"),
    [
        ("plugins.enabled", False, "config set plugins.enabled true"),
        ("plugins.slots.store", "sqlite", "config set plugins.slots.store mine"),
    ],
)
def test_enable_does_not_switch_other_plugins(claw, package, command, path, value, remedy):
    package("mine", services=["Store"])
    claw.set(path, value)
    before = claw.config_path.read_text()
    with pytest.raises(OpenClawError, match=remedy):
        command("enable", "mine")
    assert claw.config_path.read_text() == before


def test_switching_says_what_follows(claw, package, command):
    package("second", services=["Store"])
    package("chat", kind="channel")
    assert "plugins.slots.store sqlite" in command("enable", "sqlite")["notes"][0]
    assert "once it is configured" in command("enable", "chat")["notes"][0]
    assert "not carried over" in command("disable", "second")["notes"][0]
    assert "no message can be accepted" in command("disable", "sqlite")["notes"][0]


def test_a_broken_guard_can_be_disabled_and_uninstalled(claw, command, found):
    file = claw.extension("rules", source := "import no_such_module\n" + GUARD)
    assert "checks no longer apply" in command("disable", "rules")["notes"][0]
    assert not found()["rules"].enabled
    command("uninstall", "rules")
    assert not file.exists() and claw.config().written == {"plugins": {"entries": {}}}
    assert [kept.read_text() for kept in claw.state.glob("python/uninstalled/*/*")] == [source]


def test_uninstall_leaves_named_paths_and_bundled_plugins_in_place(claw, package, command):
    folder = package("mine", under=claw.home)
    claw.set("plugins.load.paths", ["~/mine", "~/missing.py"])
    command("uninstall", "missing")
    command("uninstall", "mine")
    assert folder.exists() and claw.config().get("plugins.load.paths") == []
    with pytest.raises(OpenClawError, match="plugins disable sqlite"):
        command("uninstall", "sqlite")


def test_doctor_passes_a_fresh_installation(command):
    assert command("doctor") == {"ok": True, "diagnostics": []}


@pytest.mark.slow
def test_doctor_reports_each_fault_with_its_remedy(claw, package):
    offers = """
        from openclaw import hookimpl
        from openclaw.services import Service
        class Weather(Service): ...
        @hookimpl
        async def lifespan(): yield Weather()
    """
    claw.extension("rules", "print('noise')\nimport no_such_module\n" + GUARD)
    claw.extension("late", HEAD + "@hookimpl\nasync def lifespan():\n 1 / 0\n yield")
    claw.extension("unmarked", "def before_tool(call): ...")
    claw.extension("empty", "")
    package("unlisted", hooks=[])
    package("promised", hooks=["ingest", "authorize"])
    package("command", commands={"x": {"run": "ingest"}})
    package("service", offers, hooks=["lifespan"])
    embeds = offers.replace("Service): ...", "Service): choose = embed = None")
    package("vectors", embeds.replace("Service", "Embedder"), hooks=["lifespan"])
    package("idle", "1 / 0", kind="channel")
    claw.set("plugins.slots.store", "gone")
    done = claw.cli("plugins", "doctor", "--json", check=False)
    said = {}
    for fault in json.loads(done.stdout)["diagnostics"]:
        said[fault["pluginId"]] = f"{fault['level']}: {fault['message']}"
    expected = {
        "rules": "error.*no_such_module.*nothing runs.*plugins disable rules",
        "late": r"error.*ZeroDivisionError.*late\.py:4",
        "unmarked": "error: before_tool is never called. Put @hookimpl",
        "empty": "error: it has no @hookimpl",
        "unlisted": 'error: the code has ingest. Add it to "hooks"',
        "promised": "error: the code has no authorize",
        "command": "error: ingest is no click command",
        "service": 'error: it offers the service Weather. Add that to "services"',
        "vectors": "error: it offers the service Embedder. Add",
        "idle": "warning.*ZeroDivisionError",
        None: "error.*config unset plugins.slots.store",
    }
    assert done.returncode == 1
    for name, pattern in expected.items():
        assert re.match(pattern, said[name]), said


@pytest.mark.slow
def test_a_file_is_installed_replaced_and_linked(claw, command, found):
    (file := claw.home / "rules.py").write_text(GUARD)
    assert command("install", file)["id"] == "rules"
    installed = found()["rules"].location
    assert installed.read_text() == GUARD and not installed.is_symlink()
    with pytest.raises(OpenClawError, match="--force"):
        command("install", file)
    file.write_text("import no_such_module\n" + GUARD)
    with pytest.raises(OpenClawError, match=r"no_such_module.*Nothing was changed"):
        command("install", file, "--force")
    assert installed.read_text() == GUARD
    file.write_text(GUARD)
    command("install", file, "--force", "--link")
    assert installed.readlink() == file
    command("uninstall", "rules")
    assert file.exists() and "rules" not in found() and not claw.config_path.exists()


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("./wether", r"\./wether does not exist"),
        ("wether.py", r"wether\.py does not exist"),
        ("wether", "Check the path, or leave --link out"),
    ],
)
def test_linking_a_mistyped_path_blames_the_path(claw, command, monkeypatch, source, complaint):
    claw.env |= {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1"}
    monkeypatch.chdir(claw.home)
    with pytest.raises(OpenClawError, match=complaint):
        command("install", source, "--link")


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("./missing", "does not exist"),
        ("missing.py", "does not exist"),
        ("script.py", "no @hookimpl and no @tool"),
        ("dies.py", "ended the process"),
        ("_hidden.py", "never be loaded"),
        ("theirs", "JavaScript"),
        (".openclaw", "not a plugin"),
        ("@openclaw/voice-call", "npm plugins do not run here"),
        ("OpenClaw[all]>=1", "stranger"),
        ("openclaw_gateway", "stranger"),
        ("openclaw-plugin-sqlite", "stranger"),
    ],
)
def test_what_is_no_plugin_is_not_installed(claw, command, monkeypatch, source, complaint):
    claw.env |= {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1"}
    monkeypatch.chdir(claw.home)
    (claw.home / "theirs").mkdir()
    files = {"script.py": "", "dies.py": "import os; os._exit(0)", "_hidden.py": GUARD}
    for name, text in (files | {"theirs/package.json": "{}"}).items():
        (claw.home / name).write_text(text)
    with pytest.raises(OpenClawError, match=complaint):
        command("install", source)
    assert not (claw.state / "extensions").exists()


@pytest.mark.parametrize(("mode", "said"), [("hybrid", "by itself"), ("off", "Restart")])
def test_switching_says_whether_a_gateway_needs_a_restart(claw, mode, said):
    claw.set("gateway.reload.mode", mode)
    done = CliRunner().invoke(openclaw, ["plugins", "disable", "trace"], env=claw.env)
    assert said in done.stdout.splitlines()[-1]
