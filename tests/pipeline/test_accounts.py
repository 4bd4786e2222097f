"""Accounts are started, watched, restarted and stopped one by one."""

import trio

from openclaw import ConfigError, Reply
from openclaw.services import Account, Channels, HealthCheck
from openclaw.testing import until
from openclaw.testing.channel import MemoryChannel


def status(bench, channel="memory", account="default"):
    found = bench.host.service(Channels).status()
    return next(one for one in found if (one.channel, one.account) == (channel, account))


async def problems(bench):
    [check] = [check for check in bench.host.services(HealthCheck) if check.name == "channels"]
    return await check.problems()


async def test_a_stalled_account_shows_and_restarts_alone_though_its_stop_hangs(
    claw, serve, gate, mock_clock
):
    mock_clock.rate = 1
    claw.set("channels.flaky.allowFrom", ["ann"])
    flaky, stuck, reconnecting = MemoryChannel("flaky", stall_after=30), gate(), gate()

    async def deaf_even_to_cancellation():
        with trio.CancelScope(shield=True):
            await stuck()

    flaky.script("listen", deaf_even_to_cancellation, reconnecting)
    async with serve(server=True, flaky=flaky) as bench:
        try:
            await stuck.reached.wait()
            mock_clock.jump(30)
            [problem] = await until(lambda: problems(bench))
            assert problem.startswith("flaky (default) is stalled: Nothing was heard")
            assert "flaky (default) is stalled" in await bench.ask("owner", "/status")
            await bench.host.send(flaky.chat("ann"), Reply(text="sending still works"))
            await until(lambda: flaky.sent)
            reconnecting.open()
            await until(lambda: status(bench, "flaky").state == "running")
            assert status(bench, "flaky").restarts and not status(bench).restarts
            assert await bench.ask("ann", on=flaky) == "ok"
        finally:
            stuck.open()


async def test_a_reply_waits_while_its_account_reconnects(memory, serve, gate):
    memory.script("listen", OSError("connection reset"))
    memory.script("connect", None, back := gate())
    async with serve(server=True) as bench:
        await back.reached.wait()
        assert await problems(bench) == ["memory (default) is retrying: OSError: connection reset"]
        await bench.host.send(memory.chat("owner"), Reply(text="kept"))
        back.open()
        await until(lambda: memory.shown("owner") == ["kept"])
        assert await problems(bench) == []


async def test_an_account_runs_only_once_messages_can_arrive(memory, serve, gate):
    memory.script("listen", OSError("connection reset"), dialling := gate())
    async with serve(server=True) as bench:
        await dialling.reached.wait()
        assert await problems(bench) == ["memory (default) is retrying: OSError: connection reset"]
        dialling.open()
        await until(lambda: status(bench).state == "running")


async def test_a_connection_that_never_opens_is_given_up(
    memory, serve, gate, mock_clock, monkeypatch, module_of
):
    mock_clock.rate = 1
    memory.script("connect", never := gate(), again := gate())
    monkeypatch.setattr(module_of("channels", "connection"), "CONNECT_SECONDS", 30)
    async with serve(server=True) as bench:
        await never.reached.wait()
        mock_clock.jump(30)
        assert "Connecting took more than 30 s" in (await until(lambda: problems(bench)))[0]
        again.open()
        assert await bench.ask("owner") == "ok"


async def test_a_wrong_token_fails_one_account_until_it_is_mended(claw, memory, serve):
    claw.set("channels.memory.accounts", {"home": {}, "work": {"token": "wrong-token-123"}})
    memory.script("connect", ConfigError("wrong-token-123 was refused."), account="work")
    async with serve(server=True) as bench:
        assert await until(lambda: problems(bench)) == [
            "memory (work) is failed: [redacted] was refused."
        ]
        assert await bench.ask("owner", account="home") == "ok"
        bench.configure("channels.memory.accounts.work.token", "right")
        assert await bench.ask("owner", account="work") == "ok"
        assert await problems(bench) == []
    assert [call.account for call in memory.calls if call.method == "connect"].count("home") == 1


async def test_accounts_come_and_go_with_the_config_and_share_no_token(claw, memory, serve):
    claw.set("channels.memory.token", "first")
    async with serve() as bench:
        bench.configure("channels.memory.accounts", {"My Work": {}, "off": {"enabled": False}})
        await until(lambda: memory.listening.keys() == {"default", "my-work"})
        settings = memory.listening["my-work"].settings
        assert settings["allowFrom"] == ["owner"] and "token" not in settings
        bench.configure("channels.memory.enabled", False)
        await until(lambda: not memory.listening)


async def test_a_replaced_bot_may_use_the_old_ones_message_ids(memory, serve):
    statuses = []
    for bot_id in ("old", "old", "new"):
        memory.bot_id = bot_id
        async with serve() as bench:
            statuses.append((await memory.say("owner", "/whoami", id="1")).status)
            await bench.settled()
    assert statuses == ["accepted", "duplicate", "accepted"]


async def test_sends_are_paced_for_each_chat(claw, serve):
    claw.set("channels.slow", {})
    slow = MemoryChannel("slow", group_interval=3600)
    async with serve(slow=slow) as bench:
        for chat in ["-1"] * 4 + ["ann"] * 4:
            await bench.host.send(slow.chat(chat), Reply(text="hello"))
        await until(lambda: (len(slow.shown("-1")), len(slow.shown("ann"))) == (3, 4))


async def test_a_channel_that_nothing_serves_is_named(claw, serve, caplog):
    claw.set("channels.telegarm", {})
    async with serve():
        await until(lambda: 'serves channels.telegarm. Did you mean "telegram"?' in caplog.text)


async def test_a_record_with_days_expires_and_is_erased(serve):
    async def keys():
        return {*await bench.host.store.records("channels.memory.default")}

    async def only_two_are_left():
        return await keys() == {"cursor", "bob"}

    async with serve() as bench:
        account = Account(bench.host, "memory", "default", {})
        await account.remember("cursor", {"at": 7})
        await account.remember("ann", 0, days=2)
        bench.skip(86400)
        assert await account.recall("ann") == 0
        bench.skip(86400)
        assert await account.recall("ann") is None
        await account.remember("bob", "here", days=2)
        await until(only_two_are_left)
        assert [await account.recall(key) for key in ("cursor", "bob")] == [{"at": 7}, "here"]
