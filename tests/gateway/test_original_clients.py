"""The original's own clients, from npm, against our gateway.

Its defaults reach out, so the test runs itself again where loopback is the only network. It needs
Linux, Node 24, npm, `unshare`, `ip` and tmux. OPENCLAW_ORIGINAL may name a folder where
`npm install --prefix FOLDER openclaw@2026.9.6` was already run.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import trio

from openclaw.testing import GatewayProcess, until

pytestmark = [pytest.mark.opt_in, pytest.mark.timeout(1200)]
PACKAGE = "openclaw@2026.9.6"


def is_cut_off():
    return [name for _, name in socket.if_nameindex() if _is_up(name)] == ["lo"]


def _is_up(interface):
    shown = subprocess.run(["ip", "link", "show", "up", "dev", interface], capture_output=True)
    return bool(shown.stdout)


def run_again_cut_off(request, folder):
    if not (installed := os.environ.get("OPENCLAW_ORIGINAL")):
        installed = str(folder)
        subprocess.run(
            ["npm", "install", "--ignore-scripts", "--prefix", installed, PACKAGE], check=True
        )
    namespace = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    test = [sys.executable, "-m", "pytest", "-q", "-m", "opt_in", str(request.path)]
    done = subprocess.run(
        [*namespace, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *test],
        env=os.environ | {"OPENCLAW_ORIGINAL": installed, "OPENCLAW_TEST_CUT_OFF": "1"},
        capture_output=True,
        text=True,
    )
    assert "1 passed" in done.stdout, done.stdout + done.stderr


def test_health_call_agent_and_tui(request, claw, model_server, secret, tmp_path):
    if missing := [p for p in ("node", "npm", "unshare", "ip", "tmux") if not shutil.which(p)]:
        pytest.skip(f"it needs {', '.join(missing)}")
    version = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout
    if int(version.lstrip("v").split(".")[0]) < 24:
        pytest.skip(f"it needs Node 24, not {version.strip()}")
    if not os.environ.get("OPENCLAW_TEST_CUT_OFF"):
        run_again_cut_off(request, tmp_path / "original")
        return
    assert is_cut_off()

    model_server.script = ["first answer", "second answer"]
    original = [
        "node",
        str(Path(os.environ["OPENCLAW_ORIGINAL"], "node_modules/openclaw/openclaw.mjs")),
    ]
    (home := tmp_path / "their-home").mkdir()
    with GatewayProcess(claw) as gateway:
        url = gateway.url.replace("http", "ws")
        env = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        env |= {"OPENCLAW_GATEWAY_URL": url, "OPENCLAW_GATEWAY_TOKEN": secret}

        def run(*command):
            done = subprocess.run(command, env=env, cwd=home, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        assert "Agents: main (default)" in run(*original, "health")
        login = ("--url", url, "--token", secret)
        status = json.loads(run(*original, "gateway", "call", "status", *login, "--json"))
        assert status["pid"] == gateway.process.pid
        answer = json.loads(run(*original, "agent", "--agent", "main", "-m", "ping", "--json"))
        assert answer["result"]["payloads"][0]["text"] == "first answer"

        tmux = ("tmux", "-S", "tmux.socket")

        def screen_with(text):
            return trio.run(
                until, lambda: text in (shown := run(*tmux, "capture-pane", "-p")) and shown, 180
            )

        def enter(line):
            run(*tmux, "send-keys", "-l", line)
            screen_with(line)
            run(*tmux, "send-keys", "Enter")

        run(*tmux, "new-session", "-d", "-x", "100", "-y", "50", *original, "tui", *login)
        try:
            assert "first answer" in screen_with("connected | idle"), "it shows the history"
            enter("and again")
            screen_with("second answer")
            enter("/verbose full")  # which makes it load the history anew
            screen_with("| verbose full")
            enter("/gateway-status")
            shown = screen_with("Stored sessions: 1")
            assert shown.count("second answer") == shown.count("and again") == 1, shown
        finally:
            run(*tmux, "kill-server")
        [device] = json.loads(claw.cli("devices", "list", "--json").stdout)["paired"]
        assert device["clientId"] == "openclaw-tui"
