import pyjson5
import pytest

from openclaw import ConfigError

TELEGRAM = "channels.telegram"


@pytest.mark.parametrize(
    ("text", "path", "value"),
    [
        ("agent: {workspace: 'w'}", "agents.defaults.workspace", "w"),
        ("identity: 'A sloth'", "agents.defaults.identity.theme", "A sloth"),
        ("providers: {telegram: {allowFrom: [1]}}", f"{TELEGRAM}.allowFrom", [1]),
        ("agents: {list: [{id: 'My Bot', name: 'n'}]}", "agents.entries.my-bot.name", "n"),
        ("agents: {list: [{id: 'a'}, {id: 'b'}]}", "agents.defaults.systemAgent.agentId", "a"),
        (
            "agents: {list: [{id: 'a'}, {id: 'b', default: true}]}",
            "agents.defaults.systemAgent.agentId",
            "b",
        ),
        ("agents: {defaults: {models: {'a/b': {}}}}", "agents.defaults.modelPolicy.allow", ["a/b"]),
        ("agent: {memorySearch: {model: 'm'}}", "memory.search.model", "m"),
        (
            "agents: {list: [{id: 'a', memorySearch: {model: 'm'}}]}",
            "agents.entries.a.memory.search.model",
            "m",
        ),
        ("tools: {bash: {timeoutSec: 5}}", "tools.exec.timeoutSeconds", 5),
        ("tools: {exec: {timeoutSec: 5, timeoutSeconds: 6}}", "tools.exec.timeoutSeconds", 6),
        ("bindings: [{match: {peer: {kind: 'dm'}}}]", "bindings[0].match.peer.kind", "direct"),
        ("session: {resetByType: {dm: {atHour: 1}}}", "session.resetByType.direct.atHour", 1),
        ("session: {idleMinutes: 9}", "session.reset", {"mode": "idle", "idleMinutes": 9}),
        ("routing: {queue: {mode: 'queue'}}", "messages.queue.mode", "steer"),
        (
            "messages: {queue: {byChannel: {x: 'steer-backlog'}}}",
            "messages.queue.byChannel.x",
            "followup",
        ),
        ("messages: {tts: {auto: 'off'}}", "tts.auto", "off"),
        ("env: {KEY: 'v'}", "env.vars.KEY", "v"),
        ("gateway: {reload: {mode: 'hot'}}", "gateway.reload.mode", "hybrid"),
        ("gateway: {nodes: {denyCommands: ['x']}}", "gateway.nodes.commands.deny", ["x"]),
        ("canvasHost: {enabled: false}", "plugins.entries.canvas.config.host.enabled", False),
        ("telegram: {streamMode: 'off'}", f"{TELEGRAM}.streaming.mode", "off"),
        (
            "telegram: {streaming: true, chunkMode: 'newline'}",
            f"{TELEGRAM}.streaming",
            {"mode": "partial", "chunkMode": "newline"},
        ),
        (
            "telegram: {accounts: {a: {blockStreaming: true}}}",
            f"{TELEGRAM}.accounts.a.streaming.block.enabled",
            True,
        ),
        ("channels: {slack: {dm: {policy: 'open'}}}", "channels.slack.dmPolicy", "open"),
        ("routing: {allowFrom: ['+1']}", "channels.whatsapp.allowFrom", ["+1"]),
        (
            "routing: {groupChat: {requireMention: false}}",
            "channels.defaults.requireMention",
            False,
        ),
        ("heartbeat: {every: '1h'}", "agents.defaults.heartbeat.every", "1h"),
        ("agent: {sandbox: {perSession: true}}", "agents.defaults.sandbox.scope", "session"),
        (
            "models: {providers: {p: {api: 'openai'}}}",
            "models.providers.p.api",
            "openai-completions",
        ),
        (
            "mcp: {servers: {s: {type: 'http', disabled: true}}}",
            "mcp.servers.s",
            {"transport": "streamable-http", "enabled": False},
        ),
    ],
)
def test_an_old_spelling_is_read_in_place(claw, load, text, path, value):
    config = load(f"{{{text}}}")
    assert config.get(path) == value
    assert [p.message for p in config.check() if "Unknown key" in p.message] == []
    assert claw.config_path.read_text() == f"{{{text}}}"


def test_keys_beside_a_converted_value_keep_their_names(load, command):
    load("{channels: {telegram: {streaming: true, chunkMode: 'newline'}}}")
    assert command("get", f"{TELEGRAM}.streaming.chunkMode") == "newline"


def test_a_migrated_model_list_is_no_allowlist(load):
    config = load(
        "{agent: {models: {'a/b': {}}}, meta: {migrations: {modelPolicyAllowlist: true}}}"
    )
    assert not config.get("agents.defaults.modelPolicy.allow")


LIST = "agents: {list: [{id: 'a', name: 'A'}, {id: 'b'}]}"


@pytest.mark.parametrize(
    ("before", "path", "value", "after"),
    [
        ("agent: {name: 'a'}", "agent.name", "b", "agent: {name: 'b'}"),
        ("agent: {name: 'a'}", "agents.defaults.name", "b", "agent: {name: 'b'}"),
        (
            "agent: {name: 'a'}",
            "agents.defaults.workspace",
            "w",
            "agent: {name: 'a', workspace: 'w'}",
        ),
        ("agent: {name: 'a'}", "agents.defaults", {"workspace": "w"}, "agent: {workspace: 'w'}"),
        (
            "agent: {name: 'a'}, agents: {defaults: {name: 'b'}}",
            "agents.defaults.name",
            None,
            "agent: {}, agents: {defaults: {}}",
        ),
        (
            "agent: {name: 'a'}, agents: {defaults: {name: 'b'}}",
            "agent.name",
            None,
            "agent: {}, agents: {defaults: {}}",
        ),
        (
            "agent: {name: 'a'}, agents: {defaults: {}}",
            "agents.defaults",
            {"workspace": "w"},
            "agents: {defaults: {workspace: 'w'}}",
        ),
        (
            LIST,
            "agents.entries.b.name",
            "B",
            "agents: {list: [{id: 'a', name: 'A'}, {id: 'b', name: 'B'}]}",
        ),
        (LIST, "agents.list[0].name", "Z", "agents: {list: [{id: 'a', name: 'Z'}, {id: 'b'}]}"),
        (LIST, "agents.list[0].id", "c", "agents: {list: [{id: 'c', name: 'A'}, {id: 'b'}]}"),
        (
            LIST,
            "agents.entries.a",
            {"workspace": "w"},
            "agents: {list: [{id: 'a', workspace: 'w'}, {id: 'b'}]}",
        ),
        (LIST, "agents.entries.a", None, "agents: {list: [{id: 'b'}]}"),
        (LIST, "agents.entries", None, "agents: {list: []}"),
        ("tools: {exec: {timeoutSec: 5}}", "tools.exec.timeoutSeconds", None, "tools: {exec: {}}"),
        (
            "mcp: {servers: {s: {disabled: true}}}",
            "mcp.servers.s.enabled",
            True,
            "mcp: {servers: {s: {enabled: true}}}",
        ),
        (
            "telegram: {streaming: true}",
            f"{TELEGRAM}.streaming.mode",
            "off",
            "telegram: {streaming: {mode: 'off'}}",
        ),
        (
            "telegram: {streaming: 'partial'}",
            f"{TELEGRAM}.streaming.mode",
            "off",
            "telegram: {streaming: 'off'}",
        ),
        (
            "routing: {allowFrom: ['1', '2']}",
            "channels.whatsapp.allowFrom[0]",
            None,
            "routing: {allowFrom: ['2']}",
        ),
    ],
)
def test_an_edit_finds_the_key_in_either_spelling(claw, load, before, path, value, after):
    load(f"{{{before}}}").edit({path: value})
    assert pyjson5.decode(claw.config_path.read_text()) == pyjson5.decode(f"{{{after}}}")


def test_the_default_agent_can_be_chosen_among_old_keys(load):
    config = load("{agent: {}, agents: {list: [{id: 'a', default: true}, {id: 'b'}]}}")
    assert config.edit({"agents.defaults.systemAgent.agentId": "b"}).default_agent == "b"


def test_setting_an_old_key_that_would_lose_says_so(claw, load):
    config = load(text := "{tools: {exec: {timeoutSeconds: 6}}}")
    with pytest.raises(ConfigError, match=r"set tools\.exec\.timeoutSeconds instead"):
        config.edit({"tools.exec.timeoutSec": 5})
    assert claw.config_path.read_text() == text
