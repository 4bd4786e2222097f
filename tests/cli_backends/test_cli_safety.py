import os
import signal
import subprocess
from pathlib import Path

import pytest
import trio

from openclaw import Chat, ModelError, ModelRequest, Sender, hookimpl
from openclaw.services import ModelCatalog
from openclaw.testing import calls, until

pytestmark = pytest.mark.slow

MAIN = "agent:main:main"
NO_LOGIN = [
    ("claude-cli", {"error": "Not logged in · Please run /login"}, "claude auth login"),
    ("codex-cli", {"error": "unexpected status 401 Unauthorized: Missing bearer"}, "codex login"),
    ("google-gemini-cli", {"stderr": "Please set an Auth method in your settings"}, "and sign in"),
]
RETRYING = {"type": "system", "subtype": "api_retry", "error": "authentication_failed"}


@pytest.fixture
def spare(claw, model_server):
    """Claude Code, and a model to fall back on."""
    claw.set("agents.defaults.model", {"primary": "claude-cli/opus", "fallbacks": ["test/main"]})
    model_server.script = ["The spare answers."] * 20
    return model_server


async def test_it_serves_only_the_owner_alone(claw, spare, programs):
    async with claw.run(scripted=False) as chat:
        guest = {"sender": Sender(id="guest"), "chat": Chat(channel="test", id="guest")}
        group = {"chat": Chat(channel="test", id="room", kind="group"), "mentioned": True}
        for who in (guest, group, {"untrusted": "a webhook"}):
            assert (await chat.ask("Hi", **who)).model == "test/main"
        said = (await chat.ask("Hi", model="codex-cli/x")).reply.text
        assert "has read a webhook. Send /new, or /trust clear" in said
        await chat.ask("Words. " * 300)
        assert "has read a webhook" in (await chat.ask("/compact")).reply.text
        assert not programs.runs

        await chat.ask("/trust clear")
        assert (await chat.ask("Hi")).model == "claude-cli/opus"
        claw.set("agents.defaults.sandbox.mode", "all")
        chat.host.reload()
        assert "sandboxed session" in (await chat.ask("Hi", model="codex-cli/x")).reply.text
    assert len(programs.runs) == 1


async def test_a_model_gains_no_rights_by_handing_its_work_to_a_program(
    claw, model_server, programs
):
    def spawn():
        return calls("sessions_spawn", task="Look around.", model="claude-cli/opus")

    async def runs_after(*script):
        model_server.script = [*script, "Done.", "Done.", "Done."]
        assert (await chat.ask("Go on.", deliver=False)).reply.text == "Done."
        return len(programs.runs)

    async def last_result():
        entries = await chat.host.store.entries((await chat.host.store.session(MAIN)).id)
        return [entry.text for entry in entries if entry.role == "tool"][-1]

    async with claw.run(scripted=False, serve="all") as chat:
        assert await runs_after(spawn()) == 1
        await runs_after(calls("session_status", model="claude-cli/opus"))
        assert "The owner can send /model" in await last_result()
        for policy in ({"exec": {"ask": "always"}}, {"deny": ["exec"]}):
            claw.set("tools", policy)
            chat.host.reload()
            assert await runs_after(spawn()) == 1
            assert "only if that one may run commands unasked" in await last_result()

        job = {"id": "look", "at": "1m", "message": "Look around.", "model": "claude-cli/opus"}
        await runs_after(calls("cron", action="add", job=job | {"session": "isolated"}))
        claw.clock.advance(60)
        runs = await until(lambda: chat.host.store.records("cron.runs"))
        assert "may run commands unasked" in str(runs) and len(programs.runs) == 1
        assert (await chat.ask("Hi", model="claude-cli/opus")).reply.text == "Hello there"


async def test_a_plugins_own_call_gets_no_tools(claw, model_server, programs):
    said = {}

    class Asker:
        @hookimpl
        async def call_model(self, turn, request, call_next, host):
            for name in ("codex-cli", "google-gemini-cli") if request.purpose == "turn" else ():
                model = await host.service(ModelCatalog).resolve(f"{name}/x", turn.agent)
                asked = ModelRequest(model=model, history=request.history, purpose="title")
                try:
                    said[name] = (await host.call_model(turn, asked)).text
                except ModelError as error:
                    said[name] = str(error)

    async with claw.run({"asker": Asker}, scripted=False) as chat:
        await chat.ask("Hi")
    assert 'given no "title" work' in said["codex-cli"]
    assert said["google-gemini-cli"] == "Hello there"
    [run] = programs.runs
    assert "--admin-policy" in run["arguments"] and '"deny"' in run["files"]["policy.toml"]
    assert Path(run["cwd"], ".env").readlink() == Path(os.devnull)


async def test_failures_before_any_action_name_the_fix_and_fall_back(claw, spare, programs):
    async with claw.run(scripted=False) as chat:
        for backend, step, remedy in [
            *NO_LOGIN,
            ("claude-cli", {"events": [RETRYING | {"attempt": 2}], "hang": True}, "auth login"),
            ("claude-cli", {"stderr": "error: unknown option '--effort'"}, "Update it"),
            ("codex-cli", {"error": "last status: 429 Too Many Requests"}, "account's limit"),
            ("google-gemini-cli", {"crash": True}, "exit status -9"),
        ]:
            before = len(programs.runs)
            programs.play(step)
            said = (await chat.ask("Hi", model=f"{backend}/x")).reply.text
            assert remedy in said and "already have acted" not in said
            assert len(programs.runs) == before + 1
        programs.play(NO_LOGIN[0][1])
        assert (await chat.ask("Hi")).model == "test/main"

        claw.set("agents.defaults.cliBackends.claude-cli.command", "no-such-claude")
        chat.host.reload()
        assert (await chat.ask("Hi")).model == "test/main"
        said = (await chat.ask("Hi", model="claude-cli/x")).reply.text
        assert "npm install -g @anthropic-ai/claude-code" in said


async def test_work_that_was_begun_is_not_done_again(claw, spare, programs):
    programs.add("opaque", "exit 3")
    claw.set("agents.defaults.cliBackends.opaque.command", "opaque")
    async with claw.run(scripted=False) as chat:
        steps = [{"error": "API Error: 529 Overloaded"}, {"crash": True}, {"say": ""}]
        for number, step in enumerate(steps, 1):
            programs.play(step | {"tool": True})
            assert "may already have acted" in (await chat.ask("Send the mail.")).reply.text
            assert len(programs.runs) == number and not spare.requests
        programs.play("It went out.")
        await chat.ask("Did it go?")
        run = programs.runs[-1]
        assert run["resumed"] and "cut short" in run["prompt"] and "mail" not in run["prompt"]
        programs.play({"crash": True})
        for unsure in ("opaque/x", "codex-cli/x"):
            assert "may already have acted" in (await chat.ask("Hi", model=unsure)).reply.text


async def test_a_stop_or_a_deadline_ends_every_process(claw, spare, programs, mock_clock):
    mock_clock.rate = 1
    programs.play({"tool": True, "hang": True})
    async with claw.run(scripted=False) as chat:
        turn = await chat.say("Work.")
        processes = await programs.hanging()
        await chat.ask("/stop")
        assert (await chat.host.outcome(turn)).status == "aborted"
        await programs.ended(*processes)
        await chat.ask("What happened?", model="test/main")
        assert "Claude Code was working on the last request" in str(spare.requests[-1].json)

        programs.add("mute", f"sleep 120 & echo $$ $! >{programs.folder}/pids; wait")
        claw.set("agents.defaults.cliBackends.mute.command", "mute")
        chat.host.reload()
        turn = await chat.say("Work.", model="mute/x", timeout=100)
        processes = await programs.hanging()
        mock_clock.jump(100)
        assert "deadline of 100 s" in (await chat.host.outcome(turn)).reply.text
        await programs.ended(*processes)
        claw.set("models.providers.mute.timeoutSeconds", 0.05)
        chat.host.reload()
        assert "was silent for 0.05 s" in (await chat.ask("Work.", model="mute/x")).reply.text


async def test_a_killed_gateway_leaves_no_program_and_runs_none_again(claw, spare, programs):
    programs.play({"tool": True, "hang": True})
    command = [*claw.command, "agent", "--local", "--message", "Send the mail."]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    process = await trio.lowlevel.open_process(command, env=claw.env, cwd=claw.home, **quiet)
    try:
        program, its_command = await programs.hanging()
    finally:
        process.send_signal(signal.SIGKILL)
        await process.wait()
    await programs.ended(program, its_command)

    claw.set("agents.defaults.model", "test/main")
    finished = []
    async with claw.run(scripted=False, serve="all") as chat:
        with chat.host.watch(lambda news: finished.append(news.outcome) if news.outcome else None):
            await chat.ask("Are you there?")
    assert "It was not run again" in finished[0].reply.text and len(programs.runs) == 1
    [request] = spare.requests
    assert "cut short" in str(request.json)
