import trio

from openclaw import OpenClawError
from openclaw.services import SecurityCheck
from openclaw.testing import until

HELLO = {"message": "hello", "deliver": False}
SETTINGS = "plugins.entries.http-hooks.config"


async def test_only_its_own_token_and_a_sound_body_get_in(claw, hooks):
    claw.set("gateway.trustedProxies", ["127.0.0.1"])
    claw.set("hooks.path", "in/bound/")
    claw.set("hooks.maxBodyBytes", 1000)
    path = "/in/bound/agent"
    async with hooks.serving():
        assert "missing" in await hooks.refusal(path, HELLO, 401, token="")
        assert "wrong" in await hooks.refusal(path, HELLO, 401, token=hooks.gateway.token)
        assert "wrong" in await hooks.refusal(path, HELLO, 401, token="é")
        assert "URL" in await hooks.refusal(f"{path}?token={hooks.token}", HELLO)
        assert (await hooks.post("/tools/invoke", {})).status == 401
        for body, status, cause in [
            (b"{", 400, "not JSON"),
            ([], 400, "must be an object"),
            ({"message": " "}, 400, "Correct message"),
            (HELLO | {"thinking": "hard"}, 400, "Correct thinking"),
            (HELLO | {"agentId": "nobody"}, 400, "no agent"),
            ({"message": "x", "to": "ann"}, 400, "both channel"),
            ({"message": "x", "channel": "pigeon", "to": "ann"}, 400, "pigeon"),
            ({"message": "x" * 1000}, 413, "larger than 1000"),
        ]:
            assert cause in await hooks.refusal(path, body, status)
        assert "Correct text" in await hooks.refusal("/in/bound/wake", HELLO)
        assert "hooks.mappings" in await hooks.refusal("/in/bound/other", HELLO, 404)

        guesser = {"X-Forwarded-For": "192.0.2.1"}
        guesses = [await hooks.post(path, HELLO, guesser, token=f"guess-{n}") for n in range(21)]
        assert [answer.status for answer in guesses] == [401] * 20 + [429]
        locked = await hooks.post(path, HELLO, guesser)
        assert (locked.status, locked.headers["Retry-After"]) == (429, "60")
        assert hooks.requests == []
        await hooks.turn(path, HELLO, headers={"X-OpenClaw-Token": hooks.token}, token="")
        claw.clock.advance(60)
        await hooks.turn(path, HELLO, headers=guesser)

        for token, cause in [(hooks.gateway.token, "gateway's secret"), (" ", "no token")]:
            hooks.set("hooks.token", token)
            assert "secret" not in await hooks.refusal(path, HELLO, 503, token=token)
            assert cause in await hooks.problems()
        hooks.set("hooks.path", "/other")
        assert "Restart the gateway" in await hooks.problems()
        hooks.set("hooks.enabled", False)
        assert "off" in await hooks.refusal(path, HELLO, 404)
        assert len(hooks.requests) == 2


async def test_a_flood_is_bounded_and_what_was_taken_outlives_a_restart(claw, hooks):
    async def hang(_):
        await trio.sleep_forever()

    async def post(number, key=None):
        body = {"message": f"event {number}", "channel": "memory", "to": "ann"}
        return await hooks.post("/hooks/agent", body, {"Idempotency-Key": key or str(number)})

    claw.set(SETTINGS, {"maxConcurrent": 1, "maxUnfinished": 3, "maxPerHour": 4})
    claw.model.script = [hang, "for the owner"]
    claw.model.otherwise = lambda request: request.history[0].text.splitlines()[1]
    async with hooks.serving(drain_seconds=0):
        first = [await post(number) for number in (1, 2, 3, 4)]
        assert [answer.status for answer in first] == [200, 200, 200, 429]
        assert "maxUnfinished" in first[-1].body["error"]
        assert (await post(1)).body == first[0].body
        await until(lambda: hooks.requests)
        assert (await hooks.gateway.running.ask("hello")).reply.text == "for the owner"
        assert len(hooks.requests) == 2

    async with hooks.serving():
        await until(lambda: len(hooks.channel.shown("ann")) == 3)
        assert (await post(2)).body == first[1].body
        assert (await post(5, key="2")).body != first[1].body
        await until(lambda: len(hooks.channel.shown("ann")) == 4)
        assert hooks.channel.shown("ann") == ["event 1", "event 2", "event 3", "event 5"]

        later = {"text": "the same", "mode": "next-heartbeat"}
        wakes = [await hooks.post("/hooks/wake", later) for _ in range(4)]
        outcomes = [answer.body.get("eventOutcome") for answer in wakes]
        assert outcomes == ["queued", "coalesced", "coalesced", None]
        assert (wakes[-1].status, wakes[-1].headers["Retry-After"]) == (429, "3600")
        claw.clock.advance(3600)
        assert (await post(6)).status == 200


async def test_a_store_that_fails_for_a_while_loses_no_run_and_repeats_none(claw, hooks, caplog):
    async with claw.run(serve=None) as running:
        await running.host.store.put("http-hooks.runs.1", "damaged", {"id": "damaged"})
    async with hooks.serving():
        assert "run damaged cannot be read" in caplog.text
        store = hooks.host.store
        await store.put("http-hooks.runs.1", "damaged", None)
        steps = [(hooks.host, "receive"), (hooks.host, "outcome"), (hooks.host, "send")]
        for number, (holder, name) in enumerate(steps, 1):

            async def fail(*_, holder=holder, name=name, **__):
                delattr(holder, name)
                raise OpenClawError(f"The disk is gone at {name}.")

            setattr(holder, name, fail)
            claw.model.script = [name]
            body = {"message": "event", "channel": "memory", "to": "ann"}
            assert (await hooks.post("/hooks/agent", body)).status == 200
            await until(lambda name=name: f"waits 30 s: The disk is gone at {name}" in caplog.text)
            claw.clock.advance(30)
            await until(lambda number=number: len(hooks.channel.shown("ann")) == number)
        assert hooks.channel.shown("ann") == ["receive", "outcome", "send"]
        assert len(hooks.requests) == 3


async def test_the_audit_names_each_loose_setting(claw, hooks):
    async with claw.run(serve=None) as running:
        hooks.host = running.host
        [check] = (c for c in running.host.services(SecurityCheck) if c.name == "webhooks")
        assert await check.check() == []
        claw.set("hooks.allowedSessionKeyPrefixes", ["hook:", "agent:main:"])
        for path, value, risk in [
            ("hooks.token", "secret", "weak-token"),
            ("gateway.auth.password", "secret", "shared-token"),
            ("hooks.allowRequestSessionKey", True, "sessions"),
            ("agents.entries", {"main": {}, "ops": {}}, "agents"),
            (f"{SETTINGS}.recipients", ["memory:*"], "recipients"),
        ]:
            assert f"webhooks.{risk}" not in [found.id for found in await check.check()]
            hooks.set(path, value)
            assert f"webhooks.{risk}" in [found.id for found in await check.check()]
