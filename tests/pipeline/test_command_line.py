"""`channels`, `pairing`, `message`, `outbox` and `agents`, with the Telegram stand-in."""

import json

import pytest

from openclaw import Chat, Part
from openclaw.testing import GatewayProcess, until

from ..channels.telegram.stand_in import TelegramServer


@pytest.fixture
def telegram():
    with TelegramServer() as server:
        yield server


@pytest.fixture
def configured(claw, telegram):
    claw.set("telegram", dict(telegram.settings))  # the oldest spelling


@pytest.mark.slow
async def test_from_a_token_to_a_conversation(claw, model_server, telegram, cli):
    root = f"apiRoot={telegram.url}"
    await cli("channels", "add", "--channel", "telegram", "--token", telegram.token, "--set", root)
    said = await cli("channels", "status", "--probe")
    assert "stopped. @claw_bot" in said and "No gateway" in said
    assert "is logged in" in await cli("channels", "login")
    with GatewayProcess(claw):
        for sender in (7, 8, 9):
            telegram.say(sender, "hello")
        await until(lambda: len(telegram.sent) == 3)
        codes = {sender: telegram.shown(sender)[0].split()[-1] for sender in (7, 8, 9)}
        assert codes[8] in await cli("pairing", "list", "telegram")
        assert "No request" in await cli("pairing", "approve", "discord", codes[7], code=1)
        said = await cli("pairing", "approve", codes[8].lower(), "--guest")
        assert said.startswith("Paired telegram sender 8 (") and said.endswith(") as a guest.")
        assert "the owner" in await cli("pairing", "approve", "telegram", codes[7], "--notify")
        rejected = json.loads(await cli("pairing", "reject", codes[9], "--json"))
        [revoked] = json.loads(await cli("pairing", "revoke", "telegram", "8", "--json"))["revoked"]
        listed = json.loads(await cli("pairing", "list", "--json"))
        assert not listed["requests"]
        assert [(one["id"], one["role"]) for one in listed["paired"]] == [("7", "owner")]
        assert all(one["at"] > 10**12 for one in (rejected, revoked, *listed["paired"]))

        await until(lambda: len(telegram.shown(7)) == 2)
        telegram.refuse("sendMessage", 403, "Forbidden: bot was blocked by the user")
        telegram.say(7, "hello")

        async def is_dead():
            return " dead " in await cli("outbox")

        await until(lambda: len(telegram.asked("sendMessage")) == 5)
        await until(is_dead)
        [letter] = json.loads(await cli("outbox", "--json"))["parts"]
        assert letter["createdAt"] > 10**12, "milliseconds, as from outbox.list"
        assert await cli("outbox", "retry", "all") == "Put 1 back in the outbox."
        assert await cli("message", "send", "-t", "7", "-m", "**Hi**") == "Sent to telegram 7."
        assert telegram.shown(7)[2:] == ["ok", "Hi"]
        assert await cli("channels", "status") == "telegram (default): running."
        assert "Answered and delivered." in await cli("trace")
        traced = json.loads(await cli("trace", "--json"))
        assert traced["at"] > 10**12 and traced["message"]["sent_at"] > 10**12


async def test_the_outbox_hides_a_secret_that_became_known_later(claw, cli):
    secret = "correct-horse-battery"
    async with claw.run(serve=None) as running:
        part = Part(id="one", chat=Chat(channel="test", id="chat"), text=f"Use {secret}")
        await running.host.store.enqueue([part])
    claw.set("env.vars.BANK_TOKEN", secret)
    listed = await cli("outbox", "--json")
    assert [letter["text"] for letter in json.loads(listed)["parts"]] == ["Use [redacted]"]
    assert secret not in listed + await cli("outbox")


async def test_a_wrong_token_shows_in_status(configured, cli):
    add = ("channels", "add", "telegram", "--account", "two", "--token", "1:wrong-wrong-wrong")
    await cli(*add, "--no-probe")
    said = await cli("channels", "status", "--probe", code=1)
    assert "@claw_bot" in said and "refused the bot token" in said and "wrong-wrong" not in said


@pytest.mark.slow
async def test_adding_and_removing_accounts(claw, configured, cli):
    async def accounts():
        return [
            a["account"] for a in json.loads(await cli("channels", "list", "--json"))["accounts"]
        ]

    claw.set("telegram.accounts", {"My Work": {"botToken": "2:a-token"}})
    add, remove = ("channels", "add", "telegram"), ("channels", "remove", "--channel", "telegram")
    assert 'mean "telegram"?' in await cli("channels", "add", "telegarm", code=1)
    assert "--token" in await cli(*add, "--account", "third", code=1)
    assert "dmPolicy" in await cli(*add, "--set", "dmPolicy=maybe", code=1)
    assert "not configured" in await cli(*remove, "--account", "nobody", code=1)
    assert "inherit" in await cli(*remove, "--account", "default", "--delete", code=1)
    for command, expected in [
        ((*remove, "--account", "my-work"), ["default"]),
        ((*add, "--account", "my-work"), ["default", "my-work"]),
        (remove, []),
        (add, ["default", "my-work"]),
        ((*remove, "--account", "default"), ["my-work"]),
        ((*add, "--account", "default"), ["default", "my-work"]),
        ((*remove, "--account", "My Work", "--delete"), ["default"]),
    ]:
        await cli(*command)
        assert await accounts() == expected, command
    assert "2:a-token" not in claw.config_path.read_text()


async def test_a_channel_switched_off_with_its_default_account_comes_back(claw, configured, cli):
    claw.set("telegram.enabled", False)
    claw.set("telegram.accounts.default.enabled", False)
    await cli("channels", "add", "telegram")
    assert "telegram  default" in await cli("channels", "list")


async def test_message_send_with_no_gateway(claw, configured, telegram, cli):
    send, file = ("message", "send", "-t", "7"), str(claw.write("notes.txt", "hello"))
    assert "--message or --media" in await cli(*send, code=2)
    assert "missing.png" in await cli(*send, "--media", "missing.png", code=1)
    assert 'mean "telegram"?' in await cli(*send, "-m", "hi", "--channel", "telegarm", code=1)
    assert await cli(*send, "-m", "hi", "--dry-run") == "Would send to telegram 7."
    assert not telegram.sent

    sent = json.loads(await cli(*send, "-m", "Notes", "--media", file, "--json"))
    assert sent["results"][0]["messageIds"] == [str(telegram.sent[0].id)]
    assert (telegram.sent[0].kind, telegram.sent[0].text) == ("document", "Notes")
    refused, delivered = (await cli(*send[:3], "@gone", "-t", "7", "-m", "hi", code=1)).splitlines()
    assert "Not sent to telegram @gone" in refused and delivered == "Sent to telegram 7."


@pytest.mark.parametrize(
    "roster", [{}, {"list": [{"id": "main"}]}, {"entries": {"main": {}}}], ids=str
)
async def test_agents_are_added_bound_and_deleted(claw, cli, roster):
    async def listed():
        agents = json.loads(await cli("agents", "--json"))
        return {agent["id"]: (agent["isDefault"], len(agent["bindings"])) for agent in agents}

    claw.set("agents", roster | {"defaults": {"workspace": "~/mine"}})
    peer = {"channel": "telegram", "peer": {"kind": "dm", "id": 7}}
    claw.set("bindings", [{"agentId": "main", "match": peer}])
    seven = ("--bind", "telegram", "--peer", "direct:7")
    assert "workspace-my-work" in await cli("agents", "add", "My Work", "--bind", "telegram:two")
    assert str(claw.home / "mine") in await cli("agents", "list")
    assert "already goes" in await cli("agents", "bind", "--agent", "my-work", *seven, code=1)
    await cli("agents", "unbind", *seven)
    await cli("agents", "bind", "--agent", "my-work", *seven)
    assert await listed() == {"main": (True, 0), "my-work": (False, 2)}
    await cli("agents", "delete", "my-work")
    assert await listed() == {"main": (True, 0)} and not claw.config().get("bindings")


async def test_an_agent_may_be_given_a_model_that_chats_cannot_pick(claw, cli):
    claw.set("agents.defaults.models", {"openai/gpt-5.6": {"alias": "gpt"}})
    for name, model in (("one", "gpt"), ("two", "anthropic/claude-new")):
        await cli("agents", "add", name, "--model", model)
    models = [claw.config().get(f"agents.entries.{name}.model") for name in ("one", "two")]
    assert models == ["openai/gpt-5.6", "anthropic/claude-new"]


async def test_agents_refuses_and_changes_nothing(claw, cli):
    claw.set("agents.list", [{"id": "main"}, {"id": "work"}])
    claw.set("broadcast", {"strategy": "parallel", "telegram:-1": ["main", "work"]})
    before = claw.config_path.read_text()
    for arguments, complaint in [
        (("add", "WORK"), "already an agent"),
        (("add", "new", "--model", "antropic/claude"), 'mean "anthropic"?'),
        (("add", "new", "--model", "nonsense"), "names no model"),
        (("add", "new", "--model", ""), "names no model"),
        (("add", "助手"), "cannot be an id"),
        (("add", "new", "--bind", "telegrm"), 'mean "telegram"?'),
        (("bind", "--agent", "wrok", "--bind", "telegram"), 'mean "work"?'),
        (("unbind", "--bind", "telegram"), "no such binding"),
        (("delete", "main"), "is the default"),
        (("delete", "work"), "broadcast"),
    ]:
        assert complaint in await cli("agents", *arguments, code=1)
    assert claw.config_path.read_text() == before
