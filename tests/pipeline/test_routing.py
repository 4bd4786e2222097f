"""Which agent answers, and in which session."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import trio

from openclaw import Ask, Chat, OpenClawError, Sender, hookimpl
from openclaw.testing import calls, until
from openclaw.testing.channel import MemoryChannel


@pytest.fixture(autouse=True)
def everyone_is_let_in(claw, memory):
    claw.set("channels.defaults", {"groupPolicy": "open", "requireMention": False})
    claw.set("channels.memory.allowFrom", ["*"])


def roster(claw, *names):
    claw.set("agents.list", [{"id": name} for name in names])


async def test_bindings_rank_by_exactness_whatever_their_order(claw, serve):
    matches = {
        "thread": {"peer": {"kind": "group", "id": "-1:thread:5"}},
        "parent": {"peer": {"kind": "group", "id": -1}},
        "any-group": {"peer": {"kind": "group", "id": "*"}},
        "role": {"guildId": "g", "roles": ["admin"]},
        "guild": {"guildId": "g"},
        "team": {"teamId": "g"},
        "account": {},
        "channel": {"accountId": "*"},
    }
    misses = [
        {"accountId": "work"},
        {"channel": "other"},
        {"peer": {"kind": "direct", "id": "-1"}},
        {"peer": {"kind": "group", "id": "-1"}, "guildId": "another"},
        {"guildId": "g", "roles": ["nobody"]},
    ]
    roster(claw, "fallback", "missed", *matches)
    chat = Chat(channel="memory", id="-1", kind="group", thread="5", space="g")
    async with serve() as bench:
        for expected in [*matches, "fallback"]:
            pairs = [*(("missed", miss) for miss in misses), *reversed(matches.items())]
            bindings = [{"agentId": a, "match": {"channel": "memory"} | m} for a, m in pairs]
            bench.configure("bindings", bindings)
            key = await bench.key(Sender(id="ann", groups=["admin"]), text="/whoami", chat=chat)
            assert key == f"agent:{expected}:memory:group:-1:thread:5"
            matches.pop(expected, None)


async def test_each_agent_has_its_own_workspace(claw, serve):
    roster(claw, "main", "Work")
    claw.set("bindings", [{"agentId": "WORK", "match": {"channel": "memory"}}])
    claw.write("../workspace-work/SOUL.md", "I keep the books.")
    claw.write("SOUL.md", "I tell jokes.")
    async with serve() as bench:
        assert await bench.key("owner") == "agent:work:main"
    system = claw.model.requests[0].system
    assert "I keep the books." in system and "jokes" not in system


async def test_a_message_with_no_agent_fails_and_only_the_owner_hears_why(claw, memory, serve):
    claw.set("agents.entries", {"home": {}, "work": {}})
    async with serve() as bench:
        assert "no agent is the default" in await bench.verdict("owner")
        bench.configure("bindings", [{"agentId": "wrok", "match": {"channel": "memory"}}])
        assert 'Did you mean "work"?' in await bench.verdict("ann")
        await bench.settled()
    assert "openclaw agents bind" in memory.shown("owner")[0]
    assert "wrok" not in memory.shown("ann")[0]


async def test_session_keys(claw, serve):
    links = {"Me": ["memory:owner", "memory:eve"]}
    async with serve() as bench:
        for scope, linked, owners, guests in [
            ("main", {}, "main", "memory:direct:eve"),
            ("main", links, "main", "memory:direct:eve"),
            ("per-peer", {}, "direct:owner", "memory:direct:eve"),
            ("per-peer", links, "direct:me", "direct:guest:me"),
            ("per-channel-peer", {}, "memory:direct:owner", "memory:direct:eve"),
            (
                "per-channel-peer",
                {"eve": ["memory:owner"]},
                "memory:direct:eve",
                "memory:direct:id:eve",
            ),
            (
                "per-account-channel-peer",
                {},
                "memory:default:direct:owner",
                "memory:default:direct:eve",
            ),
        ]:
            bench.configure("session", {"dmScope": scope, "identityLinks": linked})
            keys = [await bench.key(who, text="/whoami") for who in ("owner", "eve")]
            assert keys == [f"agent:main:{owners}", f"agent:main:{guests}"]
        topic = Chat(channel="memory", id="-A", kind="group", thread="5", thread_kind="topic")
        assert await bench.key("eve", chat=topic) == "agent:main:memory:group:-a:topic:5"
        room = Chat(channel="memory", id="C1", kind="channel")
        assert await bench.key("eve", chat=room) == "agent:main:memory:channel:c1"


async def test_linked_identities_share_a_history_and_similar_ids_do_not(claw, serve):
    claw.set("channels.other.allowFrom", ["*"])
    claw.set("session", {"dmScope": "per-peer", "identityLinks": {"a": ["memory:1", "other:2"]}})
    other = MemoryChannel("other")
    async with serve(other=other) as bench:
        await bench.turn("1", "here")
        await bench.turn("2", "there", on=other)
        for sender in ("a.b", "a_b", "a:b"):
            await bench.turn(sender, sender)
    assert bench.heard[1:] == [["here", "there"], ["a.b"], ["a_b"], ["a:b"]]


async def test_a_surface_names_its_session(claw, serve):
    roster(claw, "main", "dm")
    async with serve() as bench:
        for asked, key in [
            ({"session": "Notes"}, "agent:main:notes"),
            ({"agent": "DM"}, "agent:dm:main"),
            ({"session": "agent:dm:main"}, "agent:dm:main"),
            ({"session": "agent:main:memory:dm:7"}, "agent:main:memory:direct:7"),
        ]:
            assert (await bench.running.ask("/whoami", **asked)).session_key == key
        with pytest.raises(OpenClawError, match='belongs to agent "dm"'):
            await bench.running.ask("hello", session="agent:dm:main", agent="main")


@pytest.mark.slow
async def test_resets(claw, serve):
    claw.set("agents.defaults.userTimezone", "Asia/Tokyo")
    daily, idle = {"mode": "daily", "atHour": 4}, {"mode": "idle", "idleMinutes": 30}
    never = {"memory": {"mode": "none"}}
    cases = [
        ({}, 20 * 60, False),
        ({"reset": daily}, 59, False),
        ({"reset": daily}, 61, True),
        ({"reset": daily | {"idleMinutes": 10}}, 11, True),
        ({"reset": idle}, 29, False),
        ({"idleMinutes": 30}, 31, True),
        ({"reset": daily, "resetByType": {"dm": idle}}, 31, True),
        ({"resetByType": {"group": idle}}, 31, False),
        ({"resetByType": {"direct": idle}, "resetByChannel": never}, 31, False),
    ]
    async with serve() as bench:
        for day, (rules, minutes, is_reset) in enumerate(cases, 1):
            at_three = datetime(2099, 1, day, 3, tzinfo=ZoneInfo("Asia/Tokyo")).timestamp()
            bench.skip(at_three - bench.host.now())
            bench.configure("session", rules)
            before = await bench.turn("owner")
            bench.skip(60 * minutes)
            assert ((await bench.turn("owner")).session_id != before.session_id) == is_reset, rules


async def test_a_broadcast_goes_to_all_at_once_or_to_those_named(claw, memory, serve, gate):
    claw.set("agents.entries", {"a": {}, "b": {"groupChat": {"mentionPatterns": ["@bee"]}}})
    claw.set("broadcast", {"memory:-1": ["a", "b"]})
    first, second = gate(), gate()
    claw.model.script = [first, second]
    async with serve() as bench:
        admission = await memory.say("ann", "hello", chat="-1")
        await second.reached.wait()
        first.open(), second.open()
        keys = [outcome.session_key for outcome in await bench.outcomes(admission)]
        assert keys == ["agent:a:memory:group:-1", "agent:b:memory:group:-1"]
        [named] = await bench.outcomes(await memory.say("ann", "@bee hello", chat="-1"))
        assert named.session_key == keys[1]


class Order:
    """Notes which agent asks the model."""

    def __init__(self):
        self.agents = []

    @hookimpl
    async def select_model(self, turn, call_next):
        self.agents.append(turn.agent)

    @hookimpl
    async def before_tool(self):
        return Ask(reason="testing")


@pytest.fixture
def in_order(claw):
    roster(claw, "a", "b", "c")
    claw.set("messages.queue.mode", "followup")
    claw.set("broadcast", {"strategy": "sequential", "memory:owner": ["a", "b", "c"]})
    return Order()


async def is_running(bench, count):
    return (await bench.host.store.backlog())["running"] == count


async def test_a_sequence_waits_for_an_agent_whose_turn_is_not_yet_due(
    claw, memory, serve, gate, in_order
):
    claw.set("messages.queue", {"mode": "collect", "debounceMs": 1_000_000})
    claw.model.script = [busy := gate()]
    async with serve(order=in_order) as bench:
        earlier = await bench.running.say("earlier", agent="a")
        await busy.reached.wait()
        admission = await memory.say("owner", "hello")
        busy.open()
        await bench.host.outcome(earlier)
        await until(lambda: is_running(bench, 2))
        await trio.sleep(0.3)  # a chance to go out of turn
        bench.skip(1000)
        await bench.outcomes(admission)
    assert in_order.agents == ["a", "a", "b", "c"]


async def test_a_sequence_keeps_its_order_with_a_single_slot(claw, memory, serve, in_order):
    claw.set("agents.defaults.maxConcurrent", 1)
    claw.set("messages.inbound.debounceMs", 1_000_000)
    async with serve(order=in_order) as bench:
        bench.configure("broadcast", {})
        await memory.say("owner", "not yet due")
        bench.configure("messages.inbound.debounceMs", 0)
        bench.configure("broadcast", {"strategy": "sequential", "memory:owner": ["a", "b"]})
        admission = await memory.say("owner", "hello")
        await until(lambda: is_running(bench, 1))  # b, which waits for a
        bench.skip(1000)
        await bench.outcomes(admission)
    assert in_order.agents == ["a", "a", "b"]


async def test_a_sequence_does_not_wait_for_an_approval(claw, memory, serve, probe, in_order):
    claw.model.script = [calls("probe")]
    async with serve(order=in_order, probe=probe) as bench:
        admission = await memory.say("owner", "hello")
        await bench.host.outcome(admission.turn_ids[2])
    assert in_order.agents == ["a", "b", "c"]
