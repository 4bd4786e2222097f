import fcntl
import json
import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from openclaw import OpenClawError


@pytest.fixture
def gguf(hub, tiny_gguf):
    """The one file of the repository acme/ready."""
    hub.repositories["acme/ready"] = {"ready-Q4_0.gguf": tiny_gguf.read_bytes()}
    return tiny_gguf.read_bytes()


def states(local):
    return {m["ref"]: m["state"] for m in json.loads(local("list", "--json"))["models"]}


def pulled(local, name):
    return Path(json.loads(local("pull", name, "--json"))["path"])


def cut_short(data):
    yield data[:1000]
    raise ConnectionError


def test_pull_list_and_remove(claw, hub, gguf, local):
    assert "openclaw local pull" in local("list")
    file = pulled(local, "acme/ready")
    assert file.read_bytes() == gguf
    assert (claw.state / "python/models").stat().st_mode & 0o777 == 0o700
    assert "local/acme/ready:Q4_0" in local("list")

    hub.requests.clear()
    assert pulled(local, "https://huggingface.co/ACME/ready") == file
    assert not hub.requests

    assert "Removed local/acme/ready:Q4_0" in local("remove", "local/acme/ready")
    assert not file.exists() and not states(local)
    with pytest.raises(OpenClawError, match="not on this computer"):
        local("remove", "acme/ready")


def test_only_the_chosen_quantisation_is_downloaded(hub, gguf, local):
    split = ["Q8_0/m-Q8_0-00001-of-00002.gguf", "Q8_0/m-Q8_0-00002-of-00002.gguf"]
    names = ["m-Q2_K.gguf", "m.q4_k_m.gguf", "mmproj-F16.gguf", *split]
    hub.repositories["acme/many"] = dict.fromkeys(names, gguf)
    assert pulled(local, "acme/many").name == "m.q4_k_m.gguf"
    assert pulled(local, "acme/many:q8_0").name == "m-Q8_0-00001-of-00002.gguf"
    assert hub.downloads == ["m.q4_k_m.gguf", *split]
    with pytest.raises(OpenClawError, match=r"one of Q2_K, Q4_K_M, Q8_0\."):
        local("pull", "acme/many:F16")
    with pytest.raises(OpenClawError, match="here as Q4_K_M and Q8_0"):
        local("remove", "acme/many")
    assert len(states(local)) == 2


def test_an_interrupted_download_continues_where_it_stopped(hub, gguf, local):
    hub.send = cut_short
    with pytest.raises(OpenClawError, match="pull again; it continues"):
        local("pull", "acme/ready")
    assert states(local) == {"local/acme/ready:Q4_0": "unfinished"}

    hub.send = bytes
    assert pulled(local, "acme/ready").read_bytes() == gguf
    assert hub.requests[-1].headers["range"] == "bytes=3000-"
    assert states(local) == {"local/acme/ready:Q4_0": "ready"}


def test_a_damaged_download_never_becomes_a_model(hub, gguf, local):
    hub.send = lambda data: data[:-1] + bytes([data[-1] ^ 1])
    with pytest.raises(OpenClawError, match="wrong checksum"):
        local("pull", "acme/ready")
    assert states(local) == {"local/acme/ready:Q4_0": "unfinished"}
    local("remove", "acme/ready")
    assert not states(local)


def test_too_little_space_is_found_before_the_download(hub, gguf, local, monkeypatch):
    nearly_full = shutil.disk_usage("/")._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    with pytest.raises(OpenClawError, match=r"needs 0\.1 MB .* Make room"):
        local("pull", "acme/ready")
    assert not hub.downloads


def test_a_disk_that_stops_taking_bytes_gives_one_line(claw, gguf, local):
    claw.command = ["sh", "-c", 'ulimit -f 20 && exec "$@"', "sh", *claw.command]
    claw.env["PYTHONDONTWRITEBYTECODE"] = "1"
    done = claw.cli("local", "pull", "acme/ready", check=False)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith(f"error: Cannot write to {claw.state}")
    assert pulled(local, "acme/ready").read_bytes() == gguf


def test_two_pulls_of_one_repository_do_not_mix(claw, gguf, local):
    (locks := claw.state / "python/models/.locks").mkdir(parents=True)
    with (locks / "acme--ready").open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        with pytest.raises(OpenClawError, match="Another process is pulling"):
            local("pull", "acme/ready")


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("llama3", "Write owner/repository"),
        ("acme/../..", "Write owner/repository"),
        ("~/model.gguf", "needs no pull"),
        ("acme/missing", "no acme/missing .* Check the name"),
        ("acme/pictures", "neither GGUF files nor"),
        ("acme/fake", "is not a GGUF file"),
        ("acme/llama:Q4_K_M", "one of Q4_0"),
        ("acme/bert", "its architecture is bert"),
        ("acme/pieces", "its tokenizer is not"),
        ("acme/broken", "Cannot convert"),
    ],
)
def test_a_pull_that_cannot_work_says_why_and_leaves_nothing(
    hub, checkpoint, local, name, complaint
):
    hub.repositories |= {
        "acme/pictures": {"cat.png": b"meow"},
        "acme/fake": {"fake.gguf": b"<html>"},
        "acme/llama": checkpoint.files(),
        "acme/bert": checkpoint.files(model_type="bert"),
        "acme/pieces": checkpoint.files() | {"tokenizer.json": b'{"model": {"type": "Unigram"}}'},
        "acme/broken": checkpoint.files() | {"config.json": b"{"},
    }
    with pytest.raises(OpenClawError, match=complaint) as raised:
        local("pull", name)
    assert "\n" not in str(raised.value)
    assert not states(local) and "model.safetensors" not in hub.downloads


def test_a_missing_extra_says_what_to_install(local, monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(OpenClawError, match=r'pip install "\.\[local\]"'):
        local("pull", "acme/ready")
    assert not states(local)


def test_the_token_and_the_folder_are_honoured(claw, hub, gguf, local, tmp_path):
    claw.env["HF_TOKEN"] = "hf_0123456789"
    claw.set("plugins.entries.local.config.folder", str(tmp_path / "disk"))
    assert pulled(local, "acme/ready").is_relative_to(tmp_path / "disk")
    assert {r.headers["authorization"] for r in hub.requests} == {"Bearer hf_0123456789"}


def test_a_terminal_shows_progress(claw, gguf):
    screen, terminal = pty.openpty()
    command = [*claw.command, "local", "pull", "acme/ready"]
    with subprocess.Popen(command, env=claw.env, stderr=terminal, stdout=subprocess.DEVNULL):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while piece := os.read(screen, 4096):
                shown += piece
    os.close(screen)
    assert b"Downloading ready-Q4_0.gguf" in shown and b"100%" in shown
