import json
from contextlib import asynccontextmanager

import pytest

from openclaw import OpenClawError
from openclaw.kit import http
from openclaw.testing import until
from openclaw.testing.gateway import GatewayProcess, serve_gateway

from .stand_in import TelegramServer

SECRET = "hook-secret_0123"
HEADER = "X-Telegram-Bot-Api-Secret-Token"


@pytest.fixture
def url(claw, telegram, free_port):
    claw.set("channels.telegram.webhookPort", port := free_port())
    claw.set("channels.telegram.webhookUrl", url := f"http://127.0.0.1:{port}/telegram-webhook")
    claw.set("channels.telegram.webhookSecret", SECRET)
    return url


@pytest.fixture
def run_bot(claw, bot_plugin):
    @asynccontextmanager
    async def run():
        async with serve_gateway(claw, {"bot": bot_plugin}) as gateway:
            bot_plugin.host = gateway.running.host
            yield bot_plugin

    return run


async def test_updates_arrive_in_order(telegram, run_bot, url):
    telegram.say(7, "waited")
    async with run_bot() as bot:
        await bot.status("running")
        telegram.say(7, "fresh")
        assert [message.text for message in await bot.settled()] == ["waited", "fresh"]
    assert "message_reaction" in telegram.webhook["allowed_updates"]
    assert not telegram.asked("getUpdates")


@pytest.mark.slow
async def test_a_real_gateway_serves_it_on_its_own_port(claw, telegram, model_server, free_port):
    claw.set("gateway.port", port := free_port())
    hook = {"webhookUrl": f"http://127.0.0.1:{port}/hook", "webhookPath": "hook"}
    claw.set(
        "channels.telegram", telegram.settings | hook | {"webhookSecret": SECRET, "allowFrom": [7]}
    )
    model_server.script = ["Hello **back**"]
    with GatewayProcess(claw, "--verbose") as gateway:
        telegram.say(7, "hello")
        await until(lambda: telegram.shown(7) == ["Hello back"])
        assert gateway.stop() == 0
    assert telegram.token not in gateway.output and SECRET not in gateway.output


async def test_bad_pushes_are_refused_before_dispatch(telegram, run_bot, url):
    update = json.dumps({"update_id": 1, "message": telegram.message(7, "hello")})
    async with run_bot() as bot, http.client() as client:
        await bot.status("running")

        async def push(body, secret=SECRET):
            headers = {HEADER: secret.encode()} if secret else {}
            return (await client.post(url, content=body, headers=headers)).status_code

        assert [await push(update, s) for s in ("", "wrong", SECRET + "x", "é")] == [401] * 4
        assert await push(update + " " * 2**20) == 413
        assert [await push(body) for body in ("{", "[" * 100_000, "[]")] == [400] * 3
        assert await push('{"message": 1}') == 200
        assert bot.heard == []
        assert (await push(update), len(bot.heard)) == (200, 1)


@pytest.mark.parametrize("secret", [None, "has spaces"])
async def test_it_does_not_start_without_a_secret(claw, telegram, run_bot, url, secret):
    claw.set("channels.telegram", telegram.settings | {"webhookUrl": url})
    if secret:
        claw.set("channels.telegram.webhookSecret", secret)
    async with run_bot() as bot:
        assert "Set channels.telegram.webhookSecret" in (await bot.status("failed")).error
    assert not telegram.asked("setWebhook") and not telegram.asked("getUpdates")


async def test_a_store_failure_confirms_nothing(telegram, run_bot, url, monkeypatch, caplog):
    async def full_disk(*arguments):
        raise OpenClawError("The disk is full.")

    async with run_bot() as bot:
        with monkeypatch.context() as patch:
            patch.setattr(bot.host.store, "accept", full_disk)
            update = telegram.say(7, "keep me")
            await until(lambda: caplog.text.count("will come again: The disk is full.") > 1)
            assert telegram.pending == [update]
        assert (await bot.settled())[-1].text == "keep me"


async def test_a_dead_webhook_shows(claw, telegram, run_bot, url):
    claw.set("channels.telegram.pollingStallThresholdMs", 2000)
    claw.set("channels.telegram.webhookUrl", f"{url}-mistyped")
    telegram.say(7, "anyone?")
    async with run_bot() as bot:
        # Until Telegram has tried a push, it knows no cause.
        [status] = await until(
            lambda: [s for s in bot.channels.status() if "Wrong response from the web" in s.error]
        )
        assert status.state == "retrying" and "/telegram-webhook" in status.error
        await until(lambda: len(telegram.asked("getWebhookInfo")) > 2)
        assert bot.channels.status()[0].state != "running"  # a restart alone is no cure


async def test_a_webhook_that_was_taken_away_is_set_again(
    claw, telegram, run_bot, url, caplog, mock_clock
):
    mock_clock.rate = 1
    claw.set("channels.telegram.pollingStallThresholdMs", 60_000)
    async with run_bot() as bot:
        await bot.status("running")
        telegram.webhook = {}
        telegram.say(7, "hello")
        mock_clock.jump(15)  # to the next look at the webhook
        assert len(await bot.settled()) == 1
    assert "Another program has changed" in caplog.text


async def test_a_refused_url_is_the_users_to_mend(telegram, run_bot, url):
    telegram.refuse("setWebhook", 400, "bad webhook: An HTTPS URL must be provided for webhook")
    async with run_bot() as bot:
        error = (await bot.status("failed")).error
    assert "HTTPS URL" in error and "channels.telegram.webhookUrl" in error


async def test_two_accounts_cannot_share_a_url(claw, telegram, run_bot, url):
    with TelegramServer(77, "work_bot") as work:
        claw.set("channels.telegram.accounts.work", work.settings | {"webhookPath": "/work"})
        async with run_bot() as bot:
            failed = await bot.status("failed")
            await bot.status("running")
        assert failed.account == "work" and "accounts.work.webhookUrl" in failed.error
        assert not work.asked("setWebhook")
