"""ClawHub's own client, from npm, accepts the stand-in that the other tests use."""

import subprocess

import pytest

pytestmark = pytest.mark.opt_in


def test_search_and_install(isolation, claw, hub, skills, text):
    program = isolation.install("CLAWHUB_CLIENT", "clawhub@0.20.0") / "node_modules/.bin/clawhub"
    if not isolation.entered():
        return

    def clawhub(*arguments):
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
