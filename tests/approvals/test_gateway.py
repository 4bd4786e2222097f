"""The `exec.approval.*` methods and events, over a real socket."""

from contextlib import asynccontextmanager

import pytest
import trio

from openclaw import Approval, Ask, ToolCall
from openclaw.kit.client import GatewayError, connect
from openclaw.testing import serve_gateway, until


@pytest.fixture
def approver(claw, world):
    @asynccontextmanager
    async def open_gateway():
        async with (
            serve_gateway(claw, world.plugins) as served,
            connect(claw.config(), scopes=["operator.approvals"], events=True) as client,
        ):
            world.host = served.running.host
            yield client

    return open_gateway


async def refusal(client, method, params):
    with pytest.raises(GatewayError) as refused:
        await client.call(method, params)
    return refused.value.code


@pytest.mark.slow
async def test_a_client_hears_of_a_turns_request_and_answers_it(claw, world, approver):
    claw.set("commands.ownerAllowFrom", ["elsewhere:ann"])  # the client is the only one to ask
    claw.set("plugins.entries.untrusted.config.askFirst", False)  # or a guest's call always asks
    async with approver() as client:
        approval = await world.park("bob")
        _, asked = await client.event("exec.approval.requested")
        assert await client.call("exec.approval.list") == [asked]
        request, answer = asked["request"], {"id": approval.id, "decision": "allow-always"}
        assert (request["command"], request["agentId"]) == ("amount: 1", "main")
        assert request["allowedDecisions"] == ["allow-once", "allow-always", "deny"]
        assert asked["expiresAtMs"] - asked["createdAtMs"] == 1_800_000
        async with connect(claw.config(), scopes=["operator.write"]) as writer:
            assert await refusal(writer, "exec.approval.resolve", answer) == "FORBIDDEN"
        before = await client.call("exec.approvals.get")

        await client.call("exec.approval.resolve", answer)
        _, resolved = await client.event("exec.approval.resolved")
        assert (resolved["decision"], resolved["resolvedBy"]) == ("allow-always", "gateway:cli")
        assert await refusal(client, "exec.approval.resolve", answer) == "APPROVAL_NOT_FOUND"
        await world.host.outcome(approval.turn_id)
        after = await client.call("exec.approvals.get")
    assert world.bank.paid == [1] and before["hash"] != after["hash"]
    assert [entry["id"] for entry in after["file"]["agents"]["main"]["allowlist"]] == [approval.id]


async def test_a_clients_own_request_goes_to_the_owner(claw, world, approver):
    seen = []

    async def ask(client, name):
        params = {"command": "make\u202e", "cwd": "/src", "id": name, "twoPhase": True}
        seen.append(await client.call("exec.approval.request", params, accepted=seen.append))

    async with approver() as client, trio.open_nursery() as tasks:
        tasks.start_soon(ask, client, "job-1")
        [request] = await until(lambda: world.shown("ann"))
        assert '│ make\\u202e\n│ cwd: "/src"' in request
        assert (await until(lambda: seen))[0]["status"] == "accepted"
        for wrong in ("job-1", "a b", "a\n"):
            params = {"command": "x", "id": wrong}
            assert await refusal(client, "exec.approval.request", params) == "INVALID_REQUEST"
        await world.command("ann", "/approve job-1 allow-once")
        _, resolved = await client.event("exec.approval.resolved")
        await until(lambda: len(seen) == 2)
        assert (seen[1]["decision"], resolved["resolvedBy"]) == ("allow-once", "memory:ann")

        tasks.start_soon(ask, client, "job-2")
        await until(lambda: len(seen) == 3)
        claw.clock.advance(1800)
        await until(lambda: len(seen) == 4)
        assert seen[3]["decision"] is None and await client.call("exec.approval.list") == []


async def test_a_start_drops_only_this_gateways_orphaned_requests(claw, approver):
    async with claw.run() as running:
        store, now = running.host.store, running.host.now()
        for name, site, left in [("own", "", 600), ("theirs", "other", 600), ("old", "other", -1)]:
            call, ask = ToolCall(id="", name="exec", arguments={}), Ask(reason="why not")
            approval = Approval(
                id=name, turn_id="", session_key="", call=call, ask=ask, expires_at=now + left
            )
            record = {"approval": approval.model_dump(mode="json"), "site": site}
            await store.put("approvals.outside.1", name, record)
    async with approver() as client:
        assert [one["id"] for one in await client.call("exec.approval.list")] == ["theirs"]
    async with claw.run() as running:
        assert [*await running.host.store.records("approvals.outside.1")] == ["theirs"]
