from pathlib import Path

import pytest

from openclaw import discovery


def test_the_strongest_source_wins(claw, package, found, tmp_path, monkeypatch):
    origins = [found()["sqlite"].origin]

    package("sqlite", under=(site := tmp_path / "site")).rename(site / "other_sqlite")
    (site / "other-1.dist-info").mkdir()
    (site / "other-1.dist-info/METADATA").write_text("Name: other\nVersion: 1\n")
    (site / "other-1.dist-info/entry_points.txt").write_text("[openclaw.plugins]\nx = other_sqlite")
    monkeypatch.syspath_prepend(site)
    origins.append(found()["sqlite"].origin)

    package("sqlite", under=tmp_path / "extensions")
    (tmp_path / "plugins").symlink_to(Path(__file__).parents[2] / "plugins")
    monkeypatch.setattr(discovery, "CHECKOUT", tmp_path)
    origins.append(found()["sqlite"].origin)

    package("sqlite")
    origins.append(found()["sqlite"].origin)

    package("sqlite", under=claw.home / "mine")
    claw.set("plugins.load.paths", ["~/mine"])
    origins.append(found()["sqlite"].origin)

    assert origins == ["bundled", "installed", "checkout", "extensions", "path"]
    assert [text.partition(":")[0] for text in found()["sqlite"].overrides] == origins[-2::-1]


def test_a_named_path_may_be_a_file_a_package_or_a_project(claw, package, found):
    (claw.home / "single.py").write_text('"""One file."""')
    package("folder", under=claw.home)
    package("inner", under=claw.home / "project" / "src")
    (claw.home / "project" / "pyproject.toml").touch()
    claw.set("plugins.load.paths", ["~/single.py", "~/folder", "~/project"])
    assert [f.id for f in found().values() if f.origin == "path"] == ["single", "folder", "inner"]
    assert found()["single"].manifest["description"] == "One file."


def test_examples_hidden_files_and_javascript_are_not_loaded(claw, package, found):
    for name in ("examples", "_private", ".hidden"):
        package(name)
    (claw.state / "extensions/sqlite").mkdir()
    (claw.state / "extensions/sqlite/package.json").write_text("{}")
    [theirs] = [f for f in found().values() if f.origin == "extensions"]
    assert "JavaScript" in theirs.off_because and found()["sqlite"].enabled


def test_nothing_is_loaded_from_the_current_folder_or_a_workspace(claw):
    planted = f"open({str(claw.home / 'ran')!r}, 'w')"
    for folder in (claw.home, claw.workspace):
        for name in ("extensions/a.py", ".openclaw/workspace/b.py", "c.py", "trio.py"):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(planted)
        (folder / "c-1.dist-info").mkdir()
        (folder / "c-1.dist-info/METADATA").write_text("Name: c\nVersion: 1\n")
        (folder / "c-1.dist-info/entry_points.txt").write_text("[openclaw.plugins]\nc = c")
    (claw.home / ".env").write_text(f"OPENCLAW_STATE_DIR={claw.workspace}")
    assert "sqlite" in claw.cli("plugins", "hooks").stdout
    assert not (claw.home / "ran").exists()


@pytest.mark.parametrize(
    ("settings", "off"),
    [
        ({}, {"shy"}),
        ({"entries.shy.enabled": True, "entries.a.enabled": False}, {"a"}),
        (
            {"deny": ["a", "sqlite"], "allow": ["a", "b"], "entries.a.enabled": True},
            {"a", "sqlite", "shy"},
        ),
        ({"allow": ["a"]}, {"b", "shy"}),
        ({"allow": []}, {"shy"}),
        ({"enabled": False}, {"a", "b", "shy"}),
        ({"slots.store": "shy"}, {"sqlite"}),
    ],
)
def test_the_config_decides_what_is_on(claw, package, found, settings, off):
    package("a")
    package("b")
    package("shy", enabledByDefault=False, services=["Store"])
    for path, value in settings.items():
        claw.set(f"plugins.{path}", value)
    plugins = found()
    assert {n for n in ("a", "b", "shy", "sqlite", "access") if not plugins[n].enabled} == off


def test_an_outside_copy_that_is_not_allowed_cannot_remove_ours(claw, package, found):
    package("access")
    claw.set("plugins.allow", ["another"])
    assert (found()["access"].origin, found()["access"].enabled) == ("bundled", True)
    assert "not in plugins.allow" in found()["access"].overrides[0]


@pytest.mark.parametrize(
    ("manifest", "path", "variable"),
    [
        ({"kind": "channel"}, "channels.idle.token", None),
        ({"startsWith": {"config": ["a.b"], "env": ["IDLE"]}}, "a.b", None),
        ({"startsWith": {"config": ["a.b"], "env": ["IDLE"]}}, None, "IDLE"),
    ],
)
def test_a_plugin_is_needed_only_once_configured(claw, package, found, manifest, path, variable):
    package("idle", **manifest)
    assert not discovery.is_needed(found()["idle"], claw.config())
    if path:
        claw.set(path, "x")
    else:
        claw.env[variable] = "x"
    assert discovery.is_needed(found()["idle"], claw.config())


@pytest.mark.parametrize(
    ("manifest", "complaint"),
    [
        ({"api": 2}, "plugin API 2"),
        ({"id": "a/b"}, '"id" may have only'),
        ({"hooks": "ingest"}, '"hooks" must be a list'),
        ({"commands": {"x": {"run": 1}}}, 'needs a "run"'),
        ({"startsWith": {"config": "a"}}, '"startsWith"'),
        ({"startsWith": {"config": ["a..b"]}}, "is not a path"),
        ({"settings": {"properties": []}}, '"properties" has the wrong type'),
        ({"settings": {"properties": {"a": {"type": "text"}}}}, 'no type "text"'),
        ({"config": {"a": {"$ref": "other.json"}}}, '"$ref" may name only'),
        ({"config": {"a": {"patternProperties": {"(": {}}}}}, "unterminated"),
        ({"config": {"a": True}}, "is not a JSON Schema"),
    ],
)
def test_a_bad_manifest_is_that_plugins_fault_alone(claw, package, found, manifest, complaint):
    package("bad", **manifest)
    claw.set("a.b", 1)
    assert complaint in found()["bad"].error
    assert not [problem for problem in claw.config().check() if problem.level == "error"]
