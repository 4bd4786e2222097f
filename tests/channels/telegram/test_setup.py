import codecs
import logging

import pytest

from openclaw import hookimpl
from openclaw.services import Command
from openclaw.testing import until

from .stand_in import TelegramServer


class Commands:
    @hookimpl
    async def lifespan(self):
        async def run(turn):
            return "done"

        yield [
            Command(name="weather", description="w" * 300, run=run),
            Command(name="export-all", aliases=("export",), description="Export", run=run),
            Command(name="no-alias", description="Cannot be listed", run=run),
        ]


async def menu(telegram, run_bot):
    async with run_bot({"more-commands": Commands()}):
        return {c["command"]: c["description"] for c in await until(lambda: telegram.commands)}


async def test_the_menu_has_commands_and_custom_entries(claw, telegram, run_bot, caplog):
    custom = {"/Backup": "Back up", "weather": "Shadowed", "two words": "Bad"}
    claw.set(
        "channels.telegram.customCommands",
        [{"command": c, "description": d} for c, d in custom.items()],
    )
    shown = await menu(telegram, run_bot)
    assert shown.items() >= {"weather": "w" * 256, "export": "Export", "backup": "Back up"}.items()
    assert '"two words" in channels.telegram.customCommands is left out' in caplog.text


@pytest.mark.parametrize("key", ["commands.native", "channels.telegram.commands.native"])
async def test_a_menu_of_custom_entries_alone(claw, telegram, run_bot, key):
    claw.set(key, False)
    claw.set("channels.telegram.customCommands", [{"command": f"c{n}"} for n in range(101)])
    assert list(await menu(telegram, run_bot)) == [f"c{n}" for n in range(100)]


async def test_a_refused_menu_stops_nothing(telegram, run_bot, caplog):
    telegram.refuse("setMyCommands", 400, "BOT_COMMANDS_TOO_MUCH")
    async with run_bot() as bot:
        await until(lambda: "command menu was not set" in caplog.text)
        telegram.say(7, "hello")
        assert len(await bot.settled()) == 1
        assert bot.channels.status()[0].restarts == 0


async def test_the_probe_names_the_bot_and_warns_of_privacy_mode(telegram, run_bot):
    async with run_bot(serve=["telegram"]) as bot, bot.adapter() as adapter:
        assert await adapter.probe() == "@claw_bot (id 4242)"
        telegram.privacy_mode = True
        assert "/setprivacy" in await adapter.probe()


async def test_a_token_from_the_environment(claw, telegram, run_bot):
    claw.set("channels.telegram", {"apiRoot": f"{telegram.url}/bot{telegram.token}/"})
    claw.set("channels.telegram.linkPreview", False)
    claw.env["TELEGRAM_BOT_TOKEN"] = telegram.token
    async with run_bot(serve=["telegram"]) as bot:
        await bot.send("https://a.example/")
    assert telegram.asked("sendMessage")[0]["link_preview_options"] == {"is_disabled": True}


@pytest.mark.parametrize(("mark", "encoding"), [(codecs.BOM_UTF8, "utf-8"), (b"", "utf-16")])
async def test_a_token_from_a_file(claw, telegram, run_bot, mark, encoding):
    (claw.home / "token").write_bytes(mark + f"{telegram.token}\r\n".encode(encoding))
    claw.set("channels.telegram", {"apiRoot": telegram.url, "tokenFile": "~/token"})
    claw.env["TELEGRAM_BOT_TOKEN"] = "1:the-file-wins"
    async with run_bot(serve=["telegram"]) as bot:
        await bot.send("hello")
        assert telegram.token not in bot.host.config.redact(telegram.token)
    assert telegram.shown(1) == ["hello"]


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("botToken", "", "channels.telegram.botToken holds nothing. Get a token"),
        ("botToken", "1:paste/it here", "channels.telegram.botToken holds no bot token"),
        ("botToken", "1:wrong", "refused the bot token (401)"),
        ("botToken", "${NO_SUCH_TOKEN}", "NO_SUCH_TOKEN"),
        ("tokenFile", "missing", "No such file or directory. Correct channels.telegram.tokenFile"),
        ("apiRoot", "127.0.0.1:1", "channels.telegram.apiRoot is no web address"),
        ("proxy", "ftp://127.0.0.1", "Write a proxy as"),
    ],
)
async def test_a_wrong_setting_is_named(claw, run_bot, key, value, words):
    claw.set(f"channels.telegram.{key}", value)
    async with run_bot() as bot:
        assert words in (await bot.status("failed")).error


async def test_the_token_is_in_no_log(telegram, run_bot, caplog):
    caplog.set_level(logging.DEBUG)
    telegram.refuse("getUpdates", 502, "Bad Gateway")
    async with run_bot() as bot:
        await bot.status("retrying")
    assert "HTTP Request" in caplog.text and "stand-in-token" not in caplog.text


async def test_several_accounts(claw, telegram, run_bot):
    with TelegramServer(77, "work_bot") as work:
        claw.set("channels.telegram.accounts.work", work.settings)
        claw.set("channels.telegram.accounts.bare", {})
        work.say(7, "/new@work_bot", chat=-1001)
        telegram.say(7, "/new@work_bot", chat=-1001)
        async with run_bot() as bot:
            await until(lambda: not work.pending)
            assert [(m.chat.account, m.text) for m in await bot.settled()] == [("work", "/new")]
            assert "channels.telegram.accounts.bare.botToken" in (await bot.status("failed")).error


def test_every_key_is_claimed(claw, telegram):
    keys = {"proxy": "http://127.0.0.1:1", "linkPreview": False, "timeoutSeconds": 5}
    keys |= {"webhookUrl": "u", "webhookSecret": "s", "webhookPath": "/p", "webhookHost": "h"}
    keys |= {"webhookPort": 1, "commands": {"native": "auto"}, "customCommands": [{"command": "a"}]}
    claw.set("channels.telegram", telegram.settings | keys | {"accounts": {"b": keys}})
    assert [p for p in claw.config().check() if p.path.startswith("channels")] == []
