import itertools
import os
import shutil
import subprocess
import sys
import threading

import pytest

from openclaw.testing import until


async def test_grep_shows_matches_in_any_encoding(tools, claw):
    claw.write("d/a.py", "one\nTwo (x\nthree\nfour\n")
    claw.write("d/sub/b.txt", "\ufefftwo 配置\r\n".encode("utf-16-le"))
    claw.write("d/sub/c.txt", "# 配置文件\n".encode("gbk"))
    claw.write("d/binary", b"two\0\0\0")
    os.mkfifo(claw.workspace / "d/pipe")
    (claw.workspace / "d/sub/circle").symlink_to("..")
    python, text = "d/a.py:2: Two (x", "d/sub/b.txt:1: two 配置"
    for arguments, expected in [
        ({"pattern": "two", "ignoreCase": True}, [python, text]),
        ({"pattern": "配置"}, [text, "d/sub/c.txt:1: # 配置文件"]),
        ({"pattern": "置$"}, [text]),
        ({"pattern": "wo", "glob": "*.{py,md}"}, [python]),
        ({"pattern": "wo", "glob": "!*.py"}, [text]),
        ({"pattern": "(x", "literal": True}, [python]),
        ({"pattern": "Two", "context": 1}, ["d/a.py-1- one", python, "d/a.py-3- three"]),
    ]:
        assert (await tools.ok("grep", path="d", **arguments)).split("\n") == expected
    assert "more than these 1" in await tools.ok("grep", path="d", pattern="o", limit=1)
    assert "No matches" in await tools.ok("grep", path="d", pattern="zebra")
    assert "set literal" in await tools.error("grep", path="d", pattern="(x")
    assert "binary" in await tools.error("grep", path="d/binary", pattern="two")


async def test_grep_is_bounded_and_shows_the_matching_part_of_a_long_line(tools, claw):
    claw.write("a", "x" * 1_500_000 + "needle" + "y" * 5000 + "\n" + ("z" * 200 + "\n") * 1000)
    assert await tools.ok("grep", path="a", pattern="needle") == (
        f"a:1: …{'x' * 100}needle{'y' * 194}…"
    )
    text = await tools.ok("grep", path="a", pattern="z", limit=5000)
    assert text.startswith("a:2: z") and len(text) < 52_000 and "Narrow the search" in text


async def test_a_runaway_pattern_is_given_up(tools, claw):
    claw.write("d/a", "a" * 100 + "!\n")
    assert "takes too long" in await tools.error("grep", path="d", pattern="(a|aa)+$")
    assert "too large" in await tools.error("grep", path="d", pattern="((a{999}){999}){999}")
    assert "not a usable glob" in await tools.error("glob", pattern="{1..99999}")


async def test_a_search_that_runs_out_of_time_says_so(tools, claw, monkeypatch):
    claw.write("d/a", "x\n")
    monkeypatch.setattr(sys.modules["openclaw_files.walking"], "SEARCH_SECONDS", -1)
    assert "stopped unfinished" in await tools.ok("grep", path="d", pattern="x")


async def test_a_stopped_turn_ends_its_search(tools, claw, monkeypatch):
    claw.write("a", "x\n")
    begun, ended = threading.Event(), threading.Event()
    searching = sys.modules["openclaw_files.searching"]
    report = searching._report

    def watched(*arguments):
        begun.set()
        try:
            return report(*arguments)
        finally:
            ended.set()

    monkeypatch.setattr(searching, "_report", watched)
    monkeypatch.setattr(searching, "_numbered", lambda *_: itertools.repeat((1, "x")))
    monkeypatch.setattr(sys.modules["openclaw_files.walking"], "SEARCH_SECONDS", 600)
    turn = await tools.start("grep", path="a", pattern="y")
    await until(begun.is_set)
    [session] = await tools.host.store.sessions()
    await tools.host.stop(session.key)
    assert (await tools.host.outcome(turn)).status == "aborted"
    await until(ended.is_set)


async def test_glob(tools, claw):
    for name in ("d/a.py", "d/.b.py", "d/s/c.py", "d/s/t/e.py", "d/s/f.md", "d/.git/g.py"):
        claw.write(name, "")
    for arguments, expected in [
        ({"pattern": "*.py"}, "d/.b.py d/a.py d/s/c.py d/s/t/e.py"),
        ({"pattern": "d/*/*.{py,md}"}, "d/s/c.py d/s/f.md"),
        ({"pattern": "d/s/**/*.py"}, "d/s/c.py d/s/t/e.py"),
        ({"pattern": "./*.py", "path": "d/s"}, "d/s/c.py"),
        ({"pattern": f"{claw.workspace}/d/s/t/*"}, "d/s/t/e.py"),
        ({"pattern": "~/.openclaw/workspace/d/a.py"}, "d/a.py"),
    ]:
        assert (await tools.ok("glob", **arguments)).split() == expected.split()
    assert "more than these 2" in await tools.ok("glob", pattern="*.py", limit=2)
    assert "does not exist" in await tools.error("glob", pattern="nowhere/*.py")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
async def test_what_is_skipped_is_what_git_ignores(tools, claw):
    repository = claw.workspace / "r"
    subprocess.run(["git", "init", "-q", repository], check=True, env=claw.env)
    rules = (
        "# note\n*.log\n!keep.log\nbuild/\n/top\ndocs/*.tmp\na/**/z\n\\#x\n{b,c}\nout/**\n[0-9]\n"
    )
    claw.write("r/.gitignore", rules.replace("\n", "\r\n"))
    claw.write("r/s/.gitignore", "!b.log\nonly\n")
    claw.write("r/.git/info/exclude", "private\n")
    names = (
        "a.log keep.log s/a.log s/b.log build/keep.log s/build top s/top docs/a.tmp docs/s/a.tmp "
        "a/z a/b/c/z #x b {b,c} out/x only s/only s/private 7 77"
    )
    for name in names.split():
        claw.write(f"r/{name}", "x")
    command = ["git", "ls-files", "--others", "--exclude-standard"]
    for folder in ("r", "r/s"):
        kept = subprocess.check_output(
            command, cwd=claw.workspace / folder, env=claw.env, text=True
        )
        found = await tools.ok("glob", pattern="*", path=folder)
        assert sorted(found.split()) == sorted(f"{folder}/{name}" for name in kept.split())
    assert await tools.ok("grep", pattern="x", path="r/build") == "r/build/keep.log:1: x"
