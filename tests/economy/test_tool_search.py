import json

import pytest

from openclaw import Ask, Context, Deny, Sender, Tool, hookimpl, tool
from openclaw.testing import calls, until


class Own:
    @tool
    async def dice(self, sides: int) -> str:
        """Roll a die."""
        return "4"

    @tool(rare=True)
    async def horoscope(self, sign: str) -> str:
        """Tell a fortune."""
        return "rain"


def offered(claw):
    return {tool.name: tool for tool in claw.model.requests[-1].tools}


async def test_common_tools_are_offered_and_the_rest_are_named(claw, warehouse):
    claw.set("plugins.entries.tool-search.config.always", ["book*"])
    async with claw.run(warehouse | {"own": Own}) as running:
        await running.ask("hi")
    tools = offered(claw)
    assert {"read", "edit", "exec", "dice", "bookRoom", "tool_call"} <= tools.keys()
    named = tools["tool_search"].description
    for name in ("process", "apply_patch", "horoscope", "stock_report_000"):
        assert name not in tools and name in named
    assert named.endswith("others.") and len(named) < 1400


async def test_the_offer_follows_a_tool_and_a_setting_that_change(claw):
    class Changing:
        about = "Old."

        @hookimpl
        async def build_context(self):
            oracle = Tool(name="oracle", description=self.about, parameters={"type": "object"})
            return Context(tools=(oracle,))

    async with claw.run({"changing": (changing := Changing()), "own": Own}) as running:
        await running.ask("hi")
        changing.about = "New."
        await running.ask("hi")
        assert offered(claw)["oracle"].description == "New." and "horoscope" not in offered(claw)
        claw.set("plugins.entries.tool-search.config.always", ["horoscope"])
        running.host.reload()
        await running.ask("hi")
        assert "horoscope" in offered(claw)


@pytest.mark.parametrize(
    ("key", "value"),
    [("toolSearch", False), ("toolSearch", {"enabled": False}), ("deny", ["tool_call"])],
)
async def test_without_the_search_everything_is_offered(claw, key, value):
    claw.set(f"tools.{key}", value)
    async with claw.run({"own": Own}) as running:
        await running.ask("hi")
    assert {"process", "horoscope"} <= offered(claw).keys()
    assert not {"tool_search", "tool_call"} & offered(claw).keys()


async def test_a_profile_keeps_the_search(claw):
    claw.set("tools.profile", "coding")
    async with claw.run() as running:
        await running.ask("hi")
    assert "process" in offered(claw)["tool_search"].description


async def test_tools_are_found_by_name_and_by_words(claw, warehouse):
    best = {"明天的天气": "tianqi", "reserving rooms": "bookRoom", "book": "bookRoom"}
    best |= {"apply_patch": "apply_patch", "report 42": "stock_report_042"}
    claw.model.script = [calls("tool_search", query=query) for query in best]
    claw.model.script += [calls("tool_describe", id="tianqi"), calls("tool_search", query="zzz")]
    async with claw.run(warehouse) as running:
        await running.ask("hi")
    *found, nothing = claw.model.results
    firsts = [json.loads(result.splitlines()[1]) for result in found]
    assert [hit["id"] for hit in firsts] == [*best.values(), "tianqi"]
    assert firsts[0]["args"]["required"] == ["record"]
    assert "Nothing matches" in nothing and "process" in nothing


async def test_a_call_is_understood_however_it_is_spelt(claw, warehouse):
    claw.model.script = [
        calls("tool_call", id="tianqi", args={"record": "x"}),
        calls("tool_call", name="tianqi", arguments='{"record": "x"}'),
        calls("tool_call", id="tianqi", record="x"),
        calls("tianqi", record="x"),
        calls("tool_call", id="tianqi", args={}),
        calls("tool_call", id="tianqi", args='{"rec'),
        calls("tool_call", id="tianqu"),
        calls("tool_call", args={}),
    ]
    claw.set("tools.loopDetection.enabled", False)
    async with claw.run(warehouse) as running:
        await running.ask("hi")
    *good, missing, broken, unknown, nameless = claw.model.results
    assert good == ["tianqi ran on x"] * 4
    assert "Bad arguments for tianqi" in missing and "not a whole JSON object" in broken
    assert 'Did you mean "tianqi"' in unknown and "'id' is a required" in nameless
    first = claw.model.requests[-1].history[1].calls[0]
    assert (first.name, first.arguments) == ("tool_call", {"id": "tianqi", "args": {"record": "x"}})


@pytest.mark.slow
async def test_guards_approvals_and_the_journal_see_the_real_call(claw, warehouse):
    class Guard:
        @hookimpl
        async def before_tool(self, call):
            return {"bookRoom": Ask(reason="it costs"), "tianqi": Deny(reason="no")}[call.name]

    claw.model.script = [
        calls("tool_call", id=name, args={"record": "r1"}) for name in ("tianqi", "bookRoom")
    ]
    async with claw.run(warehouse | {"guard": Guard}) as running:
        host, turn = running.host, await running.say("hi")
        (approval,) = await until(host.store.approvals)
        assert (approval.call.name, approval.call.arguments) == ("bookRoom", {"record": "r1"})
        await host.answer(approval.id, allowed=True, by="owner")
        await host.outcome(turn)
        journal = str([event.data for event in await host.store.events(kind="tool.finished")])
    assert claw.model.results == ["Denied: no", "bookRoom ran on r1"]
    assert "bookRoom" in journal and "'tool_call', 'arguments'" not in journal
    traced = json.loads(claw.cli("trace", "--json").stdout)
    assert [tool["name"] for tool in traced["tools"]] == ["tianqi", "bookRoom"]


@pytest.mark.parametrize(
    ("rules", "sender"),
    [
        ({"deny": ["bookRoom"]}, Sender(id="owner", role="owner")),
        ({"byProvider": {"scripted": {"deny": ["bookRoom"]}}}, Sender(id="owner", role="owner")),
        ({}, Sender(id="eve")),
    ],
)
async def test_a_denied_tool_is_neither_revealed_nor_run(claw, warehouse, rules, sender):
    claw.set("tools", rules)
    claw.model.script = [calls("tool_search", query=query) for query in ("meeting room", "zzz")]
    claw.model.script += [calls("tool_call", id="bookRoom", args={"record": "r1"})]
    async with claw.run(warehouse) as running:
        await running.ask("hi", sender=sender)
    assert "bookRoom" not in claw.model.requests[2].model_dump_json()
    assert claw.model.results[2].startswith("Denied")


async def test_relayed_arguments_that_are_nested_too_deeply_go_back_to_the_model(claw):
    claw.model.script = [calls("tool_call", id="process", args='{"a":' * 300 + "1" + "}" * 300)]
    async with claw.run() as running:
        assert (await running.ask("hi")).status == "answered"
    assert "nested at most 64 deep" in claw.model.results[0]
