import json

import pytest
import trio

from openclaw import ConfigError, DeliveryError, Receipt
from openclaw.kit.client import GatewayError, connect
from openclaw.services import Adapter, Channel
from openclaw.testing import until


@pytest.fixture
def sent():
    return []


@pytest.fixture
def pigeon(claw, sent):
    class Pigeon(Adapter):
        async def listen(self):
            if self.account.settings.get("lost"):
                raise ConfigError("The pigeon is lost. Buy another.")
            self.account.alive()
            await trio.sleep_forever()

        async def probe(self):
            return "Percy"

        async def send(self, part):
            if part.chat.id in ("rejected", "retry"):
                raise DeliveryError("no such roof", kind=part.chat.id)
            sent.append((part.chat.id, part.text))
            return Receipt(message_id=f"m{len(sent)}")

    claw.set("channels.pigeon", {"enabled": True})
    return Channel(name="pigeon", adapter=Pigeon)


async def test_send_delivers_once_for_a_key_and_tells_how_it_went(
    claw, serve, pigeon, sent, monkeypatch
):
    async with serve(pigeon), connect(claw.config()) as client:
        params = {"to": "roof", "message": "hi", "idempotencyKey": "k"}
        for _ in range(2):
            assert await client.call("send", params) == {
                "runId": "k",
                "channel": "pigeon",
                "messageId": "m1",
            }
        for wrong, code, cause in [
            ({"to": "rejected"}, "UNAVAILABLE", "no such roof"),
            ({"channel": "owl"}, "INVALID_REQUEST", "owl"),
            ({"message": ""}, "INVALID_REQUEST", "nothing to send"),
            ({"mediaUrl": "missing.png"}, "INVALID_REQUEST", "no file"),
        ]:
            with pytest.raises(GatewayError, match=cause) as refused:
                await client.call("send", params | {"idempotencyKey": cause} | wrong)
            assert refused.value.code == code
        monkeypatch.setattr("openclaw_rpc.send.WAIT_SECONDS", 0.05)
        assert (await client.call("send", params | {"to": "retry", "idempotencyKey": "r"}))[
            "queued"
        ]

        ask = {"message": "ping", "idempotencyKey": "a", "deliver": True, "to": "loft"}
        await client.call("agent", ask, accepted=lambda _: None)
        await until(lambda: len(sent) == 2)
        assert sent == [("roof", "hi"), ("loft", "ok")]


async def test_a_failed_channel_or_plugin_shows_in_health(claw, serve, pigeon):
    claw.set("channels.pigeon.accounts", {"good": {}, "bad": {"lost": True}})
    claw.extension("faulty", "raise ValueError('at import')")
    async with serve(pigeon) as served, connect(claw.config()) as client:

        async def settled():
            health = await client.call("health")
            states = {
                name: a["state"] for name, a in health["channels"]["pigeon"]["accounts"].items()
            }
            return states == {"good": "running", "bad": "failed"} and health

        health = await until(settled)
        problems = {one["name"]: one["message"] for one in health["problems"]}
        assert not health["ok"] and "Buy another" in problems["channels"]
        assert "at import" in problems["plugins"] and "faulty" not in health["plugins"]["loaded"]
        assert json.loads((await served.http("GET", "/readyz"))[1])["failing"] == ["channels"]
        accounts = (await client.call("channels.status", {"probe": True}))["channelAccounts"][
            "pigeon"
        ]
        good = next(account for account in accounts if account["accountId"] == "good")
        assert good["probe"] == {"ok": True, "identity": "Percy"}


async def test_health_tells_of_a_channel_that_nothing_runs(claw, serve, pigeon):
    claw.set("plugins.entries.channels.enabled", False)
    async with serve(pigeon) as served, connect(claw.config()) as client:
        [problem] = [
            p for p in (await client.call("health"))["problems"] if p["name"] == "channels"
        ]
        assert "Nothing listens on pigeon" in problem["message"]
        assert problem["message"].endswith("openclaw plugins enable channels")
        assert (await served.http("GET", "/readyz"))[0] == 503
