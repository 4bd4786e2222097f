"""When jobs run, on a virtual clock."""

import pytest
import trio

from openclaw import ModelError, OpenClawError
from openclaw.services import HealthCheck, Heartbeat
from openclaw.testing import calls, until

MINUTE, HOUR, DAY = 60, 3600, 86400
BROKEN = ModelError("the key was refused", kind="auth")


async def problems(bench):
    return await next(c for c in bench.host.services(HealthCheck) if c.name == "cron").problems()


async def test_a_job_follows_its_zone_and_keeps_its_slot_through_lists_and_edits(gateway, memory):
    async with gateway() as bench:
        with pytest.raises(OpenClawError, match="not a time zone"):
            await bench.add("x", cron="0 7 * * *", tz="Mars/Olympus")
        job = await bench.add("rise", cron="0 7 * * *", tz="Asia/Ho_Chi_Minh")
        ten = await bench.add("ten", cron="0 10 * * *", tz="UTC")
        await bench.at("2030-01-07T22:00Z")
        await bench.call("update", id=ten, patch={"name": "later", "payload": {"message": "10"}})
        await bench.at("2030-01-07T23:59:59Z")
        assert memory.shown("owner") == []
        await bench.after(1)
        assert memory.shown("owner") == ["re: rise"]
        assert await bench.runs(job, "sessionKey") == [(f"agent:main:cron:{job}",)]
        await bench.at("2030-01-08T10:00Z")
        assert memory.shown("owner") == ["re: rise", "re: 10"]

        await bench.after(-DAY)  # someone sets the clock back
        await bench.after(DAY)
        assert len(memory.shown("owner")) == 2


async def test_each_runs_once_on_the_night_of_a_clock_change(gateway, claw):
    async with gateway() as bench:
        for expr, night in [("30 2 * * *", "2030-03-10"), ("30 1 * * *", "2030-11-03")]:
            await bench.at(f"{night}T04:00Z")
            job = await bench.add("x", cron=expr, tz="America/New_York", deliver=False)
            for _ in range(12):
                await bench.after(30 * MINUTE)
            assert await bench.runs(job, "status") == [("ok",)]
            await bench.call("remove", id=job)


async def test_downtime_gives_one_catch_up_and_a_late_reminder(gateway, claw, memory):
    claw.set("agents.defaults.userTimezone", "Europe/Berlin")
    async with gateway() as bench:
        hourly = await bench.add("hourly", every="1h", to="-1")
        once = await bench.add("call mum", at="2030-01-07T15:00")
    claw.clock.advance(5.5 * HOUR)
    claw.set("cron.enabled", False)
    async with gateway() as bench:
        listed = await bench.call("list")
        assert len(listed["jobs"]) == 2 and "cron.enabled is false" in listed["warnings"][0]
        await bench.call("update", id=hourly, patch={"name": "overdue"})
        assert not claw.model.requests
        bench.set("cron.enabled", True)
        await bench.after(2)
        assert memory.shown("-1") == ["re: hourly"]
        late = "(This is 3h 30m late: it was due Mon 2030-01-07 15:00 Europe/Berlin.)"
        assert memory.shown("owner") == ["re: call mum", late]
        assert await bench.runs(once, "status", "late") == [("ok", True)]
        assert [*await bench.jobs()] == [hourly]
        await bench.at("2030-01-07T18:00Z")
        assert memory.shown("-1") == ["re: hourly"] * 2

        bench.set("cron.skipMissedJobs", True)
        once = await bench.add("still", at="1h")
        await bench.after(3.5 * HOUR)  # a laptop sleeps
        await bench.after(0.5 * HOUR)
        assert await bench.runs(hourly, "status") == [("ok",), ("ok",), ("skipped",), ("ok",)]
        assert await bench.runs(once, "status") == [("ok",)]


async def test_a_hung_or_damaged_job_leaves_the_rest_alone(gateway, claw, memory):
    release, echo = trio.Event(), claw.model.otherwise

    async def answer(request):
        if "hang" in echo(request):
            await release.wait()
        return echo(request)

    claw.model.otherwise = answer
    claw.set("cron.maxConcurrentRuns", 1)
    async with gateway() as bench:
        store = bench.host.store
        hung = await bench.add("hang", every="1m", to="-1")
        fine = await bench.add("fine", every="2m")
        template = await store.get("cron.jobs", fine)
        lost_zone = {"id": "zone", "schedule": {"kind": "cron", "expr": "* * * * *", "tz": "Gone"}}
        await store.put("cron.jobs", "zone", template | {"job": template["job"] | lost_zone})
        await store.put("cron.jobs", "junk", ["junk"])
        await store.put("cron.jobs", "newer", template | {"version": 2})
        others = (hung, "zone", "junk", "newer")
        claw.clock.advance(MINUTE)
        await until(lambda: claw.model.requests)
        assert (await bench.call("run", id=hung))["reason"] == "already-running"
        for _ in range(2):
            await bench.after(10 * MINUTE, but=others)
        assert memory.shown("owner") == ["re: fine"] * 2
        assert len(claw.model.requests) == 3  # the hung one was not started again
        found = " ".join(await problems(bench))
        assert "openclaw cron rm junk" in found and "Job zone is damaged" in found
        assert "Job newer was stored by a newer" in found
        assert await store.get("cron.jobs", "newer") == template | {"version": 2}

        for job in (fine, *others[1:]):
            await bench.call("remove", id=job)
        release.set()
        await bench.after(2)  # the next look, which notices the removals
        assert memory.shown("-1") == ["re: hang"]

        async def is_healthy():
            return await problems(bench) == []

        await until(is_healthy)

        release = trio.Event()
        await bench.call("update", id=hung, patch={"payload": {"timeoutSeconds": 0.05}})
        await bench.after(MINUTE)
        assert "deadline" in (await bench.state(hung))["lastError"]


async def test_failures_back_off_and_raise_one_alert(gateway, claw, memory):
    echo, claw.model.otherwise = claw.model.otherwise, BROKEN
    async with gateway() as bench:
        job, waits = await bench.add("report", every="1m", to="-1"), []
        for _ in range(7):
            waits.append((await bench.state(job))["nextRunAtMs"] / 1000 - bench.host.now())
            await bench.after(waits[-1])
        assert waits == [60, 60, 60, 300, 900, 3600, 3600]
        [alert] = memory.shown("owner")
        assert "failed 2 times in a row" in alert and "the key was refused" in alert
        assert memory.shown("-1") == [] and "keeps failing" in (await problems(bench))[0]

        claw.model.otherwise = echo
        await bench.after(HOUR)
        await bench.after(MINUTE)
        assert memory.shown("owner")[1:] == ['The scheduled job "report" works again.']
        assert memory.shown("-1") == ["re: report"] * 2

        bench.set("cron.failureAlert", {"after": 1, "to": "-2"})
        claw.model.script = [BROKEN, "fine", BROKEN]
        for _ in range(3):
            await bench.after(MINUTE)
        assert len(memory.shown("-2")) == 2  # the second failure came within the cooldown


async def test_a_one_off_is_tried_again_unless_it_has_acted(gateway, claw, memory):
    async with gateway() as bench:
        claw.model.script = [BROKEN]
        job = await bench.add("remind", at="1m")
        await bench.after(MINUTE)
        await bench.after(30)
        assert await bench.runs(job, "status") == [("error",), ("ok",)]
        assert memory.shown("owner") == ["re: remind"] and await bench.jobs() == {}

        claw.model.script = [calls("write", path="paid", content="once"), BROKEN]
        job = await bench.add("pay", at="1m")
        await bench.after(MINUTE)
        await bench.after(DAY)
        assert await bench.runs(job, "status") == [("error",)]
        assert "is not tried again" in memory.shown("owner")[-1]
        with pytest.raises(OpenClawError, match="has passed: it is now"):
            await bench.call("update", id=job, patch={"enabled": True})

        await bench.call("update", id=job, patch={"at": "1d"})
        await bench.call("run", id=job)
        await bench.after()
        assert job in await bench.jobs()  # a trial run does not use a paused one-off up


async def test_sessions_history_and_retention(gateway, claw):
    claw.set("cron.sessionRetention", "3h")
    claw.set("plugins.entries.cron.config.keepRuns", 3)
    async with gateway() as bench:
        store = bench.host.store
        job = await bench.add("x", every="1h", deliver=False, toolsAllow=["read"])
        sessions = []
        for _ in range(4):
            await bench.after(HOUR)
            request = claw.model.requests[-1]
            assert len(request.history) == 1 and [tool.name for tool in request.tools] == ["read"]
            sessions.append((await bench.runs(job))[-1]["sessionId"])
        assert [bool(await store.session(one)) for one in sessions] == [False] * 3 + [True]
        assert await bench.runs(job, "sessionId") == [(one,) for one in sessions[1:]]

        await bench.ask("owner", "hi")
        await bench.call("remove", id=job)
        claw.clock.advance(3 * HOUR)

        async def only_main_is_left():
            return [session.key for session in await store.sessions()] == ["agent:main:main"]

        async def forgotten():
            return not (await store.records("cron.jobs") or await store.records("cron.runs"))

        await until(only_main_is_left)
        assert len(await bench.runs(job)) == 3
        claw.clock.advance(7 * DAY)
        await until(forgotten)


async def test_a_system_event_goes_to_the_heartbeat_or_else_is_a_turn(gateway, claw, memory):
    async with gateway() as bench:
        await bench.add(None, systemEvent="later", at="1m", wakeMode="next-heartbeat")
        await bench.after(MINUTE)
        assert (await bench.host.service(Heartbeat).status("main"))["news"] == ["later"]
        await bench.add(None, systemEvent="at once", at="1m")
        await bench.after(MINUTE)
        assert "at once" in (await until(lambda: memory.shown("owner")))[0]
        job = await bench.add(None, systemEvent="deep", at="1m", thinking="high")
        await bench.after(MINUTE)
        assert await bench.runs(job, "sessionKey") == [("agent:main:main",)]
    claw.set("plugins.entries.heartbeat.enabled", False)
    async with gateway() as bench:
        job = await bench.add(None, systemEvent="plain", at="1m")
        await bench.after(MINUTE)
        assert memory.shown("owner")[-1] == "re: plain"
        assert await bench.runs(job, "sessionKey") == [("agent:main:main",)]


async def test_a_spent_reminders_history_is_found_by_its_name(gateway):
    async with gateway() as bench:
        for words in ("earlier", "later"):
            await bench.add(words, at="1m", name="Tea")
            await bench.after(MINUTE)
        assert await bench.jobs() == {}
        assert await bench.runs("tea", "summary") == [("re: later",)]


async def test_jobs_in_the_config(gateway, claw, memory):
    path = "plugins.entries.cron.config.jobs"
    jobs = {"brief": {"every": "1h", "message": "one"}, "once": {"at": "10m", "message": "now"}}
    claw.set(path, jobs | {"bad": {"cron": "nonsense", "message": "x"}, "worse": 3})
    async with gateway() as bench:
        assert "jobs.bad: " in (await until(lambda: problems(bench)))[0]
        await bench.after(10 * MINUTE)
        with pytest.raises(OpenClawError, match=rf"Change {path}\.brief"):
            await bench.call("remove", id="brief")
    for job in jobs.values():
        job["message"] = "two"
    claw.set(path, jobs)
    async with gateway() as bench:
        await bench.after(50 * MINUTE)
        assert memory.shown("owner") == ["re: now", "re: two"]
        bench.set(path, {"once": jobs["once"]})
        claw.clock.advance(2)

        async def brief_is_gone():
            return [*await bench.jobs()] == ["once"]

        await until(brief_is_gone)
