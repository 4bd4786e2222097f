"""A real Synapse on loopback, shared by all the processes of one test run."""

import fcntl
import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

PYTHON = Path(__file__).parents[3] / ".venv" / "synapse" / "bin" / "python"
SERVER_NAME = "claw.test"
SHARED_SECRET = "registers-the-admin"
UNLIMITED = {"per_second": 10_000, "burst_count": 10_000}
LARGEST_UPLOAD = 2**20


@contextmanager
def shared(folder, free_port):
    """Gives its port. The first process to come starts it, and the last to leave stops it."""
    folder.mkdir(exist_ok=True)
    facts, process = folder / "running.json", None
    with (folder / "users").open("w") as users:
        with _alone(folder):
            fcntl.flock(users, fcntl.LOCK_SH)
            if not facts.exists():
                process = _start(folder, port := free_port())
                facts.write_text(json.dumps([process.pid, port]))
            pid, port = json.loads(facts.read_text())
        try:
            yield port
        finally:
            with _alone(folder), suppress(BlockingIOError):
                fcntl.flock(users, fcntl.LOCK_UN)
                fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                facts.unlink()
                os.kill(pid, signal.SIGKILL)
                fcntl.flock(users, fcntl.LOCK_UN)
                if process:
                    process.wait()


@contextmanager
def _alone(folder):
    with (folder / "turn").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        yield


def _start(folder, port):
    config, output = folder / "homeserver.yaml", folder / "output"
    config.write_text(json.dumps(_config(folder, port)))
    with output.open("w") as log:
        process = subprocess.Popen(
            [PYTHON, "-m", "synapse.app.homeserver", "-c", config],
            cwd=folder,
            env={},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    give_up = time.monotonic() + 200
    while "Synapse now listening" not in output.read_text():
        if process.poll() is not None or time.monotonic() > give_up:
            process.kill()
            raise AssertionError(f"Synapse did not start:\n{output.read_text()[-3000:]}")
        time.sleep(0.1)
    return process


def _config(folder, port):
    listener = {"port": port, "bind_addresses": ["127.0.0.1"], "type": "http"}
    return {
        "server_name": SERVER_NAME,
        "listeners": [listener | {"resources": [{"names": ["client"]}]}],
        "database": {"name": "sqlite3", "args": {"database": ":memory:"}},
        "media_store_path": str(folder / "media"),
        "max_upload_size": LARGEST_UPLOAD,
        "signing_key": "ed25519 a_test " + "A" * 43,
        "macaroon_secret_key": "for-tests-alone",
        "registration_shared_secret": SHARED_SECRET,
        "bcrypt_rounds": 4,
        # It must look nothing up, and call nobody.
        "report_stats": False,
        "trusted_key_servers": [],
        "federation_domain_whitelist": [],
        "send_federation": False,
        "presence": {"enabled": False},
        # One message in ten minutes, for a user whose exemption a test has taken away.
        "rc_message": {"per_second": 1 / 600, "burst_count": 1},
        "rc_login": dict.fromkeys(("address", "account", "failed_attempts"), UNLIMITED),
        "rc_joins": {"local": UNLIMITED},
        "rc_invites": dict.fromkeys(("per_room", "per_user", "per_issuer"), UNLIMITED),
        "rc_joins_per_room": UNLIMITED,
        "rc_room_creation": UNLIMITED,
    }
