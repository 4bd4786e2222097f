"""The methods with which a client watches a gateway: traces, the outbox, pairings and the log."""

import json
import logging
import time
from contextlib import asynccontextmanager
from datetime import datetime

import pytest

from openclaw import DeliveryError, ModelError, Sender
from openclaw.kit.client import GatewayError, connect
from openclaw.testing import calls, serve_gateway, until
from openclaw.testing.channel import MemoryChannel


@pytest.fixture
def platform(claw):
    claw.set("channels.memory", {"token": "platform-token-0123456789"})
    return MemoryChannel()


@pytest.fixture
def client(claw, platform):
    @asynccontextmanager
    async def client():
        async with (
            serve_gateway(claw, {"memory": platform}, drain_seconds=0),
            connect(claw.config()) as connected,
        ):

            async def call(method, **params):
                return await connected.call(method, params)

            yield call

    return client


async def until_states(call, *wanted):
    async def reached():
        return tuple(one["state"] for one in (await call("trace.list"))["messages"]) == wanted

    await until(reached)


async def test_a_trace_is_what_the_command_shows(claw, platform, client, cli):
    claw.set("channels.memory.allowFrom", ["7"])
    claw.write("note.txt", "milk")
    claw.model.script = [calls("read", path="note.txt"), "Milk.", ModelError("No.", kind="auth")]
    async with client() as call:
        with pytest.raises(GatewayError, match="No message has come in"):
            await call("trace.get")
        await platform.say(Sender(id="7", name="Seven"), "Read it", id="first")
        await until_states(call, "answered")
        await platform.say("7", "My token is platform-token-0123456789")
        await platform.say("8", "x" * 300)
        await until_states(call, "refused", "failed", "answered")

        refused, failed, answered = (await call("trace.list"))["messages"]
        assert len(refused["text"]) == 200 and "by access" in refused["verdict"]
        assert (await call("trace.get"))["text"] == "x" * 300
        assert "0123456789" not in json.dumps(await call("trace.get", id=failed["id"]))
        assert (await call("trace.list", limit=1))["messages"] == [refused]

        one, printed = await call("trace.get", id="first"), await cli("trace", "first", "--json")
        assert one.items() >= answered.items()
        assert (one["senderName"], one["ts"]) == ("Seven", printed["at"])
        assert isinstance(one["ts"], int) and abs(one["ts"] / 1000 - time.time()) < 3600
        assert one["sessionKeys"] == ["agent:main:main"]
        assert one["tools"] == [{"name": "read", "fate": "ran"}]
        steps = [step for stage in one["stages"] for step in stage["steps"]]
        assert [(s["hook"], s["plugin"], s.get("ms")) for s in steps] == [
            (s["hook"], s["plugin"], s.get("ms")) for s in printed["steps"]
        ]
        assert ("access", "Allow: the owner") in [
            (s["plugin"], s.get("said")) for s in steps if s["telling"]
        ]
        with pytest.raises(GatewayError, match='has the id "nothing"') as refusal:
            await call("trace.get", id="nothing")
        assert refusal.value.code == "INVALID_REQUEST"


async def test_dead_letters_are_retried_and_discarded(claw, platform, client):
    claw.set("channels.memory.allowFrom", ["7"])
    claw.model.script = ["One", "Two"]
    platform.script("send", *[DeliveryError("The bot is blocked.", kind="rejected")] * 2)
    async with client() as call:
        await platform.say("7", "a")
        await until_states(call, "undelivered")
        await platform.say("7", "b")
        await until_states(call, "undelivered", "undelivered")
        first, second = (await call("outbox.list"))["parts"]
        assert (first["text"], first["state"], first["to"]) == ("One", "dead", "memory:7")
        assert "blocked" in first["error"] and first["createdAt"] > 10**12
        assert await call("outbox.list", limit=1) == {"parts": [first], "total": 2}

        for wrong in ("", "no-such-letter"):
            with pytest.raises(GatewayError, match="No dead letter has the id"):
                await call("outbox.discard", id=wrong)
        await call("outbox.discard", id=first["id"])
        await call("outbox.retry", id=second["id"])
        await until_states(call, "answered", "undelivered")
        assert platform.shown("7") == ["Two"]
        assert await call("outbox.list") == {"parts": [], "total": 0}


async def test_a_sender_becomes_the_owner_only_when_that_is_asked_for(platform, client):
    async with client() as call:
        for sender in ("7", "8", "9"):
            await platform.say(Sender(id=sender, name=f"No.\x1b {sender}"), "hello")
        listed = await call("channels.pairing.list")
        assert [one["channel"] for one in listed["accounts"]] == ["memory"]
        assert not listed["commandOwnerConfigured"]
        assert (await call("channels.pairing.list", channel="other"))["requests"] == []
        guest, owner, other = listed["requests"]
        assert guest["senderLabel"] == "No. 7"
        asked, ends = (datetime.fromisoformat(guest[key]) for key in ("createdAt", "expiresAt"))
        assert (ends - asked).total_seconds() * 1000 == listed["limits"]["ttlMs"]

        approve, claim = "channels.pairing.approve", {"bootstrapCommandOwner": True}
        assert (await call(approve, requestId=guest["requestId"]))["role"] == "guest"
        done = await call(approve, requestId=owner["requestId"], notify=True, **claim)
        assert (done["role"], done["commandOwnerBootstrap"]) == ("owner", "configured")
        await until(lambda: "You are paired" in "".join(platform.shown("8")))
        await call("channels.pairing.dismiss", requestId=other["requestId"])
        with pytest.raises(GatewayError, match="No request has the code"):
            await call(approve, requestId=other["requestId"])

        assert (await platform.say("7", "again")).status == "accepted"
        assert (await platform.say("9", "again")).status != "accepted"
        listed = await call("channels.pairing.list")
        assert listed["commandOwnerConfigured"]
        late = await call(approve, requestId=listed["requests"][0]["requestId"], **claim)
        assert (late["role"], late["commandOwnerBootstrap"]) == ("guest", "already-configured")


async def test_each_method_needs_its_scope(serve):
    claim = {"requestId": "CODE", "bootstrapCommandOwner": True}
    async with serve() as served:
        for scope, method, params, missing in (
            ("read", "outbox.retry", {"id": "all"}, "write"),
            ("write", "outbox.discard", {"id": "all"}, "admin"),
            ("write", "channels.pairing.list", {}, "pairing"),
            ("pairing", "channels.pairing.approve", claim, "admin"),
            ("pairing", "trace.list", {}, "read"),
            ("pairing", "outbox.list", {}, "read"),
            ("pairing", "logs.tail", {}, "read"),
        ):
            async with served.wire() as wire:
                await wire.log_in(scopes=[f"operator.{scope}"])
                error = (await wire.ask(method, **params))["error"]
                assert error["details"]["missingScope"] == f"operator.{missing}", method


def messages(tail):
    return [json.loads(line)["message"] for line in tail["lines"]]


def place(tail):
    return {key: tail[key] for key in ("cursor", "fileId")}


async def test_the_log_is_followed_through_its_rotation(claw, client, monkeypatch):
    root, log = logging.getLogger(), logging.getLogger("openclaw")
    for logger in (root, log):
        monkeypatch.setattr(logger, "handlers", [])
    for name in ("level", "propagate"):
        monkeypatch.setattr(log, name, getattr(log, name))
    async with client() as call:
        from openclaw_gateway.logs import log_file, start_logging  # only a host can find it

        empty = await call("logs.tail")
        assert (empty["lines"], empty["cursor"], empty["reset"]) == ([], 0, False)
        start_logging(claw.config(), verbose=False)
        file = root.handlers[0]
        log.warning("Two\nlines")
        tail = await call("logs.tail", **place(empty))
        assert messages(tail) == ["Two\nlines"]
        assert json.loads(tail["lines"][0])["level"] == "warning"
        assert (await call("logs.tail", **place(tail)))["lines"] == []

        log.info("Before")
        file.doRollover()
        log.info("After %s", "x" * 200)
        tail = await call("logs.tail", **place(tail))
        assert messages(tail) == ["Before", "After " + "x" * 200] and not tail["reset"]

        for _ in range(2):
            file.doRollover()
        log.info("长\n" * 50)
        log.info("Last")
        file.close()
        tail = await call("logs.tail", **place(tail))
        assert len(tail["lines"]) == 2 and tail["reset"] and not tail["truncated"]
        for bound in ({"limit": 1}, {"maxBytes": 101}):
            cut = await call("logs.tail", **bound)
            assert messages(cut) == ["Last"] and cut["truncated"]
        assert (await call("logs.tail", cursor=10**9))["reset"]

        with log_file(claw.config()).open("a", buffering=1) as writing:
            writing.write("2030-01-01T00:00:00+00:00 info Half")
            writing.flush()
            tail = await call("logs.tail", **place(tail))
            assert tail["lines"] == []
            writing.write(" a line\n")
        assert messages(await call("logs.tail", **place(tail))) == ["Half a line"]
