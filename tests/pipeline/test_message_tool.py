"""The `message` tool."""

import json

import pytest

from openclaw import DeliveryError, hookimpl
from openclaw.testing import calls
from openclaw.testing.channel import MemoryChannel


@pytest.fixture
def use(claw):
    async def use(bench, **arguments):
        claw.model.script = [calls("message", **arguments), "NO_REPLY"]
        await bench.turn("owner", id=f"asking-{len(claw.model.requests)}")
        return claw.model.results[-1]

    return use


async def test_it_is_offered_only_where_there_is_an_account(claw):
    async with claw.run() as running:
        await running.ask("hello")
    assert "message" not in [tool.name for tool in claw.model.requests[0].tools]


async def test_send_edit_react_and_delete_pass_the_filters(memory, serve, use):
    class Censor:
        @hookimpl
        async def format_reply(self, reply):
            return reply.model_copy(update={"text": reply.text.replace("hunter2", "XXX")})

    async with serve(censor=Censor()) as bench:
        sent = json.loads(await use(bench, action="send", to=-5, text="It is hunter2"))
        assert memory.shown("-5") == ["It is XXX"] and sent["messageIds"] == list(memory.sent)
        it = {"target": "-5", "messageId": int(sent["messageIds"][0])}
        await use(bench, action="edit", message="Was hunter2", **it)
        assert memory.shown("-5") == ["Was XXX"]
        await use(bench, action="delete", **it)
        assert not memory.sent
        await use(bench, action="react", emoji="👍")
    assert memory.asked("react") == [(memory.chat("owner"), "asking-6", "👍")]


async def test_files_other_channels_and_several_targets(claw, memory, serve, use):
    claw.set("channels.other", {})
    claw.write("notes.txt", "hello")
    other = MemoryChannel("other")
    other.script("send", DeliveryError("blocked", kind="rejected"))
    async with serve(other=other) as bench:
        await use(bench, action="send", attachments=[{"path": "notes.txt"}], silent=True)
        [part] = memory.sent.values()
        assert (part.chat.id, part.attachments[0].name, part.silent) == ("owner", "notes.txt", True)
        said = await use(bench, action="broadcast", channel="other", targets=[1, 2], message="hi")
    assert [json.loads(line)["status"] for line in said.splitlines()] == ["failed", "sent"]
    assert other.shown("2") == ["hi"]


async def test_blank_arguments_count_as_left_out(claw, memory, serve, use):
    claw.write("notes.txt", "hello")
    blanks = dict.fromkeys(("target", "channel", "accountId", "threadId", "replyTo", "caption"), "")
    async with serve() as bench:
        await use(bench, action="send", message="hi", targets=[], media=[], **blanks)
        await use(bench, action="send", attachments="notes.txt")
    text, file = memory.sent.values()
    assert (text.chat, text.text, text.reply_to) == (memory.chat("owner"), "hi", None)
    assert [attachment.name for attachment in file.attachments] == ["notes.txt"]


async def test_what_it_refuses_sends_nothing(claw, memory, serve, use):
    claw.set("channels.memory.actions", {"reactions": False})
    async with serve() as bench:
        for arguments, complaint in [
            ({"action": "send"}, "nothing to send"),
            ({"action": "send", "message": "hi", "dryRun": True}, "dry run"),
            ({"action": "send", "message": "hi", "channel": "memroy"}, "Give the `target`"),
            ({"action": "send", "message": "hi", "channel": "memroy", "to": 1}, '"memory"?'),
            ({"action": "send", "message": "hi", "accountId": "x", "to": 1}, 'no account "x"'),
            ({"action": "send", "message": "hi", "media": "missing.png"}, "missing.png"),
            ({"action": "edit", "message": "hi"}, "Give the `messageId`"),
            ({"action": "edit", "message": "x " * 3000, "messageId": 1}, "fit one message"),
            ({"action": "delete", "messageId": 1, "targets": [1, 2]}, "one `target`"),
            ({"action": "react", "emoji": "👍"}, "actions.reactions"),
        ]:
            assert complaint in await use(bench, **arguments)
    assert not any(map(memory.asked, ("send", "edit", "delete", "react")))
