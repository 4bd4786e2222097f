"""`openclaw plugins new`. tests/packaging/test_tutorial.py runs it from the wheel."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

KINDS = ("channel", "provider", "tool", "memory", "sandbox", "skills")
NEEDED = ("access", "channels", "models", "routing", "sqlite")


@pytest.mark.slow
def test_every_kind_builds_loads_and_passes_its_own_tests(claw, scaffold, run_main, bwrap):
    projects = [scaffold(f"my-{kind}", kind) for kind in KINDS]
    for project in projects:
        assert (
            tomllib.loads((project / "pyproject.toml").read_text())["project"]["dependencies"] == []
        )
        packed = {Path(file.path) for file in WheelBuilder(str(project)).recurse_included_files()}
        assert packed == {file for file in project.glob("openclaw_*/**/*") if file.is_file()}

    claw.set(
        "plugins.deny", [found.id for found in claw.config().plugins if found.id not in NEEDED]
    )
    claw.set("plugins.load.paths", [*map(str, projects)])
    claw.set("channels.my-channel", {"baseUrl": "unused", "token": "unused-0123456789"})
    assert json.loads(run_main("plugins", "doctor", "--json").out)["diagnostics"] == []

    command = [sys.executable, "-m", "pytest", "-v", "-c", projects[0] / "pyproject.toml"]
    command += [f"--rootdir={claw.home}", f"--basetemp={claw.home / 'temp'}", *projects]
    command += ["-pno:hypothesispytest", "-pno:xdist", "-pno:anyio"]  # they take long to import
    done = subprocess.run(command, env=claw.env, cwd=claw.home, capture_output=True, text=True)
    assert done.returncode == 0 and "skipped" not in done.stdout, done.stdout + done.stderr
    assert {*re.findall(r"^my-(\w+)/\S+ PASSED", done.stdout, re.MULTILINE)} == {*KINDS}


def test_it_fills_an_empty_folder_and_says_what_comes_next(claw, run_main):
    (folder := claw.home / "a place").mkdir()
    said = run_main("plugins", "new", "x2", "--kind", "tool", "--dir", "a place").out
    assert f"cd '{folder}'\n" in said and "openclaw plugins install . --link" in said
    made = json.loads(run_main("plugins", "new", "x2", "--kind", "tool", "--json").out)
    assert made["path"] == str(claw.home / "x2") and ".gitignore" in made["files"]
    assert all((folder / name).is_file() for name in made["files"])
    assert "sandbox, skills. See: " in run_main("plugins", "new", "x3", code=2).err
    assert "  new " in run_main("plugins", "--help").out and " new " not in run_main().out


@pytest.mark.parametrize(("given", "meant"), [("~/a", "a"), ("~no-such-user", "~no-such-user")])
def test_only_a_bare_tilde_is_the_home_folder(claw, run_main, given, meant):
    made = run_main("plugins", "new", "x2", "--kind", "tool", "--dir", given, "--json").out
    assert json.loads(made)["path"] == str(claw.home / meant)


def test_a_bad_or_taken_name_or_folder_is_refused(claw, run_main):
    claw.extension("House_Rules", "")
    (claw.home / "full").mkdir()
    (kept := claw.home / "full/notes.txt").write_text("mine")
    run_main("plugins", "list")
    before = {*claw.home.rglob("*")}
    for arguments, complaint in [
        (["My Plugin"], 'such as "my-plugin"'),
        (["../Tide_Table"], 'such as "tide-table"'),
        *(([name], "cannot name a plugin") for name in ("", "3d", "a--b", "a\n", "é", "a" * 33)),
        (["telegram"], "taken by a plugin (bundled"),
        (["house-rules"], "taken by a plugin (extensions"),
        (["core"], "reserved"),
        (["full"], "not an empty folder"),
        (["fine", "--dir", str(kept)], "not an empty folder"),
        (["fine", "--dir", str(kept / "below")], "Not a directory"),
    ]:
        assert complaint in run_main("plugins", "new", "--kind", "tool", *arguments, code=1).err
    assert {*claw.home.rglob("*")} == before and kept.read_text() == "mine"


@pytest.mark.parametrize("existed", [False, True])
def test_a_full_disk_leaves_no_half_project(existed, claw, run_main, monkeypatch):
    write_text, folder = Path.write_text, claw.home / "half"

    def until_full(path, *arguments):
        if path.name == "pyproject.toml":
            raise OSError(28, "No space left on device", str(path))
        write_text(path, *arguments)

    if existed:
        folder.mkdir()
    monkeypatch.setattr(Path, "write_text", until_full)
    assert "No space" in run_main("plugins", "new", "half", "--kind", "tool", code=1).err
    assert (folder.exists(), [*folder.glob("*")]) == (existed, [])
