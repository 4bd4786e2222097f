"""A rule that nothing reads refuses what it may have been meant to refuse, and no more."""

import pytest

from openclaw.services import HealthCheck
from openclaw.testing import calls

OPEN = {"allowFrom": ["*"], "groupPolicy": "open", "accounts": {"default": {}, "work": {}}}
PLACES = {
    "direct": {},
    "work": {"account": "work"},
    "group": {"chat": "-1"},
    "other-group": {"chat": "-2"},
}
EVERYWHERE = " ".join(PLACES)


@pytest.mark.slow
async def test_an_unread_access_rule(claw, serve):
    async with serve() as bench:
        for extra, refused in [
            ({"alowFrom": ["owner"]}, EVERYWHERE),
            ({"blocklist": ["eve"]}, EVERYWHERE),
            ({"enable": False}, EVERYWHERE),
            ({"disabled": True}, EVERYWHERE),
            ({"dmOnly": True}, EVERYWHERE),
            ({"allowAdmins": ["ann"]}, EVERYWHERE),
            ({"dm_policy": "disabled"}, "direct work"),
            ({"grups": {"-1": {"requireMention": True}}}, "group other-group"),
            ({"ignoreGroups": True}, "group other-group"),
            ({"groups": {"*": {}, "-1": {"allowFrm": ["ann"]}}}, "group"),
            ({"accounts": {"default": {}, "Work": {"denyFrom": ["eve"]}}}, "work"),
            ({"enable": True, "ignoreGroups": False, "blocklist": [], "colour": "red"}, ""),
            ({"allowPrivateNetwork": True, "dangerouslyAllowNameMatching": False}, ""),
            ({"voice": {"enabled": False}, "heartbeat": {"directPolicy": "block"}}, ""),
            ({"groups": {"*": {"topics": {"5": {"disableAudioPreflight": True}}}}}, ""),
        ]:
            bench.configure("channels.memory", OPEN | extra)
            # An account that the reload restarts would be waited for.
            said = {name: bench.memory.message("owner", "/id", **at) for name, at in PLACES.items()}
            reasons = {name: (await bench.host.receive(m)).reason for name, m in said.items()}
            assert " ".join(name for name, reason in reasons.items() if reason) == refused, extra
            assert all("No plugin reads" in reason for reason in reasons.values() if reason)


async def test_the_terminal_still_works_and_the_log_names_the_key(claw, serve, caplog):
    claw.set("commands.ownerAlowFrom", ["memory:owner"])
    async with serve() as bench:
        assert "commands.ownerAlowFrom" in caplog.text
        assert "commands.ownerAlowFrom" in await bench.verdict("owner")
        assert (await bench.running.ask("hello")).status == "answered"
        bench.configure("commands", {})
        assert await bench.verdict("owner") == "owner"


async def test_a_list_for_commands_refuses_nobody_where_there_are_none(claw, serve):
    claw.set("plugins.deny", ["commands"])
    claw.set("commands.allowFrom", {"*": ["owner"]})
    async with serve() as bench:
        assert await bench.ask("owner") == "ok"


@pytest.mark.slow
async def test_an_unread_tool_rule(claw, serve, probe):
    claw.set("plugins.deny", ["permissions", "sandbox", "approvals"])
    watched, sandboxed = ["read", "exec", "message", "probe"], {"sandbox": {"mode": "all"}}
    everything, in_sandbox = " ".join(watched), {"sandbox": {"tools": {"deny": ["browser"]}}}
    async with serve(probe=probe) as bench:
        for tools, defaults, session, withheld in [
            ({"denny": ["exec"]}, {}, "main", everything),
            ({"profile": "minimal"}, {}, "main", everything),
            ({"exec": {"securty": "deny"}}, {}, "main", "exec"),
            ({"fs": {"workspaceonly": True}}, {}, "main", "read"),
            ({"message": {"allowCrossContextSend": False}}, {}, "main", "message"),
            ({}, sandboxed, "main", "read exec"),
            ({}, {"sandbx": {"mode": "all"}}, "main", "read exec"),
            ({}, {"sandbox": {"mode": "non-main"}}, "other", "read exec"),
            ({}, {"sandbox": {"mode": "non-main"}}, "main", ""),
            (in_sandbox, sandboxed, "main", everything),
            (in_sandbox, {"sandbox": {"mode": "off", "scope": "agent"}}, "main", ""),
            ({"profile": "full", "allow": ["*"], "deny": [], "alsoAllow": ["x"]}, {}, "main", ""),
            ({"exec": {"security": "full"}, "elevated": {"enabled": False}}, {}, "main", ""),
        ]:
            claw.set("tools", tools | {"toolSearch": False})
            bench.configure("agents.defaults", defaults)
            await bench.running.ask("hello", session=session)
            offered = [tool.name for tool in claw.model.requests[-1].tools]
            assert " ".join(t for t in watched if t not in offered) == withheld, (tools, defaults)


async def test_a_rule_in_an_old_or_wrong_place_still_withholds(claw):
    async with claw.run() as running:
        for path, value, withheld in [
            ("routing.agents", {"Main": {"tools": {"deny": ["bash"]}}}, True),
            ("routing.agents", {"main": {"sandbox": {"mode": "all"}}}, True),
            ("routing.agents", {"other": {"sandbox": {"mode": "all"}}}, False),
            ("sandbox", {"mode": "all"}, True),
            ("sandbox", {"mode": "off"}, False),
            ("agent.bash", {"security": "deny"}, True),
            ("agent.bash", {"timeoutSec": 5}, False),
            ("agent.sandbox", {"mode": "all", "tools": {"deny": ["bash"]}}, True),
            ("agent.sandbox", {"mode": "off", "tools": {"deny": ["bash"]}}, False),
        ]:
            claw.set(path, value)
            running.host.reload()
            await running.ask("hello")
            offered = [tool.name for tool in claw.model.requests[-1].tools]
            assert ("exec" not in offered) is withheld, (path, value)
            claw.set(path, {})


async def test_one_agents_rule_denies_that_agent_with_the_reason(claw, probe):
    claw.set("agents.list", [{"id": "main"}, {"id": "kid", "tools": {"alow": ["read"]}}])
    async with claw.run({"probe": probe}) as running:
        for agent, result in [("main", "probed"), ("kid", "agents.entries.kid.tools.alow")]:
            claw.model.script = [calls("probe")]
            await running.ask("go", agent=agent)
            assert result in claw.model.results[-1]
    assert probe.runs == 1


@pytest.mark.parametrize(
    ("key", "value"), [("channels.memory.alowFrom", ["owner"]), ("tools.exec.securty", "deny")]
)
async def test_an_unread_rule_is_unhealthy_until_it_is_removed(claw, serve, key, value):
    async with serve() as bench:
        [check] = [one for one in bench.host.services(HealthCheck) if one.name == "rules"]
        bench.configure(key, value)
        [problem] = await check.problems()
        assert f"No plugin reads the rule {key}" in problem and not check.vital
        bench.configure(key, None)
        assert await check.problems() == []
