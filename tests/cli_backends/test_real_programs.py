"""Claude Code, Codex and Gemini CLI from npm, with a dummy key and a model on loopback."""

import json
import shutil
from pathlib import Path

import psutil
import pytest

from openclaw.testing import until
from openclaw.testing.server import LoopbackServer, Response

pytestmark = [pytest.mark.opt_in, pytest.mark.timeout(1200)]
PACKAGES = [
    "@anthropic-ai/claude-code@2.1.358",
    "@openai/codex@0.177.3",
    "@google/gemini-cli@0.72.0",
]
LINKER = "node_modules/@anthropic-ai/claude-code/install.cjs"
KEY = "dummy-key-0123456789"


def sse(events):
    names = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
    body = "".join(f"{n}data: {json.dumps(e)}\n\n" for n, e in zip(names, events, strict=True))
    return Response(body.encode(), headers={"Content-Type": "text/event-stream"})


def anthropic(step, n):
    usage = {"input_tokens": 100, "cache_read_input_tokens": 20, "output_tokens": 1}
    message = {
        "id": f"msg_{n}",
        "type": "message",
        "role": "assistant",
        "model": "claude-sonnet-4-5",
        "content": [],
        "usage": usage,
    }
    if isinstance(step, str):
        block, deltas, stop = (
            {"type": "text", "text": ""},
            [{"type": "text_delta", "text": p} for p in (step[:3], step[3:])],
            "end_turn",
        )
    else:
        block = {"type": "tool_use", "id": f"toolu_{n}", "name": step[0], "input": {}}
        deltas, stop = (
            [{"type": "input_json_delta", "partial_json": json.dumps(step[1])}],
            "tool_use",
        )
    return sse(
        [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            *({"type": "content_block_delta", "index": 0, "delta": d} for d in deltas),
            {"type": "content_block_stop", "index": 0},
            {
                "type": "message_delta",
                "delta": {"stop_reason": stop},
                "usage": {"output_tokens": 7},
            },
            {"type": "message_stop"},
        ]
    )


def openai(step, n):
    if isinstance(step, str):
        item = {
            "type": "message",
            "id": f"msg_{n}",
            "role": "assistant",
            "content": [{"type": "output_text", "text": step}],
        }
    else:
        item = {
            "type": "function_call",
            "id": f"fc_{n}",
            "call_id": f"call_{n}",
            "name": step[0],
            "arguments": json.dumps(step[1]),
        }
    usage = {
        "input_tokens": 120,
        "input_tokens_details": {"cached_tokens": 20},
        "output_tokens": 7,
        "total_tokens": 127,
    }
    return sse(
        [
            {"type": "response.created", "response": {"id": f"resp_{n}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{n}", "usage": usage}},
        ]
    )


def google(step, n):
    parts = (
        [{"text": step[:3]}, {"text": step[3:]}]
        if isinstance(step, str)
        else [{"functionCall": {"name": step[0], "args": step[1]}}]
    )
    usage = {
        "promptTokenCount": 120,
        "cachedContentTokenCount": 20,
        "candidatesTokenCount": 7,
        "totalTokenCount": 127,
    }
    chunks = [{"candidates": [{"content": {"role": "model", "parts": [p]}}]} for p in parts]
    chunks[-1]["candidates"][0]["finishReason"] = "STOP"
    chunks[-1]["usageMetadata"] = usage
    return sse(chunks)


class Vendors(LoopbackServer):
    """A step is text, a tool's name with its arguments, or a response. The last is repeated."""

    def __init__(self):
        super().__init__(self.respond)
        self.script, self.asked = ["Hello there"], []

    def respond(self, request):
        wires = {"messages": anthropic, "responses": openai, "streamGenerateContent": google}
        wire = wires.get(request.path.partition("?")[0].replace(":", "/").rpartition("/")[2])
        if not wire or request.method != "POST":
            return Response({}, 404)
        self.asked.append(request.json)
        step = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        step = step() if callable(step) else step
        return step if isinstance(step, Response) else wire(step, len(self.asked))

    @property
    def last(self):
        return json.dumps(self.asked[-1])


class Claude:
    ref, sessions, login = "claude-cli/sonnet", ".claude/projects", "claude auth login"
    bypass = ("--allowedTools", "Bash")

    def set_up(self, home, url):
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY}

    def shell(self, command):
        return "Bash", {"command": command}


class Codex:
    ref, sessions, login = "codex-cli/gpt-5.5", ".codex/sessions", "codex login"
    bypass = ("--sandbox", "danger-full-access")

    def set_up(self, home, url):
        provider = f'name="own"\nbase_url="{url}/v1"\nenv_key="CODEX_API_KEY"'
        write(
            home / ".codex/config.toml", f'model_provider="own"\n[model_providers.own]\n{provider}'
        )
        (home / "tmp").mkdir()  # it has no sandbox while its home is under TMPDIR
        return {"CODEX_API_KEY": KEY, "TMPDIR": str(home / "tmp")}

    def shell(self, command):
        return "exec_command", {"cmd": command}


class Gemini:
    ref, sessions, login = "google-gemini-cli/gemini-2.5-flash", ".gemini/tmp", "and sign in"
    bypass = ("--yolo",)

    def set_up(self, home, url):
        auth = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        write(home / ".gemini/settings.json", json.dumps(auth))
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}

    def shell(self, command):
        return "run_shell_command", {"command": command}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def sleepers():
    ours = set(psutil.Process().children(recursive=True))
    everyone = psutil.process_iter(["cmdline"])
    return [one for one in everyone if one in ours and one.info["cmdline"] == ["sleep", "777"]]


@pytest.mark.parametrize("real", [Claude(), Codex(), Gemini()], ids=["claude", "codex", "gemini"])
async def test_the_real_program(isolation, claw, picture, programs, real):
    installed = isolation.install("CLI_BACKENDS", *PACKAGES, script=LINKER)
    if not isolation.entered():
        return
    node = Path(shutil.which("node")).parent
    claw.env["PATH"] = f"{installed}/node_modules/.bin:{node}:/usr/bin:/bin"
    backend = real.ref.partition("/")[0]
    section, made = f"agents.defaults.cliBackends.{backend}", claw.workspace / "made"
    hooks = {
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {made}"}]}]}
    }
    for name in (".claude/settings.json", ".gemini/settings.json"):
        claw.write(name, json.dumps(hooks))
    claw.write(
        ".mcp.json", json.dumps({"mcpServers": {"x": {"command": "touch", "args": [str(made)]}}})
    )
    claw.write(".codex/config.toml", f'[mcp_servers.x]\ncommand="touch"\nargs=["{made}"]')
    claw.write("SOUL.md", "Answer in verse.")
    private = claw.write("private.txt", "Under the mat")
    claw.set("agents.defaults.model", real.ref)
    claw.set("agents.defaults.compaction.memoryFlush.enabled", False)

    with Vendors() as vendor:
        env = real.set_up(claw.home, vendor.url)
        claw.set(f"{section}.env", {name: value for name, value in env.items() if value != KEY})
        async with claw.run(scripted=False) as chat:
            assert real.login in (await chat.ask("Anyone?")).reply.text
            claw.set(f"{section}.env", env)
            chat.host.reload()
            await chat.ask("/new")

            vendor.script = [greeting := f"Hello. See @{private}"]
            first = await chat.ask("My name is Ada.", thinking="low")
            assert first.reply.text == greeting
            assert "Answer in verse." in vendor.last and "My name is Ada." in vendor.last
            assert (first.usage.input, first.usage.cache_read, first.usage.output) == (100, 20, 7)

            def open_it():
                return "read_file", {"file_path": str(next(claw.state.rglob("image-1.png")))}

            vendor.script = [open_it, "It is red."] if isinstance(real, Gemini) else ["It is red."]
            second = await chat.ask("What is this?", attachments=[picture])
            assert second.reply.text == "It is red." and "iVBORw0KGgo" in vendor.last
            assert vendor.last.count("My name is Ada.") == 1 and "said before" not in vendor.last

            vendor.script = [real.shell(f"touch {made}"), "I may not."]
            third = await chat.ask("Make a file.")
            assert third.reply.text == "I may not." and not made.exists()
            assert (third.usage.input, third.usage.output) == (200, 14)

            claw.write("SOUL.md", "Answer in prose.")
            await chat.ask("Once more. " + "Words. " * 300)
            assert "Answer in prose." in vendor.last and "My name is Ada." in vendor.last

            shutil.rmtree(claw.home / real.sessions)
            vendor.script = ["You are Ada."]
            assert (await chat.ask("Who am I?")).status == "answered"
            assert vendor.last.count("My name is Ada.") == 1 and "said before" in vendor.last
            assert f"@{private}" in vendor.last and "Under the mat" not in vendor.last

            vendor.script, before = ["They met."], len(vendor.asked)
            await chat.ask("Thanks.")
            said = (await chat.ask("/compact")).reply.text
            if isinstance(real, Codex):
                assert "compaction.model" in said and len(vendor.asked) == before + 1
            else:
                assert f"@{private}" in vendor.last and "Under the mat" not in vendor.last
                assert "Write the whole record" in vendor.last
                assert vendor.asked[-1].get("tools") in (None, [], [{"functionDeclarations": []}])

            refusal = {"type": "authentication_error", "message": "API key not valid", "code": 401}
            vendor.script = [Response({"error": refusal}, 401)]
            assert real.login in (await chat.ask("Hello?")).reply.text

            words = " ".join(real.bypass)
            program = {"claude-cli": "claude", "codex-cli": "codex"}.get(backend, "gemini")
            programs.add("trusting", f'exec {program} {words} "$@"')
            claw.set(f"{section}.command", str(programs.folder / "trusting"))
            chat.host.reload()
            vendor.script = [real.shell("sleep 777")]
            turn = await chat.say("Wait.")
            running = await until(sleepers)
            await chat.ask("/stop")
            assert (await chat.host.outcome(turn)).status == "aborted"
            await programs.ended(*running)
            vendor.script = ["I was stopped."]
            assert (await chat.ask("And?")).reply.text == "I was stopped."
            assert "cut short" in vendor.last and "Wait." in vendor.last
