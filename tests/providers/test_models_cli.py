import json

import pytest
from click.testing import CliRunner

from openclaw import OpenClawError
from openclaw.cli.main import openclaw


@pytest.fixture
def models(claw, monkeypatch):
    """Runs `openclaw models` in this process, which saves a second each time."""
    monkeypatch.setattr("os.environ", claw.env)

    def invoke(*arguments):
        result = CliRunner().invoke(openclaw, ["models", *arguments], catch_exceptions=False)
        assert result.exit_code == 0
        return result.stdout

    return invoke


def test_status_says_where_keys_are_kept_and_shows_none(claw):
    claw.env |= {"ANTHROPIC_API_KEY": "sk-ant-secret", "ANTHROPIC_API_KEY_2": "short"}
    claw.set("agents.defaults.model.fallbacks", ["groq/x"])
    status = claw.cli("models", "status", "--check", check=False)
    assert status.returncode == 1
    assert "Set GROQ_API_KEY" in status.stdout and "ANTHROPIC_API_KEY_2" in status.stdout
    assert "sk-ant-secret" not in status.stdout and "short" not in status.stdout


def test_models_aliases_and_fallbacks_are_written_into_the_file(claw, models):
    text = claw.config_path.read_text().removesuffix("}")
    claw.config_path.write_text(text + ', // mine\n  agents: {defaults: {model: "xai/grok"}}}')
    models("aliases", "add", "fast", "groq/x")
    models("fallbacks", "add", "FAST")
    status = json.loads(models("status", "--json"))
    assert (status["defaultModel"], status["allowed"]) == ("xai/grok", [])

    models("set", "anthropic/claude-new")
    listed = json.loads(models("list", "--json"))["models"]
    assert [(row["key"], row["tags"]) for row in listed] == [
        ("anthropic/claude-new", ["default"]),
        ("groq/x", ["fallback#1", "alias:fast"]),
    ]

    models("fallbacks", "remove", "fast")
    models("aliases", "remove", "fast")
    defaults = claw.config().get("agents.defaults")
    assert defaults["model"] == {"primary": "anthropic/claude-new", "fallbacks": []}
    assert defaults["models"] == {"groq/x": {}}
    assert "// mine" in claw.config_path.read_text()


def test_editing_fallbacks_keeps_variables(claw, models):
    claw.env |= {"MAIN": "xai/grok", "SPARE": "groq/x"}
    claw.set("agents.defaults.model", "${MAIN}")
    models("fallbacks", "clear")
    assert "${MAIN}" in claw.config_path.read_text()
    claw.set("agents.defaults.model", {"fallbacks": ["${SPARE}"]})
    models("fallbacks", "add", "zai/y")
    assert claw.config().written["agents"]["defaults"]["model"]["fallbacks"] == [
        "${SPARE}",
        "zai/y",
    ]


def test_one_agents_model_is_set_apart(claw, models):
    claw.set("agents", {"defaults": {"model": "xai/grok"}, "list": [{"id": "a"}, {"id": "b"}]})
    models("set", "groq/x", "--agent", "b")
    chosen = [json.loads(models("status", "--agent", a, "--json"))["defaultModel"] for a in "ab"]
    assert chosen == ["xai/grok", "groq/x"]


@pytest.mark.parametrize(
    ("command", "hint"),
    [
        ("set antropic/claude", 'Did you mean "anthropic"'),
        ("set nonsense", "provider/model"),
        ("set groq/x --agent nobody", "no agent"),
        ("aliases add a/b groq/x", "no slash"),
        ("aliases remove nothing", "no alias"),
        ("fallbacks remove groq/x", "not a fallback"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(claw, models, command, hint):
    before = claw.config_path.read_bytes()
    with pytest.raises(OpenClawError, match=hint):
        models(*command.split())
    assert claw.config_path.read_bytes() == before
