"""The official SDK's client against the real `openclaw mcp serve`."""

from unittest.mock import Mock

import pytest
import trio
from mcp import Client, StdioServerParameters

from openclaw import Ask, Context, Image, hookimpl
from openclaw.testing import calls, serve_gateway, until
from openclaw.testing.channel import MemoryChannel

ARGUMENTS = {
    "conversations_list": "limit search channel includeDerivedTitles includeLastMessage",
    "conversation_get": "session_key",
    "messages_read": "session_key limit",
    "attachments_fetch": "session_key message_id limit",
    "events_poll": "after_cursor session_key limit",
    "events_wait": "after_cursor session_key timeout_ms",
    "messages_send": "session_key text",
    "permissions_list_open": "",
    "permissions_respond": "kind id decision",
}


class Extras:
    @hookimpl
    async def before_tool(self, call):
        return Ask(reason="to be sure")

    @hookimpl
    async def build_context(self):
        return Context(content=[Image(media_type="image/png", data="AAAA")])


@pytest.mark.slow
async def test_a_client_reads_answers_and_approves_across_a_restart(claw, tmp_path):
    claw.set("channels.memory", {"token": "t", "dmPolicy": "allowlist", "allowFrom": ["ann"]})
    claw.write("list.txt", "milk")
    plugins = {"memory-channel": (platform := MemoryChannel()), "extras": Extras()}
    command, *arguments = [*claw.command, "mcp", "serve"]
    server = StdioServerParameters(command=command, args=arguments, env=claw.env, cwd=claw.home)

    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result
        return result.structured_content

    async def refusal(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text

    async with Client(server) as client:
        tools = (await client.list_tools()).tools
        assert {t.name: " ".join(t.input_schema["properties"]) for t in tools} == ARGUMENTS
        assert "Start one with `openclaw gateway`" in await refusal("conversations_list")

        async with serve_gateway(claw, plugins) as gateway:
            assert await call("events_wait", timeout_ms=1) == {"event": None}
            await platform.say("ann", "Hello there.", thread="7")
            first = (await call("events_wait"))["event"]
            assert (first["type"], first["role"], first["text"]) == (
                "message",
                "user",
                "Hello there.",
            )
            assert (await call("events_wait", after_cursor=1))["event"]["text"] == "ok"
            await gateway.running.ask("From no chat app.", session="aside")

            [found] = (await call("conversations_list", channel="Memory"))["conversations"]
            assert (found["channel"], found["to"], found["threadId"]) == ("memory", "ann", "7")
            assert await call("conversations_list", channel="irc") == {"conversations": []}
            key = {"session_key": found["sessionKey"]}
            assert await call("conversation_get", **key) == {"conversation": found}
            asked, answered = (await call("messages_read", **key))["messages"]
            assert asked["id"] == first["messageId"] and answered["content"][0]["text"] == "ok"
            fetched = await call("attachments_fetch", message_id=asked["id"], **key)
            assert [one["mimeType"] for one in fetched["attachments"]] == ["image/png"]

            sent = await call("messages_send", text="From outside.", **key)
            part = platform.sent[sent["result"]["messageId"]]
            assert (part.text, part.chat.id, part.chat.thread) == ("From outside.", "ann", "7")
            assert "chat app" in await refusal("messages_send", session_key="aside", text="x")
            assert "no conversation" in await refusal("messages_read", session_key="nowhere")
            assert "has that id" in await refusal("attachments_fetch", message_id="x", **key)
            assert "limit" in await refusal("messages_read", limit=0, **key)

        assert "gateway" in await refusal("messages_read", **key)
        async with serve_gateway(claw, plugins):
            cursor = (await call("events_poll", **key))["next_cursor"]
            assert cursor == 2
            claw.model.script = [calls("read", path="list.txt"), "It says milk."]
            await platform.say("ann", "Read my list.")

            async def waiting():
                return (await call("permissions_list_open"))["approvals"]

            async def has_heard(kind):
                heard = await call("events_poll", after_cursor=cursor)
                return kind in [event["type"] for event in heard["events"]]

            [approval] = await until(waiting)
            await until(lambda: has_heard("exec_approval_requested"))
            answer = {"kind": approval["kind"], "id": approval["id"], "decision": "allow-once"}
            assert (await call("permissions_respond", **answer))["result"]["ok"]
            await until(lambda: "It says milk." in platform.shown("ann"))
            await until(lambda: has_heard("exec_approval_resolved"))
            assert "milk" in claw.model.results[-1] and await waiting() == []
            await refusal("permissions_respond", **answer)


async def test_a_cursor_that_is_too_old_or_from_another_process_is_told_of_the_gap(module):
    events = module("serving.events").Events()
    for _ in range(1002):
        events.add({"type": "message", "sessionKey": "a"})
    assert "gap" not in events.poll(2, None, 5)
    for cursor in (1, 5000):
        gap = {"gap": {"requested_after_cursor": cursor, "oldest_available_cursor": 3}}
        assert events.poll(cursor, "b", 5) == {"events": [], "next_cursor": 2} | gap
        with trio.fail_after(60):
            assert await events.wait(cursor, "b", 3600) == {"event": None} | gap


async def test_the_secret_may_come_from_a_file_and_a_wrong_one_is_named(
    claw, cli, module, monkeypatch
):
    monkeypatch.setattr(module("cli.serving"), "signal", Mock())  # it runs in a thread here
    assert "No OpenClaw gateway is running" in await cli("mcp", "serve", code=1)
    async with serve_gateway(claw) as gateway:
        flags = ["--url", gateway.url.replace("http", "ws"), "--token-file", "secret", "-v"]
        (claw.home / "secret").write_text(f"\ufeff{gateway.token}\r\n")
        assert "Connected to" in await cli("mcp", "serve", *flags)
        (claw.home / "secret").write_text("wrong")
        assert "openclaw gateway token" in await cli("mcp", "serve", *flags, code=1)


def test_a_token_file_in_the_home_of_no_user_is_named(run_main):
    said = run_main("mcp", "serve", "--token-file", "~no-such-user/secret", code=1).err
    assert "No such file" in said and "~no-such-user/secret" in said
