"""Writes that really fail, and files that are really damaged, under a real gateway."""

import json
import resource
import threading
from functools import partial

import pytest
import trio

from openclaw import StoreFull, hookimpl
from openclaw.kit.client import GatewayError, connect
from openclaw.testing import GatewayProcess, calls, until

from ..channels.telegram.stand_in import TelegramServer

pytestmark = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
QUESTION = {"model": "openclaw", "messages": [{"role": "user", "content": "over HTTP"}]}


def limit_files(pid, size):
    """Below the size of the store's log, no commit fits; the gateway's own output still does."""
    _, most = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (most if size is None else size, most))


@pytest.fixture
def telegram(claw, model_server):
    claw.use(model_server)
    claw.set("gateway.http.endpoints.chatCompletions.enabled", True)
    claw.set("plugins.entries.channels.config.reconnectSeconds", 0.1)
    claw.set("messages.queue.mode", "followup")
    with TelegramServer() as server:
        claw.set("channels.telegram", dict(server.settings) | {"allowFrom": [7]})
        claw.set("channels.telegram.streaming", {"mode": "off"})
        yield server


async def refusals(claw, gateway):
    """What HTTP and WebSocket clients are told."""
    post = partial(gateway.http, "POST", "/v1/chat/completions", QUESTION)
    status, body = await trio.to_thread.run_sync(post)
    assert status >= 500, body
    async with connect(claw.config()) as client:
        with pytest.raises(GatewayError) as refused:
            asked = {"sessionKey": "main", "message": "over the socket", "idempotencyKey": "k"}
            await client.call("chat.send", asked)
    return json.loads(body)["error"]["message"], str(refused.value)


@pytest.mark.slow
async def test_a_full_disk_takes_nothing_and_then_all_goes_on(claw, model_server, telegram):
    with GatewayProcess(claw) as gateway:
        full = threading.Event()

        def fill_the_disk(_):
            limit_files(gateway.process.pid, 40_000)
            full.set()
            return calls("exec", command="echo ran >> runs")

        model_server.script = [fill_the_disk, "first answer", "second answer"]
        telegram.say(7, "accepted before")
        await until(lambda: full.is_set() and "Cannot write" in gateway.output)
        update = telegram.say(7, "offered meanwhile")
        for _ in range(5):
            for said in await refusals(claw, gateway):
                assert "store.sqlite" in said and "free space" in said
        await until(lambda: sum(not poll.get("offset") for poll in polls(telegram)) > 4)
        assert telegram.pending == [update] and not telegram.shown(7)
        assert not (claw.workspace / "runs").exists()

        limit_files(gateway.process.pid, None)
        await until(lambda: telegram.shown(7) == ["first answer", "second answer"])
        assert (claw.workspace / "runs").read_text() == "ran\n"
        assert len(model_server.requests) == 3 and "over " not in last_words(model_server)
        assert gateway.output.count("Cannot write") <= 3, (
            gateway.output
        )  # the turn, its cost, Telegram
        assert "Traceback" not in gateway.output


def polls(telegram):
    return telegram.asked("getUpdates")


def last_words(model_server):
    return str([m for m in model_server.requests[-1].json["messages"] if m["role"] == "user"])


@pytest.mark.slow
async def test_a_store_that_is_damaged_meanwhile_takes_nothing(claw, model_server, telegram):
    async with claw.run() as chat:
        await chat.ask("Hello")
    with GatewayProcess(claw) as gateway:
        await until(lambda: polls(telegram))
        store = claw.state / "python/store.sqlite"
        with store.open("r+b") as file:
            file.seek(4096)
            file.write(b"\xa5" * (store.stat().st_size - 4096))
        update = telegram.say(7, "offered")
        for _ in range(3):
            for said in await refusals(claw, gateway):
                assert "is damaged" in said and "openclaw backup restore" in said
        await until(lambda: len(polls(telegram)) > 4)
        assert telegram.pending == [update] and not model_server.requests
        said = [
            line.split(" ", 1)[1] for line in gateway.output.splitlines() if "is damaged" in line
        ]
        assert said and len(said) == len(set(said)), "each part that meets it says so once"


def test_a_store_that_cannot_open_is_not_blamed_on_every_plugin(claw, run_main):
    (claw.config().data_dir() / "store.sqlite").write_bytes(b"\xa5" * 8192)
    said = run_main("agent", "--local", "-m", "Hello", code=1).err
    assert "openclaw backup restore" in said and said.count("is damaged") <= 2, said


@pytest.mark.parametrize("hook", ["authorize", "call_model"])
async def test_a_plugin_that_cannot_write_costs_no_message(hook, claw):
    """Neither a denial nor an apology may stand for good, just since the disk was full."""

    class Counting:
        tries = 0

        async def count(self, host):
            self.tries += 1
            limit = host.store.connection.pragma("page_count") if self.tries == 1 else 10**6
            host.store.connection.pragma("max_page_count", limit)
            try:
                await host.store.put("counting", "text", "long " * 50_000)
            finally:
                host.store.connection.pragma("max_page_count", 10**6)

        @hookimpl
        async def authorize(self, host):
            if hook == "authorize":
                await self.count(host)

        @hookimpl(tryfirst=True)
        async def call_model(self, host):
            if hook == "call_model":
                await self.count(host)

    async with claw.run({"counting": (counting := Counting())}) as chat:
        if hook == "authorize":
            with pytest.raises(StoreFull):
                await chat.say("Hello", id="same")
        await chat.say("Hello", id="same")
        await until(lambda: chat.delivered)
    assert [part.text for part in chat.delivered] == ["ok"] and counting.tries == 2
