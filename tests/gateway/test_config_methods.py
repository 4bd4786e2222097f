"""`config.*` and `plugins.*`, over a real socket."""

import json
import re
from contextlib import asynccontextmanager

import pytest

from openclaw import Config
from openclaw.kit.client import GatewayError, connect
from openclaw.testing import serve_gateway

pytestmark = [pytest.mark.slow, pytest.mark.trio]
MASK = re.compile(r"\[redacted \w{8}\]")
SECRETS = [
    "sk-live-1",
    "hunter2",
    "987654",
    "retired-key",
    "AbCd1234EfGh5678Ij",
    "by-flag",
    "it\\'s",
]
TEXT = """\ufeff// My claw\r
{\r
  models: {providers: {one: {\r
    baseUrl: "http://me:hunter2@127.0.0.1:9/v1", // where it lives\r
    apiKey: 'sk-live-1',\r
    // apiKey: "retired-key", and before that AbCd1234EfGh5678Ij\r
  }}},\r
  env: {vars: {DB_PASSWORD: 987654, OTHER_TOKEN: 'it\\'s'}},\r
  mcp: {servers: {x: {enabled: false, command: "x", args: [\r
    "-v", // talkative\r
    "--api-key", "by-flag", // from Sam\r
  ]}}},\r
  agents: {defaults: {timeoutSeconds: 60 /* a minute */}},\r
}\r
"""


@pytest.fixture
def opened(claw):
    @asynccontextmanager
    async def opened(text=TEXT, scopes=("operator.admin",)):
        if text:
            claw.config_path.write_bytes(text.encode() if isinstance(text, str) else text)
        async with serve_gateway(claw), connect(claw.config(), scopes=scopes) as client:

            async def call(method, **params):
                return await client.call(method, params)

            yield call

    return opened


def on_disk(claw):
    return claw.config_path.read_bytes().decode()


async def refusal(call):
    with pytest.raises(GatewayError) as raised:
        await call
    return raised.value


async def test_a_text_comes_without_its_secrets_and_is_saved_with_them(claw, opened):
    async with opened() as call:
        found = await call("config.get")
        assert [secret for secret in SECRETS if secret in found["raw"]] == []
        assert [secret for secret in [*SECRETS, "it's"] if secret in json.dumps(found)] == []
        assert "// where it lives" in found["raw"] and found["inForce"]

        raw = found["raw"].replace("60 /*", "90 /*").replace("{one:", "{two:")
        saved = await call("config.set", raw=raw, baseHash=found["hash"])
        assert on_disk(claw) == TEXT.replace("60 /*", "90 /*").replace("{one:", "{two:")
        assert "agents.defaults.timeoutSeconds" in saved["changed"]
        assert (saved["needsRestart"], saved["raw"]) == ([], raw)

        raw = raw.replace("apiKey: '", "// apiKey: '").replace("{two: {", '{two: {apiKey: "fresh",')
        saved = await call("config.set", raw=raw, baseHash=saved["hash"])
        assert "// apiKey: 'sk-live-1'" in on_disk(claw) and 'apiKey: "fresh"' in on_disk(claw)
        assert "sk-live-1" not in saved["raw"] and "fresh" not in saved["raw"]


async def test_secrets_are_known_by_their_looks_too(claw, opened):
    hidden = [
        '// "--token", "kept-back"',
        "/* password=kept-back */",
        "// curl -H 'Authorization: Bearer kept-back'",
        'x: "tool --api-key=kept-back",',
        'x: "https://x.test/?access_token=kept-back&y=1",',
        'x: "postgres://me:kept\\u002dback@db",',
        'password: "kept-back", password: "",',
    ]
    shown = [
        "// token: ask Sam",
        'token: "${SOME_TOKEN}",',
        "maxTokens: 5,",
        'x: "claude-4-20250929",',
    ]
    async with opened("{}") as call:
        for line in [*hidden, *shown, "password: keptback,", 'password: "kept-back']:
            claw.config_path.write_text(text := f"{{\n{line}\na: 1}}")
            found = await call("config.get")
            assert "kept" not in found["raw"] + json.dumps(found["config"]), line
            assert (found["raw"] == text) == (line in shown), line
            if found["valid"]:
                await call("config.set", raw=found["raw"] + "\n", baseHash=found["hash"])
                assert on_disk(claw) == text + "\n"


async def test_a_bad_text_is_located_and_not_saved(claw, opened):
    async with opened() as call:
        found = await call("config.get")
        mask = re.search(r"apiKey: '(.*)'", found["raw"])[1]
        for old, new, line, said in [
            ("60 /*", '"soon" /*', 13, "agents.defaults.timeoutSeconds must be of type number"),
            ("enabled: false,", "enabled: false", 9, "commas"),
            (mask, f"{mask}pasted", 5, "mask was changed"),
            (mask, mask[:-3], 5, "mask was changed"),
            (mask, "[redacted 00000000]", 5, "stands for no secret"),
            ("apiKey: '", "apiKye: '", 5, "no longer be known"),
            (found["raw"], "// nothing", None, "empty"),
        ]:
            params = {"raw": found["raw"].replace(old, new), "baseHash": found["hash"]}
            tried = await call("config.set", **params, dryRun=True)
            assert not tried["ok"] and said in tried["issues"][0]["message"], new
            assert tried["issues"][0].get("line") == line, new
            refused = await refusal(call("config.set", **params))
            assert refused.details["issues"] == tried["issues"]
        assert on_disk(claw) == TEXT


async def test_a_change_made_meanwhile_is_not_overwritten(claw, opened):
    async with opened() as call:
        found = await call("config.get")
        claw.config().edit({"agents.defaults.name": "Theirs"})
        for method, params in [
            ("config.set", {"raw": found["raw"], "baseHash": found["hash"]}),
            ("config.apply", {"raw": found["raw"]}),
            ("config.patch", {"raw": "{agents: null}", "baseHash": found["hash"]}),
        ]:
            assert (await refusal(call(method, **params))).details["code"] == "CONFLICT"
        assert "Theirs" in on_disk(claw) and not (await call("config.get"))["inForce"]


async def test_a_patch_changes_no_other_byte(claw, opened):
    async with opened() as call:
        values = (await call("config.get"))["config"]
        assert MASK.fullmatch(values["mcp"]["servers"]["x"]["args"][2])
        values["mcp"]["servers"]["x"]["args"].pop(0)
        values["agents"]["defaults"]["timeoutSeconds"] = 5
        await call("config.patch", raw=json.dumps(values))
        assert on_disk(claw) == TEXT.replace('"-v",', "").replace("60 /*", "5 /*")

        moved = {"agents": {"defaults": {"name": values["models"]["providers"]["one"]["apiKey"]}}}
        assert "no secret" in str(await refusal(call("config.patch", raw=json.dumps(moved))))
        bad = "{gateway: {port: 0, bind: 'lna'}}"
        issues = (await call("config.patch", raw=bad, dryRun=True))["issues"]
        errors = sorted(one["keys"] for one in issues if one["level"] == "error")
        assert errors == [["gateway", "bind"], ["gateway", "port"]]

        later = "{gateway: {controlUi: {basePath: '/x'}}, agents: {defaults: {name: 'N'}}}"
        assert (await call("config.patch", raw=later))["needsRestart"] == [
            "gateway.controlUi.basePath"
        ]
        once = "{hooks: {path: '/in'}, plugins: {entries: {postgres: {config: {leaseSeconds: 5}}}}}"
        tried = await call("config.patch", raw=once, dryRun=True)
        assert len(tried["needsRestart"]) == 2, tried
        assert (await call("config.patch", raw="{gateway: {port: 9}}", dryRun=True))["reopens"]


async def test_an_item_put_into_a_list_leaves_the_others_with_their_comments(claw, opened):
    lines = ["{tools: {deny: [ // mine", "  // costly", "  'b', // two", "  'd' // four", "],"]
    async with opened("\r\n".join([*lines, "allow: ['y', /* last */ 'z']}}"])) as call:
        lists = {"deny": [*"abcde"], "allow": [*"wxyz"]}
        await call("config.patch", raw=json.dumps({"tools": lists}))
    assert claw.config_path.read_bytes().decode().split("\r\n") == [
        *(lines[0], '  "a",', *lines[1:3], '  "c",', "  'd', // four", '  "e"', "],"),
        """allow: ["w", "x", 'y', /* last */ 'z']}}""",
    ]


async def test_a_patch_of_many_values_takes_few_readings(claw, opened, monkeypatch):
    def settings(numbers, word):
        variables = {f"V{n}": f"{word}{n}" for n in numbers}
        return {"env": {"vars": variables}, "tools": {"deny": [f"t{n}" for n in numbers]}}

    old, new = settings(range(300), "old"), settings(range(100, 400), "new")
    text = json.dumps(old | {"agents": {"list": [{"id": "main", "name": "A"}]}}, indent=2)
    readings, reread = [], Config.reread
    async with opened(text) as call:
        monkeypatch.setattr(Config, "reread", lambda *a: readings.append(1) or reread(*a))
        gone = {"env": {"vars": dict.fromkeys(old["env"]["vars"]) | new["env"]["vars"]}}
        renamed = {"agents": {"entries": {"main": {"name": "B"}}}}
        await call("config.patch", raw=json.dumps(new | gone | renamed))
    assert len(readings) < 30
    agents = {"agents": {"list": [{"id": "main", "name": "B"}]}}
    assert json.loads(on_disk(claw)) == new | agents
    assert '\n      "V398": "new398",\n      "V399": "new399"\n' in on_disk(claw)


async def test_a_patch_reaches_values_in_older_spellings(claw, opened):
    text = "{agents: {list: [{id: 'main', name: 'A'}], defaults: {models: {'a/b': {}}}}}"
    async with opened(text) as call:
        allowed = {"modelPolicy": {"allow": ["a/b", "c/d"]}}
        patch = {"agents": {"entries": {"main": {"name": "B"}}, "defaults": allowed}}
        await call("config.patch", raw=json.dumps(patch))
    assert "{id: 'main', name: \"B\"}" in on_disk(claw)
    assert claw.config().get("agents.defaults.modelPolicy.allow") == ["a/b", "c/d"]


async def test_an_included_file_is_edited_in_its_own_encoding(claw, opened):
    (part := claw.state / "part.json5").write_bytes(
        '// Grüße\n{name: "Zoë", token: "abc", timeoutSeconds: 1}'.encode("cp1252")
    )
    text = '{agents: {defaults: {$include: "part.json5"}}, gateway: {reload: {mode: "off"}}}'
    async with opened(text) as call:
        found = await call("config.get", file=str(part))
        assert "abc" not in MASK.sub("", found["raw"])
        params = {"file": str(part), "baseHash": found["hash"]}
        tried = await call(
            "config.set", raw=found["raw"].replace("1}", "-1}"), dryRun=True, **params
        )
        assert (tried["issues"][0]["file"], tried["issues"][0]["line"]) == (str(part), 2)
        saved = await call("config.set", raw=found["raw"].replace("1}", "2}"), **params)
        assert saved["needsRestart"] == ["agents.defaults.timeoutSeconds"]
        assert (
            part.read_text("cp1252") == '// Grüße\n{name: "Zoë", token: "abc", timeoutSeconds: 2}'
        )
        assert "no part" in str(await refusal(call("config.get", file=str(claw.state / ".env"))))


async def test_a_file_that_was_broken_by_hand_can_be_mended(claw, opened):
    async with opened() as call:
        claw.config_path.write_bytes(TEXT.replace("enabled: false,", "enabled: false").encode())
        found = await call("config.get")
        assert (found["valid"], found["issues"][0]["line"]) == (False, 9)
        assert [secret for secret in SECRETS if secret in json.dumps(found)] == []
        assert "Nothing else" in str(await refusal(call("config.patch", raw="{}")))
        raw = found["raw"].replace("enabled: false", "enabled: false,")
        await call("config.set", raw=raw, baseHash=found["hash"])
        assert on_disk(claw) == TEXT


async def test_plugins_are_listed_and_switched(claw, opened):
    claw.extension("faulty", "raise ValueError('no luck')")
    async with opened("{plugins: {deny: ['trace']}} // mine") as call:
        rows = {row["id"]: row for row in (await call("plugins.list"))["plugins"]}
        assert rows["faulty"]["state"] == "broken" and "no luck" in rows["faulty"]["reason"]
        assert (rows["trace"]["state"], rows["trace"]["reason"]) == ("off", "it is in plugins.deny")
        assert rows["telegram"]["startsWith"] == ["channels.telegram", "TELEGRAM_BOT_TOKEN"]
        assert rows["permissions"]["running"] and not rows["telegram"]["running"]

        schema = (await call("plugins.inspect", pluginId="telegram"))["plugin"]["schema"]
        own = schema["properties"]["channels"]["properties"]["telegram"]["properties"]
        assert {"botToken", "dmPolicy"} <= own.keys()

        tried = await call("plugins.setEnabled", pluginId="permissions", enabled=False, dryRun=True)
        assert "guard" in tried["warnings"][0] and "permissions" not in on_disk(claw)
        saved = await call("plugins.setEnabled", pluginId="trace", enabled=True)
        assert saved["plugin"]["enabled"] and claw.config().get("plugins.deny") == []
        assert "// mine" in on_disk(claw)
        missing = await refusal(call("plugins.setEnabled", pluginId="trase", enabled=True))
        assert 'Did you mean "trace"' in str(missing)


async def test_only_an_admin_reads_or_changes_the_config(opened):
    async with opened(scopes=["operator.write"]) as call:
        assert "gateway" in (await call("config.schema"))["schema"]["properties"]
        for method in [
            *("config.get", "config.set", "config.apply", "config.patch", "plugins.setEnabled"),
            *("agents.files.set", "agents.workspace.list"),
            *("skills.read", "skills.update", "skills.install", "skills.remove"),
        ]:
            assert (await refusal(call(method))).details["missingScope"] == "operator.admin"
        other = await refusal(call("agents.files.get", agentId="main", name=".env"))
        assert other.code == "FORBIDDEN"
        assert (await call("agents.files.get", agentId="main", name="SOUL.md"))["file"]["missing"]
