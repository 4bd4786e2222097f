import base64
import stat

import pytest
import trio

from openclaw import ModelError
from openclaw.kit.client import GatewayError, connect
from openclaw.services import Command
from openclaw.testing import Answer, until


def said(text, key, **more):
    return {"sessionKey": "main", "message": text, "idempotencyKey": key, **more}


async def until_end(client, run):
    """The events up to that run's last."""
    heard = []
    while True:
        _, event = await client.event("chat", "agent")
        heard.append(event)
        if event["runId"] == run and event.get("state") in ("final", "error", "aborted"):
            return heard


async def test_agent_answers_twice_and_a_key_runs_once_even_over_a_restart(claw, serve):
    claw.model.script = ["pong"]
    params = {
        "message": "ping",
        "idempotencyKey": "k",
        "extraSystemPrompt": "Be brief.",
        "label": "L",
    }
    for _ in range(2):
        async with serve(), connect(claw.config()) as client:
            early = []
            final = await client.call("agent", params, accepted=early.append)
            assert (early[0]["runId"], early[0]["sessionKey"]) == ("k", "agent:main:main")
            assert (final["runId"], final["status"], final["summary"]) == ("k", "ok", "completed")
            assert final["result"]["payloads"] == [{"text": "pong", "mediaUrl": None}]
            about = final["result"]["meta"]["agentMeta"]
            assert (about["provider"], about["model"], about["usage"]["total"]) == (
                "scripted",
                "main",
                12,
            )
            waited = await client.call("agent.wait", {"runId": "k", "timeoutMs": 0})
            assert (waited["status"], waited["terminalReply"]["text"]) == ("ok", "pong")
            assert await client.call("chat.send", said("ping", "k")) == {
                "runId": "k",
                "status": "ok",
            }
            history = await client.call("chat.history", {"sessionKey": "main"})
            assert [m["__openclaw"]["runId"] for m in history["messages"]] == ["k", "k"]
            assert history["sessionInfo"]["label"] == "L"
    [request] = claw.model.requests
    assert "Be brief." in request.system


async def test_chat_streams_text_and_tells_tools_only_to_those_who_ask(claw, serve):
    claw.write("a.txt", "inside")
    claw.model.script = [Answer("Looking.", [("read", {"path": "a.txt"})]), "It says inside."]
    async with (
        serve(),
        connect(claw.config(), events=True, caps=["tool-events"]) as client,
        connect(claw.config(), events=True, scopes=["operator.read"]) as onlooker,
    ):
        assert await client.call("chat.send", said("read", "r")) == {
            "runId": "r",
            "status": "started",
        }
        heard = await until_end(client, "r")
        chat, shown = [e for e in heard if "state" in e], ""
        for delta in chat[:-1]:
            shown = ("" if delta.get("replace") else shown) + delta["deltaText"]
            assert delta["message"]["content"] == [{"type": "text", "text": shown}]
        assert shown == chat[-1]["message"]["content"][0]["text"] == "It says inside."
        assert [e["seq"] for e in chat] == list(range(1, len(chat) + 1))
        start, result = [e["data"] for e in heard if e.get("stream") == "tool"]
        assert start["args"] == {"path": "a.txt"} and start["toolCallId"] == result["toolCallId"]
        assert "inside" in result["result"]["content"][0]["text"]
        assert [e["data"]["phase"] for e in heard if e.get("stream") == "lifecycle"] == [
            "start",
            "end",
        ]
        assert await until_end(onlooker, "r") == [e for e in heard if e.get("stream") != "tool"]

        messages = (await client.call("chat.history", {"sessionKey": "agent:main:main"}))[
            "messages"
        ]
        assert [m["role"] for m in messages] == ["user", "assistant", "toolResult", "assistant"]
        assert messages[1]["content"][1]["id"] == messages[2]["toolCallId"]
        page = await client.call("chat.history", {"sessionKey": "main", "limit": 2, "offset": 1})
        assert (page["messages"], page["hasMore"], page["totalMessages"]) == (
            messages[1:3],
            True,
            4,
        )
        cut = await client.call("chat.history", {"sessionKey": "main", "limit": 1, "maxChars": 2})
        assert cut["messages"][0]["content"][0]["text"] == "It\n[cut at 2 characters]"


async def test_abort_ends_running_and_waiting_runs(claw, serve):
    claw.model.otherwise = lambda _: trio.Event().wait()
    async with serve(), connect(claw.config(), events=True) as client:
        for key in "abc":
            await client.call("chat.send", said("wait", key))
        await until(lambda: claw.model.requests)
        assert (await client.call("chat.send", said("wait", "a")))["status"] == "in_flight"
        assert (await client.call("agent.wait", {"runId": "a", "timeoutMs": 1}))[
            "status"
        ] == "timeout"
        one = await client.call("chat.abort", {"sessionKey": "main", "runId": "b"})
        assert one == {"ok": True, "aborted": True, "runIds": ["b"]}
        assert (await client.call("chat.abort", {"sessionKey": "main"}))["runIds"] == ["a", "c"]
        ends = [(await client.event("chat"))[1] for _ in "abc"]
        assert sorted((e["runId"], e["state"]) for e in ends) == [(key, "aborted") for key in "abc"]
        assert not (await client.call("chat.abort", {"sessionKey": "main"}))["aborted"]
        assert (await client.call("agent.wait", {"runId": "a"}))["status"] == "error"


async def test_a_message_that_joins_a_turn_ends_without_a_second_copy_of_the_answer(claw, serve):
    sent = trio.Event()

    async def slowly(_):
        await sent.wait()
        return Answer(calls=[("ls", {})])

    claw.model.script = [slowly, "both"]
    async with serve(), connect(claw.config(), events=True) as client:
        await client.call("chat.send", said("one", "a", queueMode="steer"))
        await until(lambda: claw.model.requests)
        await client.call("chat.send", said("two", "b", queueMode="steer"))
        sent.set()
        finals = [e for e in await until_end(client, "b") if e.get("state") == "final"]
        assert [(e["runId"], "message" in e) for e in finals] == [("a", True), ("b", False)]


async def test_failures_and_bad_requests_name_their_cause(claw, serve):
    claw.model.otherwise = lambda _: ModelError("the key was refused", kind="auth")
    async with serve(), connect(claw.config(), events=True) as client:
        with pytest.raises(GatewayError, match="the key was refused"):
            await client.call("agent", said("hi", "a"), accepted=lambda _: None)
        assert "the key was refused" in (await until_end(client, "a"))[-1]["errorMessage"]
        for method, params, cause in [
            ("agent", said("hi", "b", agentId="nobody"), 'no agent "nobody"'),
            ("agent", said("hi", "b", deliver=True), "no chat to deliver to"),
            ("agent", said("hi", "b", thinking="hard"), "params.thinking"),
            ("chat.send", said("hi", "b", attachments=[{"content": "!"}]), "not base64"),
            ("chat.send", said(" ", "b"), "the message is empty"),
            ("chat.send", said(" ", "b"), "the message is empty"),
            ("chat.history", {"sessionKey": "agent:nobody:main"}, 'no agent "nobody"'),
            ("agent.wait", {"runId": "never"}, "no run"),
        ]:
            with pytest.raises(GatewayError, match=cause) as refused:
                await client.call(method, params)
            assert refused.value.code == "INVALID_REQUEST"


async def test_attachments_are_saved_privately_whatever_their_names(claw, serve):
    turns = []
    content = base64.b64encode(b"bytes").decode()
    files = [
        {"fileName": "../../" + "长" * 200 + ".txt", "content": content},
        {"mimeType": "application/pdf", "content": f"data:application/pdf;base64,{content}"},
    ]
    async with serve() as served, connect(claw.config()) as client:
        with served.host.watch(lambda news: turns.append(news.turn)):
            await client.call("agent", said("", "a", attachments=files), accepted=lambda _: None)
    message = turns[0].message
    assert (message.id, message.sender.role) == ("a", "owner")
    assert [one.media_type for one in message.attachments] == ["text/plain", "application/pdf"]
    for one in message.attachments:
        assert one.path.parent == claw.config().data_dir("media")
        assert (one.path.read_bytes(), stat.S_IMODE(one.path.stat().st_mode)) == (b"bytes", 0o600)


async def test_a_slash_command_is_listed_and_gives_one_final(claw, serve):
    async def run(turn):
        return "pong"

    async with (
        serve(Command(name="ping", description="Pong.", run=run, aliases=("p",))),
        connect(claw.config(), events=True) as client,
    ):
        listed = {c["name"]: c for c in (await client.call("commands.list"))["commands"]}
        assert listed["ping"]["textAliases"] == ["/ping", "/p"]
        await client.call("chat.send", said("/ping", "a"))
        [final] = [e for e in await until_end(client, "a") if "state" in e]
        assert final["message"]["content"][0]["text"] == "pong" and not claw.model.requests
