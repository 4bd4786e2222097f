"""The README's first command, for real: it installs from an index and downloads 3.4 GB."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# What reaches the index and the hub from behind a mirror or a proxy; no provider's key.
NETWORK = re.compile(r"^(PIP_|HF_|SSL_CERT_)|_CA_BUNDLE$|_PROXY$", re.I)


@pytest.mark.opt_in
@pytest.mark.timeout(3600)
def test_the_first_command_has_a_local_model_edit_a_file(tmp_path):
    command = re.search(r"```sh\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[1]
    assert len(command.splitlines()) == 1
    clone, home, programs = tmp_path / "clone", tmp_path / "home", tmp_path / "bin"
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    home.mkdir()
    programs.mkdir()
    (programs / "python3").symlink_to(Path(sys.executable).resolve())
    env = {name: value for name, value in os.environ.items() if NETWORK.search(name)}
    env |= {"HOME": str(home), "PATH": f"{programs}{os.pathsep}{os.defpath}"}

    done = subprocess.run(["sh", "-c", command], cwd=clone, env=env, capture_output=True, text=True)

    print(done.stderr, done.stdout, sep="")
    assert done.returncode == 0
    [file] = home.glob(".openclaw-*/workspace/*.yaml")
    assert file.read_text() == "timeout: 30\n"
    assert done.stdout.endswith("timeout: 30\n")
    assert not (home / ".openclaw").exists()
