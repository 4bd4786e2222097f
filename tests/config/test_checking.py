import json

import pytest

from openclaw import ConfigError


def said(config, level):
    return [problem.message for problem in config.check() if problem.level == level]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("agnets: {a: 1, b: 2}", 'Unknown key agnets. Did you mean "agents"?'),
        ("gateway: {prot: 1}", 'Unknown key gateway.prot. Did you mean "port"?'),
        ("tools: {dney: ['exec']}", 'Unknown key tools.dney. Did you mean "deny"?'),
        (
            "agents: {list: [{id: 'a', workspce: 'w'}]}",
            'Unknown key agents.list.0.workspce. Did you mean "workspace"?',
        ),
        ("channels: {telgram: {}}", 'Unknown key channels.telgram. Did you mean "telegram"?'),
        (
            "plugins: {deny: ['sqlit']}",
            'plugins.deny.0: no plugin "sqlit" is installed. Did you mean "sqlite"?',
        ),
        ("zzz: {a: 1}", "Unknown key zzz."),
        (
            "agents: {defaults: {name: 'a', name: 'b'}}",
            "agents.defaults.name is written twice; the last one counts.",
        ),
    ],
)
def test_one_warning_names_the_path(load, text, warning):
    assert said(load(f"{{{text}}}"), "warning") == [warning]


def test_keys_of_the_original_and_comment_keys_get_no_warning(load):
    config = load("""{
      _comment: 'x', meta: {lastTouchedAt: 'x'}, wizard: {lastRunAt: 'x'},
      messages: {queue: {debounceMs: 1}}, plugins: {entries: {'memory-core': {enabled: true}}},
      agents: {entries: {a: {tools: {exec: {pathPrepend: []}}, heartbeat: {ackMaxChars: 1}}}},
      channels: {telegram: {enabled: false, accounts: {a: {botToken: 't', linkPreview: false}}}},
    }""")
    assert said(config, "warning") == []
    assert "wizard is not read by any enabled plugin." in said(config, "note")


def test_a_comment_key_among_ids_is_no_id(load):
    config = load("""{
      channels: {_comment: 'x', telegram: {groups: {'//': 'x', '-1': {}}}},
      agents: {entries: {_note: 'x', a: {}}}, env: {vars: {_JAVA_OPTIONS: 'y'}},
    }""")
    assert said(config, "error") == said(config, "warning") == []
    assert (config.agents, config.get("channels.telegram.groups")) == (["a"], {"-1": {}})
    assert config.env["_JAVA_OPTIONS"] == "y"


@pytest.fixture
def weather(claw):
    """A plugin that owns `weather.*` and has one setting."""
    (folder := claw.state / "extensions" / "weather").mkdir(parents=True)
    (folder / "__init__.py").write_text(
        "from openclaw import hookimpl\n@hookimpl\ndef ingest(): ..."
    )
    manifest = {"id": "weather", "api": 1, "hooks": ["ingest"]}
    manifest["config"] = {"weather": {"properties": {"days": {"type": "integer"}}}}
    manifest["settings"] = {"properties": {"unit": {"enum": ["C", "F"], "default": "C"}}}
    (folder / "plugin.json").write_text(json.dumps(manifest))


def test_what_no_enabled_plugin_reads_is_unread(weather, load):
    config = load("{weather: {days: 1, deny: ['x']}}")
    assert config.unread == [("weather", "deny", "0")]
    assert config.settings("weather") == {"unit": "C"}
    assert ("weather", "days") in config.edit({"plugins.entries.weather.enabled": False}).unread


@pytest.mark.parametrize(
    ("days", "reason"),
    [
        ("sk-a-secret", "weather.days must be of type integer"),
        ("${DAYS}", "weather.days needs DAYS"),
    ],
)
async def test_an_error_in_a_section_stops_only_its_plugin(claw, weather, days, reason):
    claw.set("weather.days", days)
    claw.set("unknown", 1)
    async with claw.run() as running:
        assert (await running.ask("hello")).status == "answered"
        assert reason in running.host.plugin_errors["weather"]
        assert "sk-a-secret" not in running.host.plugin_errors["weather"]


@pytest.mark.parametrize(
    "text",
    [
        "plugins: {deny: 'x'}",
        "plugins: 3",
        "plugins: {entries: []}",
        "agents: {entries: 3}",
        "env: []",
    ],
)
async def test_an_error_in_a_core_key_stops_the_host(claw, load, text):
    load(f"{{{text}}}")
    with pytest.raises(ConfigError, match=r"must be of type .* Correct it in .*openclaw\.json"):
        async with claw.run():
            pass


@pytest.mark.parametrize("broken", ["{oops", "{agents: {defaults: {timeoutSeconds: 'x'}}}"])
async def test_an_invalid_live_edit_leaves_the_running_config(claw, broken):
    claw.set("agents.defaults.timeoutSeconds", 7)
    async with claw.run() as running:
        claw.config_path.write_text(broken)
        with pytest.raises(ConfigError):
            running.host.reload()
        assert running.host.config.get("agents.defaults.timeoutSeconds") == 7


@pytest.mark.parametrize(("port", "rule"), [(99999, "at most 65535"), (-1, "at least")])
def test_a_limit_is_said_in_words(load, port, rule):
    [error] = said(load(f"{{gateway: {{port: {port}}}}}"), "error")
    assert f"gateway.port must be {rule}" in error
