import json

import pytest

from openclaw import Chat, OpenClawError, Sender
from openclaw.kit.client import connect
from openclaw.testing import calls, serve_gateway

pytestmark = pytest.mark.slow

GLOSSARY = """
    from openclaw import Context, Section, hookimpl

    @hookimpl
    async def build_context(turn, host):
        count = await host.store.update("glossary", "turns", lambda old: (old or 0) + 1)
        return Context(sections=[Section(name="terms", text="术语" * 50)], notes=[f"turn {count}"])
"""


async def test_the_preview_is_the_next_request_and_leaves_no_mark(claw, model_server):
    claw.extension("glossary", GLOSSARY)
    claw.write("MEMORY.md", "Likes tea.")
    model_server.script = [calls("tool_call", id="process", args={"action": "list"})]
    async with serve_gateway(claw, scripted=False) as gateway, connect(claw.config()) as client:
        running, store = gateway.running, gateway.running.host.store
        await running.ask("hi", deliver=False)
        claw.write("MEMORY.md", "Likes coffee.")
        claw.write("SOUL.md", "Be merry.")
        events, spent = await store.events(), await client.call("budget.usage", {})
        report = await client.call("context.preview", {})
        assert (await store.events(), await client.call("budget.usage", {})) == (events, spent)
        assert len(model_server.requests) == 2
        with pytest.raises(OpenClawError, match='no session "nope"'):
            await client.call("context.preview", {"sessionKey": "nope"})
        await running.ask("next")
    shown, sent = report["request"], model_server.requests[-1].json
    notes, message = shown["messages"].pop()["content"], sent["messages"].pop()["content"]
    assert shown == sent
    assert all(n in notes and n in message for n in ("turn 2", "MEMORY.md has changed"))
    assert {"name": "terms", "plugin": "glossary", "tokens": 125} in report["sections"]
    assert report["plugins"]["glossary"] == 125 and report["lastReportedTokens"] == 12
    rows = [row for part in ("sections", "tools", "history") for row in report[part]]
    assert report["tokens"]["total"] == sum(row["tokens"] for row in rows)


async def test_the_chat_command_describes_its_own_chat(claw, model_server):
    claw.write("USER.md", "Lives in Porto.")
    claw.set("plugins.entries.budget.config.overall.dailyTokens", 1)
    group = Chat(channel="test", id="-1", kind="group")
    async with claw.run(scripted=False) as running:
        brief, detail, shared, guest, wrong = [
            await running.ask("/context"),
            await running.ask("/context detail"),
            await running.ask("/context detail", chat=group),
            await running.ask("/context", sender=Sender(id="eve")),
            await running.ask("/context what"),
        ]
        assert not await running.host.store.entries(brief.session_id)
    assert not model_server.requests
    assert "of a window of 200,000" in brief.reply.text and "estimated" in brief.reply.text
    assert "`USER.md` (workspace)" in detail.reply.text and "`read` (files)" in detail.reply.text
    assert "`base`" in shared.reply.text and "USER.md" not in shared.reply.text
    assert "tokens" not in guest.reply.text and "/context detail" in wrong.reply.text


async def test_a_preview_logs_no_failure(claw, model_server, caplog):
    async with claw.run(scripted=False) as running:
        for _ in range(3):
            await running.ask("lorem ipsum " * 2000)
        claw.set("agents.defaults.contextTokens", 20_000)
        running.host.reload()
        with caplog.at_level("INFO", "openclaw"):
            assert "compacted first" in (await running.ask("/context")).reply.text
            assert caplog.messages == []
            await running.ask("hi", model="no/such")
            assert any("failed" in message for message in caplog.messages)


async def test_the_command_line_foresees_a_compaction_and_makes_none(claw, model_server):
    async with claw.run(scripted=False) as running:
        for _ in range(3):
            outcome = await running.ask("lorem ipsum " * 2000, session="long")
        claw.set("agents.defaults.contextTokens", 20_000)
        report = json.loads(claw.cli("context", "--session", "long", "--json").stdout)
        assert len(await running.host.store.entries(outcome.session_id)) == 6
    assert report["callsBefore"] == ["notes", "summary"] and report["window"] == 20_000
    assert len(model_server.requests) == 3 and not (claw.workspace / "memory").exists()
