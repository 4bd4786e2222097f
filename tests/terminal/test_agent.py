import json

import pytest
import trio

from openclaw import Entry
from openclaw.testing import Response, calls

CHINESE = "请把配置文件里的超时时间改成三十秒，然后告诉我结果。"


@pytest.fixture
def spy(claw):
    """Answers with the options that the turn was given."""
    claw.extension(
        "spy",
        """
        from openclaw import Model, ModelResponse, Text, hookimpl

        @hookimpl(tryfirst=True)
        async def select_model():
            return Model(provider="spy", id="spy")

        @hookimpl(tryfirst=True)
        async def call_model(turn):
            return ModelResponse(content=(Text(text=turn.model_dump_json(exclude={"tools"})),))
        """,
    )


def with_store(claw, use):
    async def run():
        async with claw.run(serve=None) as running:
            return await use(running.host.store)

    return trio.run(run)


def test_only_the_answer_goes_to_stdout_and_it_cannot_drive_the_terminal(claw, cli, model_server):
    claw.extension("broken", "raise RuntimeError('bad \\x1b[2J')")
    model_server.script = [calls("nothing"), "one\r\n\x1b]0;x\x07two\x9b\rthree"]
    printed = cli("agent", "-m", "hello")
    assert printed.out == "one\n\\x1b]0;x\\x07two\\x9b\\x0dthree\n"
    assert printed.err.startswith("warning:") and "broken" in printed.err
    assert "\x1b" not in printed.err and "nothing" not in printed.err


def test_json_has_the_originals_shape_and_the_exact_text(claw, cli, model_server):
    claw.extension("chatty", "print('loading')")
    model_server.script = [text := "好\x1b\x9b"]
    printed = cli("agent", "--local", "--session-id", "a", "-m", "hello", "--json").out
    assert "\x9b" not in printed
    result = json.loads(printed)
    assert result["meta"].pop("durationMs") >= 0 and result["meta"]["agentMeta"].pop("sessionId")
    usage = {"input": 10, "output": 2, "cacheRead": 0, "cacheWrite": 0, "total": 12}
    about = {"sessionKey": "agent:main:a", "provider": "test", "model": "main", "usage": usage}
    assert result == {
        "payloads": [{"text": text, "mediaUrl": None}],
        "meta": {
            "aborted": False, "stopReason": "stop", "finalAssistantVisibleText": text,
            "agentMeta": about,
        },
    }  # fmt: skip


def test_flags_reach_the_turn_as_the_owners(claw, cli, spy):
    claw.set("agents.list", [{"id": "main"}, {"id": "work"}])
    flags = [
        "--agent",
        "work",
        "--session-key",
        "plans",
        "--model",
        "a/b",
        "--thinking",
        "HIGH",
        "--timeout",
        "0",
    ]
    turn = json.loads(cli("agent", "-m", "hello", *flags).out)
    message = turn["message"]
    assert turn["session"]["key"] == "agent:work:plans"
    assert (message["chat"]["channel"], message["sender"]["role"]) == ("cli", "owner")
    wanted = {"model": "a/b", "thinking": "high", "timeout": 0, "deliver": False}
    assert message["options"].items() >= wanted.items()
    again = json.loads(cli("agent", "-m", "more", "--session-id", turn["session"]["id"]).out)
    assert again["session"]["id"] == turn["session"]["id"]


@pytest.mark.parametrize(
    ("encoding", "source"),
    [("utf-8-sig", "m.txt"), ("gb18030", "m.txt"), ("utf-16", "-"), ("utf-8", "-")],
)
def test_a_message_file_is_read_as_people_save_it(claw, cli, spy, encoding, source):
    (claw.home / "m.txt").write_bytes(data := f"{CHINESE}\r\nthanks\r\n".encode(encoding))
    turn = json.loads(cli("agent", "--message-file", source, input=data).out)
    assert turn["message"]["text"] == f"{CHINESE}\nthanks"


@pytest.mark.parametrize(
    ("arguments", "code", "complaint"),
    [
        ([], 1, "Give one message"),
        (["-m", " "], 1, "is empty"),
        (["-m", "x", "--message-file", "-"], 1, "Give one message"),
        (["--message-file", "-"], 1, "not a text file"),
        (["--message-file", "absent.txt"], 2, "absent.txt"),
        (["-m", "x", "--session-key", ""], 2, "it is empty"),
        (["-m", "x", "--to", "caf\udce9"], 2, "not UTF-8"),
        (["-m", "x", "--session-key", "a", "--session-id", "b"], 1, "not both"),
        (["-m", "x", "--thinking", "lots"], 2, "medium"),
        (["-m", "x", "--deliver"], 1, "needs a recipient"),
        (["-m", "x", "--agent", "nobody"], 1, 'no agent "nobody"'),
        (["--model", "a/b", "exec", "x"], 1, "after `exec`"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, code, complaint):
    printed = cli("agent", *arguments, code=code, input=b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    [line] = printed.err.splitlines()
    assert complaint in line and not printed.out


def test_a_failed_turn_is_one_line_or_one_json_error(cli, model_server):
    model_server.otherwise = Response({"error": {"message": "no\nsuch \x1b[1mthing"}}, 400)
    printed = cli("agent", "-m", "hello", code=1)
    assert printed.err.splitlines()[-1].startswith("error: ") and "no such" in printed.err
    assert "\x1b" not in printed.err and not printed.out
    failure = json.loads(cli("agent", "-m", "hello", "--json", code=1).out)
    assert failure["ok"] is False and "no such" in failure["error"]["message"]


def test_exec_begins_empty_and_leaves_no_session(claw, cli, model_server):
    cli("agent", "-m", "earlier words")
    model_server.script = ["fleeting", Response({"error": {"message": "no"}}, 400)]
    assert cli("agent", "exec", "once").out == "fleeting\n"
    assert b"earlier words" not in model_server.requests[-1].body
    cli("agent", "exec", "once", code=1)
    assert [s.key for s in with_store(claw, lambda store: store.sessions())] == ["agent:main:main"]
    assert len(list(claw.state.glob("python/transcripts/*"))) == 1


def test_with_no_terminal_an_approval_is_denied(cli, model_server, guarded_tool):
    model_server.script = [calls("touch"), "I could not"]
    printed = cli("agent", "-m", "hello", input=b"y\n")
    assert printed.out == "I could not\n"
    assert "touch was denied" in printed.err and "it leaves a mark" in printed.err
    assert model_server.results[0].startswith("Denied") and not guarded_tool.exists()


def test_to_chooses_the_recipients_session(claw, cli, spy):
    def chosen(*flags):
        return json.loads(cli("agent", "-m", "hello", *flags).out)["session"]["key"]

    group = "agent:main:telegram:group:-5"
    with_store(claw, lambda store: store.create_session(group, "main", [Entry(role="user")]))
    assert chosen("--to", "-5") == group
    assert chosen("--to", "-5", "--channel", "discord") == "agent:main:main"
    claw.set("session.dmScope", "per-channel-peer")
    assert "--channel" in cli("agent", "-m", "hello", "--to", "7", code=1).err
    assert chosen("--to", "7", "--channel", "slack") == "agent:main:slack:direct:7"


@pytest.fixture
def pigeon(claw):
    """A channel that writes what it sends into the file that this gives."""
    claw.extension(
        "pigeon",
        """
        from openclaw import DeliveryError, Receipt, hookimpl
        from openclaw.services import Adapter, Channel

        class Pigeon(Adapter):
            async def listen(self):
                raise AssertionError("only a gateway listens")

            async def send(self, part):
                if part.chat.id in ("rejected", "retry"):
                    raise DeliveryError("the loft is shut", kind=part.chat.id, retry_after=600)
                with (self.account.host.config.home / "sent").open("a") as file:
                    print(part.chat.account, part.chat.id, part.text, file=file)
                return Receipt()

        @hookimpl
        async def lifespan():
            yield Channel(name="pigeon", adapter=Pigeon)
        """,
    )
    claw.set("channels.pigeon.accounts", {"default": {}, "grey": {}})
    return claw.home / "sent"


def test_deliver_sends_the_answer_and_prints_it(cli, model_server, pigeon):
    cli("agent", "-m", "hello", "--to", "ann")
    assert not pigeon.exists()
    assert cli("agent", "-m", "hello", "--deliver", "--to", "ann").out == "ok\n"
    reply = ["--reply-channel", "pigeon", "--reply-to", "bo", "--reply-account", "grey"]
    cli("agent", "-m", "hello", "--deliver", "--to", "ann", "--channel", "other", *reply)
    assert pigeon.read_text() == "default ann ok\ngrey bo ok\n"


@pytest.mark.parametrize("flags", [[], ["--deliver", "--to", "ann"]])
def test_a_spent_budget_is_printed_once(claw, cli, model_server, pigeon, flags):
    claw.set("plugins.entries.budget.config.overall.dailyTokens", 1)
    printed = cli("agent", "-m", "hello", *flags, code=1)
    assert printed.err.count("is spent") == 1 and printed.err.startswith("error:")


def test_an_answer_that_was_not_delivered_is_printed_and_fails(cli, model_server, pigeon):
    printed = cli("agent", "-m", "hello", "--deliver", "--to", "rejected", code=1)
    assert printed.out == "ok\n" and "error: pigeon refused the answer" in printed.err
    result = json.loads(
        cli("agent", "-m", "hi", "--deliver", "--to", "retry", "--json", code=1).out
    )
    assert result["payloads"][0]["text"] == "ok" and "outbox" in result["deliveryError"]


def test_deliver_with_no_channel_asks_no_model(claw, cli, model_server):
    claw.set("plugins.entries.channels.enabled", False)
    printed = cli("agent", "-m", "hello", "--deliver", "--to", "ann", code=1)
    assert "--deliver needs a chat channel" in printed.err and not model_server.requests
