"""State that the real original wrote: we go on with it, and then the original does again."""

import base64
import contextlib
import hashlib
import json
import os
import socket
import subprocess
import uuid

import pytest
import trio

from openclaw.testing import GatewayProcess, calls, until

pytestmark = [pytest.mark.opt_in, pytest.mark.timeout(1800)]
KEY = "sk-from-a-profile-0123456789"
RELEASES = {"today": (), "files": ("2026.2.26", "OPENCLAW_OLD_ORIGINAL")}


class Original:
    def __init__(self, command, claw):
        self._command, self._claw = command, claw
        self._env = {"HOME": str(claw.home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}

    def run(self, *words):
        done = subprocess.run(
            [*self._command, *words], env=self._env, input="", capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def call(self, method, *flags, **params):
        given = ("--params", json.dumps(params), "--timeout", "180000", *flags)
        return self.run("gateway", "call", method, *given)

    def say(self, text, session="main", **more):
        more |= {"sessionKey": f"agent:main:{session}", "idempotencyKey": uuid.uuid4().hex}
        self.call("agent", "--expect-final", message=text, **more)

    @contextlib.contextmanager
    def serving(self):
        log = self._claw.home / "their.log"
        with log.open("w") as output:
            gateway = subprocess.Popen(
                [*self._command, "gateway"], env=self._env, stdout=output, stderr=output
            )

        def answers():
            """Its port opens well before it does."""
            assert gateway.poll() is None, log.read_text()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", 18789)):
                    return False
            asking = [*self._command, "gateway", "call", "health"]
            return subprocess.run(asking, env=self._env, capture_output=True).returncode == 0

        try:
            trio.run(until, answers, 300)
            yield
        finally:
            gateway.terminate()
            gateway.wait()


def hashes(state):
    files = (path for path in state.rglob("*") if path.is_file())
    theirs = (path for path in files if not path.is_relative_to(state / "python"))
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in theirs}


@pytest.mark.parametrize("era", ["today", "files"])
def test_there_and_back_again(era, cut_off_original, claw, old, model_server):
    if not (command := cut_off_original(*RELEASES[era])):
        return
    original = Original(command, claw)
    model = {"id": "main", "name": "main", "input": ["text", "image"], "contextWindow": 200_000}
    provider = {"baseUrl": f"{model_server.url}/v1", "api": "openai-completions", "models": [model]}
    claw.set("models.providers.test", provider)
    claw.set("agents.defaults.model.primary", "test/main")
    claw.set("gateway", {"mode": "local", "auth": {"mode": "token", "token": "token-0123456789"}})
    claw.write("note.txt", "The heron is grey.\n" * 900)
    claw.write("HEARTBEAT.md", "- Water the fern.\n")
    # These need a person or a chat app to make. Today's original moves them into its database.
    old.keys({"test:default": {"type": "api_key", "provider": "test", "key": KEY}})
    old.senders("telegram", ["4242"])
    if era == "today":
        original.run("doctor", "--fix", "--non-interactive")
    original.run("approvals", "allowlist", "add", "--agent", "main", "/usr/bin/uname")

    def last_request():
        return json.dumps(model_server.requests[-1].json["messages"][1:])

    def migrate():
        return json.loads(claw.cli("migrate", "--json").stdout)["imported"]

    picture = base64.b64encode(old.png).decode()
    with original.serving():
        model_server.script = [calls("read", path="note.txt"), "It is grey."]
        attachment = {"type": "image", "mimeType": "image/png", "content": picture}
        original.say("What colour is the heron?", attachments=[attachment])
        original.say("Before the reset.", "side")
        original.call("sessions.reset", key="agent:main:side")
        original.say("After the reset.", "side")
        job = {"name": "tea", "schedule": {"kind": "cron", "expr": "0 9 * * *"}, "wakeMode": "now"}
        job |= {"sessionTarget": "isolated", "payload": {"kind": "agentTurn", "message": "Tea."}}
        original.call("cron.add", **job, delivery={"mode": "none"})
        imported = migrate()  # while it runs
    in_the_database = int(era == "today")
    assert imported == {"config": 0, "files": 0, "sessions": 3, "senders": 1, "jobs": 1} | {
        "keys": 1,
        "approvals": in_the_database,
        "checklists": in_the_database,
    }

    before = hashes(claw.state)
    assert not any(migrate().values())
    with GatewayProcess(claw):
        claw.cli("agent", "-m", "And its beak?")
        for earlier in ("What colour is the heron?", "The heron is grey.", "It is grey.", picture):
            assert earlier in last_request()
        assert model_server.requests[-1].headers["authorization"] == f"Bearer {KEY}"
        claw.cli("agent", "--session-key", "agent:main:side", "-m", "Go on.")
        assert "After the reset." in last_request() and "Before the" not in last_request()
        [job] = json.loads(claw.cli("cron", "list", "--all", "--json").stdout)["jobs"]
        assert (job["name"], job["enabled"]) == ("tea", False)
    assert hashes(claw.state) == before

    # All that our commands write outside our own folder.
    claw.cli("config", "set", "plugins.entries.cron.config.maxJobs", "50")
    claw.cli("config", "set", "agents.defaults.userTimezone", "Europe/Oslo")
    claw.extension("single", "from openclaw import hookimpl")
    claw.cli("plugins", "new", "ours", "--kind", "tool")
    (claw.home / "ours").rename(claw.state / "extensions/ours")
    for name in ("kept", "removed"):
        skill = old.write(f"../{name}/SKILL.md", f"---\nname: {name}-skill\ndescription: A.\n---\n")
        claw.cli("skills", "install", str(skill.parent.resolve()), "--global", "--yes")
    claw.cli("skills", "remove", "removed-skill")

    skills = original.run("skills", "list", "--json")
    assert "kept-skill" in skills and "removed-skill" not in skills
    with original.serving():
        original.say("I am back.")
    assert "It is grey." in last_request() and "I am back." in last_request()
    assert migrate()["sessions"] == 1
    shown = claw.cli("sessions", "show", "agent:main:imported:main").stdout
    assert "I am back." in shown and "heron" not in shown
    assert "And its beak?" in claw.cli("sessions", "show", "agent:main:main").stdout
