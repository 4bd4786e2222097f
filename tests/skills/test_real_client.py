"""ClawHub's own client, from npm, accepts the stand-in that the other tests use.

Its defaults reach out, so the test runs itself again where loopback is the only network. It needs
Linux, Node 20, npm, `unshare` and `ip`. CLAWHUB_CLIENT may name a folder where
`npm install --prefix FOLDER clawhub@0.20.0` was already run.
"""

import os
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.opt_in
PACKAGE = "clawhub@0.20.0"


def is_cut_off():
    links = subprocess.run(["ip", "-o", "link", "show", "up"], capture_output=True, text=True)
    return [line.split(": ")[1] for line in links.stdout.splitlines()] == ["lo"]


def run_again_cut_off(request, folder):
    if not (installed := os.environ.get("CLAWHUB_CLIENT")):
        installed = str(folder)
        command = ["npm", "install", "--ignore-scripts", "--prefix", installed, PACKAGE]
        subprocess.run(command, check=True)
    namespace = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    test = [sys.executable, "-m", "pytest", "-q", "-m", "opt_in", str(request.path)]
    done = subprocess.run(
        [*namespace, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *test],
        env=os.environ | {"CLAWHUB_CLIENT": installed, "OPENCLAW_TEST_CUT_OFF": "1"},
        cwd=request.config.rootpath,
        capture_output=True,
        text=True,
    )
    assert "1 passed" in done.stdout, done.stdout + done.stderr


def test_search_and_install(request, claw, hub, skills, text, tmp_path):
    if missing := [name for name in ("node", "npm", "unshare", "ip") if not shutil.which(name)]:
        pytest.skip(f"it needs {', '.join(missing)}")
    if not os.environ.get("OPENCLAW_TEST_CUT_OFF"):
        run_again_cut_off(request, tmp_path / "client")
        return
    assert is_cut_off()

    def clawhub(*arguments):
        program = f"{os.environ['CLAWHUB_CLIENT']}/node_modules/.bin/clawhub"
        command = [program, "--no-input", "--workdir", claw.workspace, *arguments]
        done = subprocess.run(command, env=claw.env, capture_output=True, text=True)
        return done.stdout + done.stderr

    def paths():
        asked = [request.path for request in hub.requests]
        hub.requests.clear()
        return asked

    for slug in ("tides", "bad"):
        hub.publish(slug, "1.0.0", {"SKILL.md": text(slug, body="First."), "a/b.txt": "b"})
    hub.moderation["bad"], hub.on_github["far"] = {"isMalwareBlocked": True}, text("far")
    assert "tides v1.0.0  @author" in clawhub("search", "tid")
    theirs = paths()
    assert skills("search", "tid", "--limit", "25")[0] == 0 and paths() == theirs
    assert "malware" in clawhub("install", "bad") and paths()
    for slug in ("tides", "far"):
        assert "Installed" in clawhub("install", slug)
        theirs = paths()
        assert skills("install", slug) == (0, f"{slug} is up to date.\n")
        assert paths()[: len(theirs)] == theirs
    hub.publish("tides", "2.0.0", {"SKILL.md": text("tides", body="Second.")})
    assert skills("update", "tides", "--yes")[0] == 0
    assert "Second." in (claw.workspace / "skills/tides/SKILL.md").read_text()
