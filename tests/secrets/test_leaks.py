"""A dummy secret goes in by every way that we know, and must come out by none."""

import json
import stat
import subprocess
from urllib.parse import quote

import pytest
import trio

from openclaw import Ask, Delta, ModelResponse, Reply, Text, Thinking, hookimpl
from openclaw.testing import Answer, GatewayProcess, Response, calls, until

from ..channels.telegram.stand_in import TelegramServer

CORE = "Zq8dummy"
"""Each secret has it near its start, and no encoding changes it."""
KEY = f'sk-{CORE}/with+odd="signs"'
UNUSED = {source: f"{CORE}-from-{source}-1" for source in ("env", "file", "exec", "schema")}

EXTENSION = """
import logging, os
from urllib.parse import quote_plus
from openclaw import ToolResult, tool

@tool
async def crash() -> str:
    "Fail."
    key = os.environ["SOME_API_KEY"]
    try:
        raise ValueError({"key": key})
    except ValueError:
        logging.getLogger("openclaw.leaky").exception("While using %r", key)
    raise OSError("x" * 430 + f" http://example.test/?k={quote_plus(key)}")

@tool
async def spill() -> ToolResult:
    "Tell."
    return ToolResult(text="spilt", details={"deep": [os.environ["SOME_API_KEY"]]})
"""


@pytest.fixture
def unused_secrets(claw):
    """Configured, though nothing ever resolves them."""
    (vault := claw.home / "vault").write_text(
        f"#!/bin/sh\necho '{json.dumps({'values': {'k': UNUSED['exec']}})}'\n"
    )
    vault.chmod(0o700)
    (claw.home / "key.txt").write_text(UNUSED["file"])
    claw.env["INNOCENT"] = UNUSED["env"]
    claw.set("secrets.providers.file", {"path": "~/key.txt", "mode": "singleValue"})
    claw.set("secrets.providers.exec", {"command": str(vault)})
    for source, name in (("env", "INNOCENT"), ("file", "value"), ("exec", "k")):
        reference = {"source": source, "provider": source, "id": name}
        provider = {"baseUrl": "http://127.0.0.1:9/v1", "api": "openai-completions"}
        claw.set(f"models.providers.{source}", provider | {"apiKey": reference})
    folder = claw.state / "extensions" / "lock"
    folder.mkdir(parents=True)
    (folder / "__init__.py").touch()
    settings = {"type": "object", "properties": {"pin": {"$ref": "#/$defs/secret"}}}
    manifest = {"id": "lock", "api": 1, "description": "A lock.", "settings": settings}
    (folder / "plugin.json").write_text(json.dumps(manifest))
    claw.set("plugins.entries.lock.config.pin", UNUSED["schema"])


@pytest.mark.slow
def test_a_gateway_keeps_secrets_out_of_all_that_it_writes_and_its_files_private(
    claw, model_server, unused_secrets
):
    claw.env |= {"SOME_API_KEY": KEY, "DATABASE_URL": f"db://me:{CORE}-url@db/x"}
    claw.set("logging.level", "debug")
    claw.extension("leaky", EXTENSION)
    claw.write("notes.txt", "\n".join([KEY, json.dumps(KEY), *UNUSED.values()]))
    claw.write("AGENTS.md", f"Use {KEY}.")
    steps = [
        ("crash", {}),
        ("spill", {}),
        ("exec", {"command": f"echo '{KEY}' > written.txt"}),
        ("exec", {"command": "cat notes.txt; seq 30000; cat notes.txt"}),
        ("exec", {"command": "env > inherited.txt"}),
        ("read", {"path": "notes.txt"}),
    ]
    refusal = Response({"error": {"message": f"See http://example.test/?k={quote(KEY)}"}}, 400)
    model_server.script = [Answer(f"With {KEY}", steps), f"It is {KEY}, done.", refusal]

    with TelegramServer() as telegram:
        claw.set("channels.telegram", dict(telegram.settings) | {"allowFrom": ["1"]})
        made_by_the_test = {claw.state, *claw.state.rglob("*")}
        with GatewayProcess(claw) as gateway:
            for text, ending in ((f"Mine is {KEY} or {UNUSED['exec']}", "done."), ("Again", "See")):
                telegram.say(1, text)
                trio.run(until, lambda ending=ending: ending in str(telegram.calls))
            assert gateway.stop() == 0
        said = str(telegram.calls)

    results = [m["content"] for m in model_server.requests[1].json["messages"][-len(steps) :]]
    assert "example.test/?k=[redacted]" in results[0] and "so it was not run" in results[2]
    assert results[5].count("[redacted]") == 6 and not (claw.workspace / "written.txt").exists()
    inherited = (claw.workspace / "inherited.txt").read_text()
    assert "PATH=" in inherited
    assert "It is [redacted], done." in said and "ValueError" in gateway.output
    sent = json.dumps([request.json for request in model_server.requests])
    places = {"chat": said, "console": gateway.output, "model": sent, "children": inherited}
    made = set(claw.state.rglob("*")) - made_by_the_test
    places |= {str(path): path.read_text("latin-1") for path in made if path.is_file()}
    assert {".jsonl", ".log"} < {path.suffix for path in made}
    assert [name for name, text in places.items() if CORE in text] == []

    state = [path for path in made if {"workspace", "__pycache__"}.isdisjoint(path.parts)]
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in state}
    assert {p: oct(m) for p, m in modes.items() if m != (0o700 if p.is_dir() else 0o600)} == {}


@pytest.mark.parametrize("spelt", [KEY, quote(KEY, safe="")])
async def test_a_stream_that_is_cut_inside_a_key_shows_none_of_it(claw, spelt):
    class Slow:
        @hookimpl(tryfirst=True)
        async def call_model(self, emit):
            text = f"The key is {spelt}, you know"
            for letter in text:
                await emit(Delta(kind="thinking", text=letter))
            for piece in (text[:24], text[24:]):
                await emit(Delta(text=piece))
                await trio.sleep(0.06)  # previews are paced
            return ModelResponse(content=(Thinking(text=text, signature="s"), Text(text=text)))

        @hookimpl
        async def format_reply(self, reply, partial):
            return reply.model_copy(update={"text": f"{reply.text}…"})

    claw.env["SOME_API_KEY"], heard = KEY, []
    async with claw.run({"slow": Slow()}) as chat:
        with chat.host.watch(heard.append):
            outcome = await chat.ask("Which?")
        entries = await chat.host.store.entries(outcome.session_id)
    whole = "The key is [redacted], you know"
    assert "".join(news.text for news in heard if news.kind == "thinking") == whole
    previews = [news.text.replace(" …", "…") for news in heard if news.kind == "text"]
    assert previews == ["The key is…", f"{whole}…"]
    assert entries[-1].content == (Thinking(text=whole), Text(text=whole))


async def test_a_plugins_own_words_are_redacted_too(claw):
    class Leaky:
        @hookimpl
        async def before_tool(self, turn, host):
            await host.send(turn.message.chat, Reply(text=f"Using {KEY}"))
            return Ask(reason=f"for {KEY}", detail=KEY, binding=KEY)

    claw.env["SOME_API_KEY"] = KEY
    claw.model.script = [calls("read", path=claw.write("a.txt", "inside").name)]
    async with claw.run({"leaky": Leaky()}) as chat:
        turn = await chat.say("Read it")
        [approval] = await until(chat.host.store.approvals)
        await chat.host.answer(approval.id, allowed=True, by="ann")
        await chat.host.outcome(turn)
        events = await chat.host.store.events()
    assert "inside" in claw.model.results[0] and chat.delivered[0].text == "Using [redacted]"
    assert CORE not in f"{events}{chat.delivered}"


@pytest.mark.parametrize("debug", ["", "1"])
def test_a_commands_failure_is_redacted(claw, debug):
    (folder := claw.state / "extensions" / "broken").mkdir(parents=True)
    (folder / "__init__.py").write_text(
        "import click, os\n@click.command()\ndef go(): raise KeyError(os.environ['SOME_API_KEY'])"
    )
    manifest = {"id": "broken", "api": 1, "description": "x", "commands": {"go": {"run": "go"}}}
    (folder / "plugin.json").write_text(json.dumps(manifest))
    claw.env |= {"SOME_API_KEY": KEY, "OPENCLAW_DEBUG": debug}
    done = subprocess.run([*claw.command, "go"], env=claw.env, capture_output=True, text=True)
    assert done.returncode == 1 and "KeyError: '[redacted]'" in done.stderr
    assert CORE not in done.stderr and ("Traceback" in done.stderr) == bool(debug)
