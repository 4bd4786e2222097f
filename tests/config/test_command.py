import json

import pytest
from jsonschema import Draft202012Validator

from openclaw import ConfigError


@pytest.mark.parametrize(
    ("path", "typed", "value"),
    [
        ("x", "123", 123),
        ("x", "-100123", -100123),
        ("x", "true", True),
        ("x", "{a: [1, 'b']}", {"a": [1, "b"]}),
        ("x", "two words", "two words"),
        ("x", "", ""),
        ("x", '"123"', "123"),
        ("x", "+15550100", "+15550100"),
        ("x", "0123", "0123"),
        ("x", "12e3", "12e3"),
        ("x", "Infinity", "Infinity"),
        ("agents.defaults.name", "123", "123"),
        ("agents.defaults.name", "true", "true"),
        ("agents.defaults.name", "[1]", "[1]"),
        ("agent.name", "1.50", "1.50"),
        ("agents.defaults.timeoutSeconds", "1e3", 1000),
        ("plugins.deny", "['a']", ["a"]),
    ],
)
def test_set_reads_a_value_as_its_key_wants(command, path, typed, value):
    command("set", path, typed)
    assert json.loads(command("get", path, "--json")) == value


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["set", "x", "text", "--strict-json"], "not JSON"),
        (["set", "agents.defaults.name", "123", "--strict-json"], "must be of type string"),
        (["set", "plugins.deny", "[a"], "not JSON5"),
        (["get", "agents.defaults.nmae"], 'not set. Did you mean "name"'),
        (["unset", "nothing"], "nothing is not set"),
        (["unset", "agents.defaults.modelPolicy.allow"], "follows from older keys"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(claw, load, command, arguments, complaint):
    load(text := "{agent: {models: {'a/b': {}}}}")
    with pytest.raises(ConfigError, match=complaint):
        command(*arguments)
    assert claw.config_path.read_text() == text


def test_get_gives_old_spellings_and_unset_brings_back_the_default(load, command):
    load("{agent: {timeoutSeconds: 5}}")
    assert command("get", "agent.timeoutSeconds") == "5"
    command("unset", "agents.defaults.timeoutSeconds")
    assert command("get", "agents.defaults.timeoutSeconds") == "172800"


def test_get_masks_secrets_and_shows_references(claw, load, command):
    claw.env["MY_TOKEN"] = "from-the-environment"
    load("""{x: {token: 'abc', password: 1234, apiKeys: ['k'], url: 'https://me:pw@h/${MY_TOKEN}',
      apiKey: {source: 'env', id: 'K'}, botToken: '${UNSET}', maxTokens: 5, tokenFile: 'f'}}""")
    assert json.loads(command("get", "x")) == {
        "token": "[redacted]",
        "password": "[redacted]",
        "apiKeys": ["[redacted]"],
        "url": "https://me:[redacted]@h/[redacted]",
        "apiKey": {"source": "env", "id": "K"},
        "botToken": "${UNSET}",
        "maxTokens": 5,
        "tokenFile": "f",
    }
    assert command("get", "x.apiKeys[0]") == "[redacted]"


def test_schema_is_a_json_schema_of_the_whole_file(command):
    Draft202012Validator.check_schema(schema := json.loads(command("schema")))
    assert not Draft202012Validator(schema).is_valid({"plugins": {"deny": 1}})


def test_setting_an_unknown_key_warns(claw):
    done = claw.cli("config", "set", "agents.defaults.workspce", "w", "--json")
    assert json.loads(done.stdout)["ok"] and 'Did you mean "workspace"?' in done.stderr


def test_validate_fails_on_errors_alone(claw):
    claw.set("zzz", 1)
    assert "Unknown key zzz" in claw.cli("config", "validate").stdout
    claw.set("plugins.deny", 1)
    done = claw.cli("config", "validate", "--json", check=False)
    first = json.loads(done.stdout)["issues"][0]
    assert (done.returncode, first["level"], first["path"]) == (1, "error", "plugins.deny")


def test_a_broken_file_can_still_be_found(claw):
    claw.config_path.write_text("{\n oops")
    assert claw.cli("config", "file").stdout == f"{claw.config_path}\n"
    assert ".openclaw-dev/" in claw.cli("--dev", "config", "file").stdout
    done = claw.cli("config", "set", "a", "1", "--json", check=False)
    assert done.returncode == 1 and "openclaw.json:" in json.loads(done.stdout)["error"]["message"]
