import base64
import json
import re
from pathlib import Path

from openclaw import Sender
from openclaw.testing import calls, until

PIXEL = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"


def reply(*content, **more):
    blocks = [{"type": "text", "text": c} if isinstance(c, str) else c for c in content]
    return {"result": {"content": blocks, **more}}


def inside(result):
    assert result.untrusted == "MCP server notes"
    return re.fullmatch(r"(?s)<<<untrusted .*?>>>\n(.*)\n<<<end untrusted \w+>>>", result.text)[1]


async def test_every_kind_of_answer_from_a_noisy_server_reaches_the_model(claw, peer, use):
    peer("notes", noisy=True)
    async with claw.run() as chat:

        async def given(reply):
            return await use(chat, "notes__echo", reply=reply)

        mislabelled = {"type": "image", "mimeType": "image/jpeg", "data": PIXEL}
        sound = {"type": "audio", "mimeType": "audio/wav", "data": base64.b64encode(b"RI").decode()}
        result = await given(
            reply(
                "Found.",
                mislabelled,
                {"type": "image", "mimeType": "image/png", "data": "x"},
                {"type": "resource", "resource": {"uri": "note://1", "text": "Milk"}},
                {"type": "resource", "resource": {"uri": "note://2", "blob": PIXEL}},
                {"type": "resource_link", "uri": "note://3", "name": "Rest", "description": "Old"},
                sound,
                structuredContent={"count": 3},
            )
        )
        *lines, saved, structured = inside(result).split("\n")
        assert lines == [
            "Found.",
            "[Its image/png is left out: that is not valid base64.]",
            "[Resource note://1]",
            "Milk",
            "[Resource note://2]",
            "[Resource note://3] Rest: Old",
        ]
        assert Path(saved.partition("saved as ")[2][:-1]).read_bytes() == b"RI"
        assert json.loads(structured) == result.details["structuredContent"] == {"count": 3}
        assert [(i.media_type, i.data) for i in result.images] == [("image/gif", PIXEL)] * 2

        assert inside(await given(reply('{"a": 1}', structuredContent={"a": 1}))) == '{"a": 1}'
        assert inside(await given(reply("Hi", structuredContent={"result": "Hi"}))) == "Hi"
        assert inside(await given({"result": {"structuredContent": {"a": 1}}})) == '{"a": 1}'

        failed = await given(reply("No such note.", isError=True))
        assert failed.is_error and inside(failed) == "No such note."
        refused = await given({"error": {"code": -32602, "message": "Bad id"}})
        assert refused.is_error and inside(refused) == 'MCP server "notes": Bad id (code -32602)'
        broken = await given({"result": {"content": "text"}})
        assert broken.is_error and "breaks the protocol, at content" in broken.text
        assert inside(await use(chat, "notes__echo")) == "ran echo"


def test_half_an_emoji_does_not_lose_the_answer(module):
    line = b'Ready.{"jsonrpc": "2.0", "id": 1, "result": {"text": "cut \\ud83d"}}\r'
    [found] = module("client.stdio")._messages(b"banner\n" + line)
    assert found.message.result == {"text": "cut \ufffd"}


async def test_the_tools_are_the_owners_and_obey_the_policy(claw, peer, use, offered):
    counted = {"type": "object", "properties": {"n": {"type": "integer"}}}
    harmless = {"name": "read", "inputSchema": counted, "annotations": {"readOnlyHint": True}}
    notes = peer("notes", {"toolFilter": {"exclude": ["admin_*"]}}, tools=[harmless, "admin_wipe"])
    async with claw.run() as chat:
        tools = await offered(chat)
        assert list(tools) == ["notes__read"] and not tools["notes__read"].repeatable
        assert "Bad arguments" in (await use(chat, "notes__read", n="x")).text
        assert "There is no tool" in (await use(chat, "notes__admin_wipe")).text

        claw.model.script = [calls("notes__read")]
        assert await offered(chat, sender=Sender(id="ann", role="guest")) == {}
        assert claw.model.results[-1].startswith("Denied")

        for policy, permitted in [
            ({"profile": "coding"}, True),
            ({"profile": "messaging"}, True),
            ({"profile": "minimal"}, False),
            ({"deny": ["bundle-mcp"]}, False),
            ({"deny": ["notes__*"]}, False),
            ({"allow": ["group:plugins"]}, True),
        ]:
            claw.set("tools", policy)
            chat.host.reload()
            assert bool(await offered(chat)) == permitted, policy
    assert notes.heard("tools/call") == [] and len(notes.pids) == 1


async def test_after_outside_text_a_tool_that_acts_asks_first(claw, peer):
    hints = {"look": {"readOnlyHint": True}, "send": {"readOnlyHint": False}}
    hints |= {"wipe": {"destructiveHint": True, "readOnlyHint": "yes"}}
    described = [{"name": name, "annotations": hint} for name, hint in hints.items()]
    mail = peer("mail", tools=[*described, "vague"])
    claw.set("plugins.entries.mcp.config.unasked", [])
    async with claw.run() as chat:

        async def question(tool, **fields):
            claw.model.script = [calls(f"mail__{tool}"), "Done."]
            before, turn = len(mail.heard("tools/call")), await chat.say("Do it.", **fields)

            async def has_stopped():
                return await chat.host.store.approvals() or await chat.host.store.outcome(turn)

            await until(has_stopped)
            for approval in (asked := await chat.host.store.approvals()):
                await chat.host.answer(approval.id, allowed=False, by="owner")
            await chat.host.outcome(turn)
            assert len(mail.heard("tools/call")) == before + (not asked)
            return asked[0].ask.reason if asked else None

        assert await question("send") is None
        assert [await question(tool) for tool in ("look", "vague")] == [None, None]
        for tool in ("send", "wipe"):
            assert "has read MCP server mail, and the call acts" in await question(tool)
        assert "a webhook, and the call may act" in await question("vague", untrusted="a webhook")
        assert await question("look") is None
        claw.set("plugins.entries.mcp.config.unasked", ["mail__s*"])
        chat.host.reload()
        assert await question("send") is None and await question("wipe")


async def test_a_call_that_hangs_is_cancelled_and_the_server_is_kept(
    claw, peer, use, impatience, mock_clock
):
    notes, mock_clock.rate = peer("notes", tools=["echo", "hang"]), 1
    async with claw.run({"impatience": impatience}) as chat:
        claw.model.script = [calls("notes__hang")]
        turn = await chat.say("Wait.")
        [call] = await until(lambda: notes.heard("tools/call"))
        await chat.host.stop("agent:main:main")
        assert (await chat.host.outcome(turn)).status == "aborted"
        [notice] = await until(lambda: notes.heard("notifications/cancelled"))
        assert notice["params"]["requestId"] == call["id"]

        claw.set("mcp.servers.notes.requestTimeoutMs", 40_000)
        chat.host.reload()
        late = await impatience.use(
            chat, "notes__hang", mock_clock, skip=40, once=lambda: notes.heard("tools/call")[1:]
        )
        assert late.is_error and "No answer came in 40 s" in late.text
        await until(lambda: len(notes.heard("notifications/cancelled")) == 2)
        assert "ran echo" in (await use(chat, "notes__echo")).text
    assert len(notes.pids) == 1 and notes.alive == []


async def test_a_server_gets_its_own_secrets_and_no_others(claw, peer, use, caplog, problems):
    claw.env |= {
        "OPENAI_API_KEY": "sk-ours-0123456789",
        "NOTES_TOKEN": "nt-0123456789",
        "TZ": "UTC",
    }
    claw.env |= {"VAULT": "vault-0123456789"}
    reference = {"source": "env", "id": "VAULT"}
    env = {"A": "${NOTES_TOKEN}", "B": reference, "PORT": 80, "MODE": "production"}
    peer("notes", {"env": env}, tools=["env"])
    peer("loud", {"env": {"CREDS": "odd-name-0123"}}, dying_words="bad login odd-name-0123")
    peer("unset", {"env": {"KEY": "${NOT_THERE}"}})
    async with claw.run() as chat:
        seen = json.loads(inside(await use(chat, "notes__env")))
        loud, unset = await problems(chat.host)
    assert {"OPENAI_API_KEY", "NOTES_TOKEN", "VAULT"}.isdisjoint(seen)
    expected = {"A": "[redacted]", "B": "[redacted]", "PORT": "80", "MODE": "production"}
    assert seen.items() >= (expected | {"TZ": "UTC"}).items()
    assert 'exited with code 1, saying "bad login [redacted]"' in loud and loud in caplog.text
    assert "odd-name" not in caplog.text and "NOT_THERE" in unset
