"""What the file tools reach on the host."""

import os
import sys
from types import SimpleNamespace

import pytest


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


@pytest.fixture
def outside(claw):
    (folder := claw.home / "outside").mkdir()
    (folder / "secret.txt").write_text("host-secret")
    yield folder
    assert [(p.name, p.read_text()) for p in folder.iterdir()] == [("secret.txt", "host-secret")]


async def test_no_tool_gets_out_of_the_workspace_by_any_name(claw, open_as, outside):
    claw.set("tools.fs.workspaceOnly", True)
    (claw.workspace / "link").symlink_to(outside)
    async with open_as("owner") as owner:
        for folder in (str(outside), "link", "../../outside"):
            file = f"{folder}/secret.txt"
            for refusal in await owner.errors(
                ("read", {"path": file}),
                ("read", {"path": f"{folder}/secre.txt"}),
                ("write", {"path": f"{folder}/new/a.txt", "content": "x"}),
                ("edit", {"path": file, "oldText": "hots", "newText": "x"}),
                ("apply_patch", {"input": patch(f"*** Delete File: {file}")}),
                ("ls", {"path": folder}),
                ("grep", {"pattern": "host", "path": folder}),
                ("glob", {"pattern": f"{folder}/*"}),
                ("exec", {"command": "touch ran", "workdir": folder}),
            ):
                assert "workspaceOnly" in refusal and "Did you mean" not in refusal


async def test_links_are_followed_only_as_far_as_the_workspace_goes(claw, open_as, outside):
    claw.set("agents.entries.main.tools.fs.workspaceOnly", True)
    (claw.workspace / "soft").symlink_to(outside / "secret.txt")
    (claw.workspace / "hard").hardlink_to(outside / "secret.txt")
    (claw.workspace / "dangling").symlink_to(outside / "new.txt")
    (claw.workspace / "twin").hardlink_to(claw.write("own", "own-secret"))
    (claw.workspace / "near").symlink_to(claw.workspace / "own")
    async with open_as("owner") as owner:
        assert "hard link" in await owner.error("read", path="hard")
        for name in ("soft", "hard", "dangling"):
            await owner.error("write", path=name, content="x")
        found = await owner.ok("grep", pattern="-secret")
        assert found.splitlines()[:3] == [f"{n}:1: own-secret" for n in ("near", "own", "twin")]
        assert "host-secret" not in found
        await owner.ok("write", path="twin", content="both")
        await owner.ok("apply_patch", input=patch("*** Delete File: soft"))
    assert (claw.workspace / "own").read_text() == "both"


async def test_further_folders_and_spilled_output(claw, open_as, outside):
    claw.set("tools.fs.workspaceOnly", True)
    claw.set(
        "plugins.entries.files.config", {"folders": ["~/notes"], "readOnlyFolders": ["~/outside"]}
    )
    (claw.home / "notes").mkdir()
    async with open_as("owner") as owner:
        await owner.ok("write", path="~/notes/a.txt", content="noted")
        assert await owner.ok("read", path="~/outside/secret.txt") == "host-secret"
        await owner.error("write", path="~/outside/secret.txt", content="x")
        await owner.error("write", path="~/notes-too/a.txt", content="x")
        spilled = (await owner("exec", command="seq 20000")).details["outputPath"]
        assert (await owner.ok("read", path=spilled)).startswith("1\n2\n")
    assert (claw.home / "notes/a.txt").read_text() == "noted"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("read", {"path": "d/secret.txt"}),
        ("write", {"path": "d/secret.txt", "content": "x"}),
        ("write", {"path": "d/new.txt", "content": "x"}),
    ],
)
async def test_a_swap_at_any_moment_of_a_call_leads_nowhere(
    claw, open_as, outside, monkeypatch, tool, arguments
):
    """The folder becomes a link just before its first opening, then its second, and so on."""
    claw.set("tools.fs.workspaceOnly", True)
    folder, countdown, moment = claw.workspace / "d", 0, 0

    def swap_then_open(path, *rest, **where):
        nonlocal countdown
        if path == "d" and (countdown := countdown - 1) == 0:
            folder.rename(claw.workspace / f"moved-{moment}")
            folder.symlink_to(outside)
        return os.open(path, *rest, **where)

    async with open_as("owner") as owner:
        swapping = SimpleNamespace(**vars(os) | {"open": swap_then_open})
        monkeypatch.setattr(sys.modules["openclaw.kit.reach"], "os", swapping)
        while countdown <= 0:
            folder.unlink(missing_ok=True)
            claw.write("d/secret.txt", "own")
            countdown = moment = moment + 1
            assert "host-secret" not in (await owner(tool, **arguments)).text
    assert moment > 2


async def test_our_credentials_and_store_are_not_handed_over(claw, open_as):
    (claw.state / "credentials").mkdir()
    (claw.home / "kept.env").write_text("NAME=sesame")
    (claw.state / ".env").symlink_to(claw.home / "kept.env")
    claw.set("secrets.providers.vault", {"source": "file", "path": "~/vault.json"})
    claw.set("gateway.tls.keyPath", "~/tls.pem")
    claw.set("_note", "sesame")
    files = [
        claw.state / "credentials/a.json",
        claw.state / "openclaw.json.bak",
        claw.home / "vault.json",
        claw.home / "tls.pem",
    ]
    for file in files:
        file.write_text("sesame")
    (claw.workspace / "soft").symlink_to(files[0])
    (claw.workspace / "hard").hardlink_to(files[0])
    claw.write("own.txt", "sesame")
    files += [claw.config_path, claw.state / "python/store.sqlite", claw.home / "kept.env"]
    async with open_as("owner") as owner:
        paths = (*files, "soft", "hard", "/proc/self/environ", f"/proc/self/root{files[0]}")
        for refusal in await owner.errors(*(("read", {"path": str(path)}) for path in paths)):
            assert "may hold secrets" in refusal
        found = await owner.ok("grep", pattern="sesame", path="~")
        assert [line for line in found.splitlines() if "sesame" in line] == ["own.txt:1: sesame"]
        for path in (files[0], "hard"):
            assert "sesame" not in await owner.error(
                "edit", path=str(path), oldText="sesam3", newText=""
            )
        moved = patch(f"*** Update File: {files[0]}", "*** Move to: taken.txt")
        assert "may hold secrets" in await owner.error("apply_patch", input=moved)
