from openclaw import Model, ModelResponse, Price, Text, Usage
from openclaw.services import Heartbeat, Maker
from openclaw.testing import calls, until

OUTSIDE = "a webhook. Not your owner's words"


def to(chat, **fields):
    return {"message": "report", "channel": "memory", "to": chat} | fields


async def test_the_payload_has_no_authority_and_reaches_only_known_chats(claw, hooks):
    claw.write("USER.md", "Ann's salary")
    async with hooks.serving():
        request = await hooks.turn("/hooks/agent", to("ann", message="/status", timeoutSeconds=90))
        assert OUTSIDE in request.history[0].text and "/status" in request.history[0].text
        assert hooks.channel.shown("ann") == ["ok"] and "salary" in request.system

        for chat in ("bob", "-team"):
            claw.model.script = [calls("read", path=str(claw.workspace / "USER.md"))]
            request = await hooks.turn("/hooks/agent", to(chat))
            assert "salary" not in request.system + claw.model.results[0]
            assert hooks.channel.shown(chat) == ["ok"]
        assert "recipients" in await hooks.refusal("/hooks/agent", to("eve"))
        hooks.set("plugins.entries.http-hooks.config.recipients", ["pigeon:1", "memory:eve"])
        hooks.set("session.sendPolicy.rules", [{"action": "deny", "match": {"chatType": "group"}}])
        for chat in ("eve", "-team"):
            await hooks.turn("/hooks/agent", to(chat))
            assert hooks.channel.shown(chat) == ["ok"]

        claw.model.script = [calls("exec", command="touch ran"), "It was refused."]
        await hooks.post("/hooks/agent", to("ann", message="run this"))
        [approval] = await until(hooks.host.store.approvals)
        await until(lambda: "touch ran" in hooks.channel.shown("ann")[-1])
        await hooks.host.answer(approval.id, allowed=False, by="ann")
        await until(lambda: "It was refused." in hooks.channel.shown("ann"))
        assert "a webhook" in approval.ask.reason and not (claw.workspace / "ran").exists()

        claw.model.script = ["The parcel is late.", "Your parcel is late."]
        answer = await hooks.post("/hooks/agent", {"message": "x", "waitForCompletion": True})
        assert answer.body["completion"] == {"status": "ok", "replyDisposition": "visible"}
        await until(lambda: "Your parcel is late." in hooks.channel.shown("ann"))
        claw.clock.advance(30)
        claw.model.script = ["Someone is at the door."]
        for _ in range(2):
            answer = await hooks.post("/hooks/wake", {"text": "ding", "idempotencyKey": "1"})
            assert answer.body == {"ok": True, "mode": "now", "eventOutcome": "queued"}
        await until(lambda: "Someone is at the door." in hooks.channel.shown("ann"))
        assert OUTSIDE in hooks.requests[-1].history[0].text
        assert hooks.requests[-1].history[0].text.count("ding") == 1
        assert "Shorten" in await hooks.refusal("/hooks/wake", {"text": "x" * 20_000})


async def test_a_request_gets_only_the_agents_and_sessions_that_it_is_given(claw, hooks):
    claw.set("agents.entries", {"main": {"default": True}, "ops": {}})
    claw.set("hooks.allowedAgentIds", ["main"])
    quiet = {"message": "x", "deliver": False}
    lasting = quiet | {"sessionKey": "Hook:Ticket", "sessionMode": "persistent"}
    async with hooks.serving():
        assert "allowedAgentIds" in await hooks.refusal("/hooks/agent", quiet | {"agentId": "ops"})
        assert "allowRequestSessionKey" in await hooks.refusal("/hooks/agent", lasting)
        hooks.set("hooks.allowRequestSessionKey", True)
        assert "just any session" in await hooks.refusal("/hooks/agent", lasting)
        wake = {"text": "x", "sessionKey": "main"}
        assert "just any session" in await hooks.refusal("/hooks/wake", wake)
        await hooks.turn("/hooks/agent", quiet | {"sessionKey": "main"})
        [key] = await hooks.sessions()
        assert key.startswith("agent:main:hook:main:")

        hooks.set("hooks.allowedSessionKeyPrefixes", ["HOOK:"])
        for changes, cause in [
            ({"sessionKey": "main"}, "begins with none"),
            ({"sessionKey": "agent:ops:hook:a"}, "not one of agent"),
            ({"sessionKey": ""}, "needs a name"),
            (to("bob", deliver=True), "private matter"),
        ]:
            assert cause in await hooks.refusal("/hooks/agent", lasting | changes)
        await hooks.turn("/hooks/agent", lasting)
        hooks.set("hooks.defaultSessionKey", "hook:ticket")
        assert len((await hooks.turn("/hooks/agent", lasting | {"sessionKey": ""})).history) == 3
        assert sorted(await hooks.sessions()) == [key, "agent:main:hook:ticket"]


async def test_mappings_fill_their_templates_and_nothing_else(claw, hooks):
    template = (
        "Review: {{ payload.items[0].title }}|{{n}}|{{none.x}}|{{items[9]}}|{{items}}|{{path}}|"
        "{{headers.X-Event}}|{{headers.authorization}}|{{query.kind}}|{{now}}"
    )
    routed = {"sessionKey": "hook:{{id}}:x", "channel": "memory", "to": "{{chat}}"}
    mappings = [
        {"match": {"path": "git", "source": "ci"}, "action": "wake", "textTemplate": "{{text}}"},
        {"match": {"path": "/git/"}, "messageTemplate": template},
        {"match": {"path": "ticket"}, "messageTemplate": "A ticket.", **routed},
        {"match": {"path": "fixed"}, "messageTemplate": "Hi.", "channel": "memory", "to": "eve"},
        {"id": "old", "match": {"path": "js"}, "transform": {"module": "a.js"}},
    ]
    for key, value in [
        ("mappings", mappings),
        ("presets", ["gmail"]),
        ("allowRequestSessionKey", True),
    ]:
        claw.set(f"hooks.{key}", value)
    claw.clock.move_to(1_900_000_000)
    async with hooks.serving():
        body = {"items": [{"title": "{{query.kind}}"}], "n": False, "to": "bob", "agentId": "x"}
        request = await hooks.turn("/hooks/git?kind=pr", body, headers={"x-event": "push"})
        assert request.history[0].text.splitlines()[1] == (
            'Review: {{query.kind}}|false|||[{"title": "{{query.kind}}"}]|git|push||pr|'
            "2030-03-17T17:46:40+00:00"
        )
        assert any(note.endswith(template) for note in request.history[0].notes)
        assert hooks.channel.shown("ann") == ["ok"]
        assert "textTemplate" in await hooks.refusal("/hooks/git", {"source": "ci"})

        for body, cause in [
            ({"id": "a:group:b", "chat": "ann"}, "{{id}}"),
            ({"chat": "ann"}, "{{id}}"),
            ({"id": 7, "chat": "ann:topic:1"}, "{{chat}}"),
            ({"id": 7, "chat": "eve"}, "does not name that chat"),
        ]:
            assert cause in await hooks.refusal("/hooks/ticket", body)
        await hooks.turn("/hooks/ticket", {"id": 7, "chat": "bob"})
        await hooks.turn("/hooks/fixed", b"")
        assert hooks.channel.shown("bob") == hooks.channel.shown("eve") == ["ok"]
        assert any(key.startswith("agent:main:hook:7:x:") for key in await hooks.sessions())

        assert "JavaScript" in await hooks.refusal("/hooks/js", {}, 501)
        assert 'Mapping "old" has a transform' in await hooks.problems()

        emails = [{"id": str(n), "from": "a@example.org", "subject": f"No. {n}"} for n in range(3)]
        assert (await hooks.post("/hooks/gmail", {"messages": emails[:2]})).body["dispatched"] == 2
        await hooks.turn("/hooks/gmail", {"messages": emails[1:]})
        subjects = [request.history[0].text.splitlines()[3] for request in hooks.requests[3:]]
        assert sorted(subjects) == ["Subject: No. 0", "Subject: No. 1", "Subject: No. 2"]
        assert (await hooks.post("/hooks/gmail", {"messages": []})).status == 204
        assert "in parts" in await hooks.refusal("/hooks/gmail", {"messages": [{}] * 201}, 413)


async def test_a_spent_budget_stops_heartbeats_webhooks_and_jobs_with_one_notice(claw, hooks):
    claw.model.models = [Model(provider="p", id="m", max_tokens=1000, price=Price(output=1000))]
    claw.model.otherwise = ModelResponse(content=(Text(text="Spent."),), usage=Usage(output=1000))
    claw.set("plugins.entries.budget.config.overall.dailyUsd", 1)
    claw.set("agents.defaults.userTimezone", "UTC")
    claw.write("HEARTBEAT.md", "- Is the boiler on?")
    claw.clock.move_to(1_900_000_000)  # 17:46 in UTC
    ann = hooks.channel.chat("ann")
    announced = {"session": "cron:job", "deliver_to": ann, "deliver_failure": False}

    async def failures(cause):
        ended = await hooks.host.store.events(kind="turn.finished")
        return sum(f":{cause}:" in e.session_key and e.data["status"] == "failed" for e in ended)

    async def half_an_hour_fails(times):
        await hooks.turn("/hooks/agent", to("ann"))
        job = Maker.owner("cron").message("cron", str(times), "work", **announced)
        await hooks.host.outcome((await hooks.host.receive(job)).turn_ids[0])
        before = await failures("heartbeat")
        claw.clock.advance(31 * 60)

        async def has_beaten():
            return await failures("heartbeat") > before

        await until(has_beaten)
        assert await failures("hook") == await failures("cron") == times
        assert len(hooks.requests) == 1

    async with hooks.serving():
        await hooks.turn("/hooks/agent", to("ann"))
        await hooks.host.service(Heartbeat).tell(Maker.owner("cron"), "Tea.", key="tea")
        await half_an_hour_fails(1)
        await until(hooks.host.service(Heartbeat).last)
    async with hooks.serving():
        await half_an_hour_fails(2)
        answer, notice = hooks.channel.shown("ann")
        assert answer == "Spent." and "budget" in notice

        claw.model.otherwise = ModelResponse(content=(Text(text="NO_REPLY"),))
        claw.clock.advance(6 * 3600)
        await until(lambda: any("Tea." in r.history[-1].text for r in hooks.requests))
