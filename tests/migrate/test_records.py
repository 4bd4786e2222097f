"""Keys, senders, jobs, exec approvals and the checklist."""

import json
import stat

import pytest

from openclaw.kit.completions.providers import find_keys
from openclaw.services import Heartbeat
from openclaw.testing import calls, until
from openclaw.testing.channel import MemoryChannel

KEY, OTHER, PRIVATE = "sk-first-0123456789", "sk-se'co\\nd#-012345", "sk-private-0123456789"


def api_key(provider, key, **fields):
    return {"type": "api_key", "provider": provider, "key": key, **fields}


@pytest.mark.slow
async def test_a_key_reaches_its_provider_and_is_shown_nowhere(
    claw, theirs, migrate, cli, model_server, histories
):
    claw.use(model_server)
    claw.set("models.providers.test.apiKey", None)
    claw.set("agents.entries", {"main": {}, "work": {}})
    claw.set("agents.defaults.systemAgent.agentId", "main")
    claw.set("auth.order.test", ["test:b", "test:a"])
    sign_in = {"type": "oauth", "provider": "openai-codex", "access": "access-0123456789"}
    elsewhere = api_key("xai", None, keyRef={"source": "env", "id": "MY_XAI"})
    shared = {"test:a": api_key("test", OTHER), "test:b": api_key("test", KEY)}
    shared |= {"test:c": api_key("test", "sk-unused-012345"), "codex": sign_in, "x": elsewhere}
    theirs.keys(shared)
    theirs.keys({"groq:own": api_key("groq", PRIVATE)}, agent="work")
    (talk := theirs.talk("t")).turn(f"My key is {KEY}.")
    theirs.session("agent:main:main", talk)
    theirs.jobs({"id": "j", "name": f"Check {PRIVATE}", "payload": {"kind": "script"}})

    printed = await cli("migrate", "--dry-run") + await cli("migrate")
    again = await migrate()

    for secret in (KEY, OTHER, PRIVATE, "access-0123456789", "sk-unused"):
        assert secret not in printed + json.dumps(again) + json.dumps(await histories())
    for why in ("sign-in", "auth.order leaves it out", "one agent's own", '"id": "MY_XAI"'):
        assert why in again["text"]
    config = claw.config()
    assert [*find_keys(config, "test").values()] == [KEY, OTHER] and not find_keys(config, "groq")
    assert KEY not in config.child_env().values() and again["new"] == {}
    assert stat.S_IMODE((claw.state / "python/imported/.env").stat().st_mode) == 0o600
    async with claw.run(scripted=False) as running:
        await running.ask("Hello.")
    assert model_server.requests[-1].headers["authorization"] == f"Bearer {KEY}"


async def test_only_the_stored_secrets_that_are_referred_to_come_along(claw, new, migrate):
    reference = {"source": "store", "provider": "default", "id": "BOT"}
    claw.set("gateway.auth.token", reference)
    for row in [("BOT", KEY, None), ("BOT", "old-0123456789", 5), ("UNUSED", PRIVATE, None)]:
        new.put(new.state, "secret_store_entries", *row[:2], "secret", row[2])
    await migrate()
    assert await claw.config().secret(reference) == KEY
    assert PRIVATE not in claw.config().env.values()


async def test_approved_senders_are_guests_and_stay_out_once_revoked(claw, theirs, migrate, cli):
    claw.set("channels.memory", {"accounts": {"default": {}, "second-bot": {}}})
    theirs.senders("memory", ["ann", 7, "*", "@nick"])
    theirs.senders("memory", ["bob"], account="second-bot")
    report = await migrate()
    assert report["new"] == {"senders": 3} and len(report["left"]) == 2
    assert "commands.ownerAllowFrom" in report["notes"][0]
    await cli("pairing", "revoke", "memory", "7")
    await migrate()
    paired = (await cli("pairing", "list", "--json"))["paired"]
    assert {(one["account"], one["id"], one["role"]) for one in paired} == {
        ("default", "ann", "guest"),
        ("second-bot", "bob", "guest"),
    }
    async with claw.run({"platform": (platform := MemoryChannel())}, serve="all"):
        admitted = [(await platform.say(who, "Hi.")).status for who in ("ann", "bob", "7")]
    assert admitted == ["accepted", "denied", "denied"]


async def test_the_first_friend_to_pair_afterwards_is_no_owner(claw, old, migrate, cli):
    claw.set("channels.memory.token", "t")
    old.senders("memory", ["the-owner"])
    await migrate()
    async with claw.run({"platform": (platform := MemoryChannel())}, serve="all"):
        await platform.say("friend", "Hi.")
        code = (await until(lambda: platform.shown("friend")))[0].split("`")[1]
    assert (await cli("pairing", "approve", code, "--json"))["role"] == "guest"


async def test_a_stale_file_lets_nobody_in_beside_the_database(claw, old, new, migrate):
    old.senders("telegram", ["shut-out"])
    report = await migrate()  # everyone was shut out
    assert report["new"] == {} and "telegram-allowFrom.json Beside the database" in report["text"]
    new.senders("telegram", ["1"])
    assert (await migrate())["new"] == {"senders": 1}
    new.state.close()
    new.write("state/openclaw.sqlite", b"not a database" * 100)
    report = await migrate()
    assert report["new"] == {} and "openclaw.sqlite It is damaged" in report["text"]
    assert "each command asks first" in report["text"]
    assert await fate(claw, "uname") == "asked"


async def test_the_advice_on_owners_names_each_sender_once_and_plainly(claw, theirs, migrate):
    claw.set("channels.memory.allowFrom", ["memory:ann", "ann", "bob"])
    theirs.senders("memory", ["eve"])
    [note] = (await migrate())["notes"]
    assert note.startswith("All 2 senders") and note.endswith("""'["memory:ann"]'""")


async def test_jobs_come_in_paused_and_with_no_more_rights(claw, theirs, migrate, cli):
    claw.set("commands.ownerAllowFrom", ["telegram:1"])
    usual = {"schedule": {"kind": "cron", "expr": "0 9 * * *", "tz": "Europe/Oslo"}}
    usual |= {"payload": {"kind": "agentTurn", "message": "Tea.", "toolsAllow": ["read"]}}
    spelt_as_of_old = {
        "schedule": {"kind": "at", "atMs": 1_000_000_000_000},
        "payload": usual["payload"] | {"deliver": True, "channel": "telegram", "to": "1"},
    }
    jobs = {
        "tea": {"state": {"nextRunAtMs": 1}, "sessionKey": "agent:main:telegram:direct:1"},
        "Once Upon": spelt_as_of_old,
        "group": {"owner": {"sessionKey": "agent:main:telegram:group:-5"}},
        "guest": {"sessionKey": "agent:main:discord:dm:1"},
        "script": {"payload": {"kind": "command", "argv": ["true"]}},
        "guarded": {"trigger": {"script": "false"}},
        "dreams": {"declarationKey": "memory-core:dreams"},
    }
    theirs.jobs(*(usual | {"id": name, "name": name} | own for name, own in jobs.items()))

    report = await migrate()

    listed = {job["name"]: job for job in (await cli("cron", "list", "--all", "--json"))["jobs"]}
    assert listed.keys() == {"tea", "Once Upon"} and not any(j["enabled"] for j in listed.values())
    assert listed["tea"]["payload"] == usual["payload"]
    assert listed["tea"]["schedule"].items() >= usual["schedule"].items()
    assert listed["Once Upon"]["delivery"] == {"mode": "announce", "channel": "telegram", "to": "1"}
    assert listed["Once Upon"]["schedule"]["at"].startswith("2001-09-09T01:46:40")
    assert {left["what"] for left in report["left"]} == {f"Cron job {n}" for n in [*jobs][2:]}
    await cli("cron", "enable", "tea")
    await cli("cron", "rm", "Once Upon")
    await migrate()
    [job] = (await cli("cron", "list", "--all", "--json"))["jobs"]
    assert job["enabled"]


async def test_what_a_plugin_that_is_off_could_not_take_comes_once_it_is_on(claw, old, migrate):
    claw.set("plugins.entries.cron.enabled", False)
    old.jobs({"id": "j", "schedule": {"everyMs": 60_000}, "payload": {"message": "Tea."}})
    assert '"cron" is not running' in (await migrate())["text"]
    claw.set("plugins.entries.cron.enabled", True)
    assert (await migrate())["new"] == {"jobs": 1}


async def fate(claw, command):
    claw.env["PATH"] = "/usr/bin:/bin"
    claw.model.script = [calls("exec", command=command)]
    async with claw.run() as running:
        store, turn = running.host.store, await running.say("Run it.", session=command)

        async def is_asked():
            return any(approval.turn_id == turn for approval in await store.approvals())

        async def is_settled():
            return await is_asked() or await store.outcome(turn)

        await until(is_settled)
        if await is_asked():
            return "asked"
    return "denied" if claw.model.results[-1].startswith("Denied") else "ran"


async def test_exec_approvals_hold_here_and_a_stricter_one_follows(claw, theirs, migrate):
    hashed = {"pattern": "/usr/bin/id", "argPattern": "sha256:argv:0f", "source": "allow-always"}
    content = {"version": 1, "socket": {"token": PRIVATE}, "defaults": {"security": "allowlist"}}
    content["agents"] = {"main": {"allowlist": [{"pattern": "/usr/bin/uname"}, hashed]}}
    theirs.approvals(content)
    await migrate()
    assert [await fate(claw, one) for one in ("uname", "id sha256:argv:0f")] == ["ran", "asked"]
    assert not any(PRIVATE in file.read_text() for file in claw.state.glob("python/imported/*"))
    theirs.approvals(content | {"defaults": {"security": "deny"}})
    await migrate()
    assert await fate(claw, "uname -s") == "denied"


async def test_the_checklist_is_gone_through_and_an_edit_to_it_is_kept(claw, new, migrate):
    claw.set("agents.defaults.heartbeat.target", "none")
    new.checklist("- Water the fern.\n")
    before = new.contents()
    assert (await migrate())["new"] == {"checklists": 1}
    assert new.contents() == before
    async with claw.run(serve="all") as running:
        assert running.host.services(Heartbeat)

        def has_beaten():
            claw.clock.advance(600)
            return claw.model.requests

        [request, *_] = await until(has_beaten)
    assert "Water the fern." in request.history[-1].text

    (file := claw.state / "python/imported/main/HEARTBEAT.md").write_text("- Mine.")
    new.checklist("- Feed the cat.\n")
    assert "was changed here" in (await migrate())["text"] and file.read_text() == "- Mine."
