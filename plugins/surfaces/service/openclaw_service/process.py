"""The gateway's process, whoever started it."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import trio

from openclaw import Config, OpenClawError
from openclaw.kit.client import Endpoint, GatewayError, connect, local_gateway

from .manager import STOP_SECONDS, Manager

START_SECONDS = 90
POLL_SECONDS = 0.2
SPAWN_SECONDS = 0.5


def wait_until_it_answers(manager: Manager) -> Endpoint:
    began = time.monotonic()
    while (waited := time.monotonic() - began) < START_SECONDS:
        if not manager.pid() and waited > SPAWN_SECONDS:
            raise OpenClawError(f"The gateway ended as it started. See why: {manager.output}")
        if (endpoint := local_gateway(manager.config)) and trio.run(_answers, endpoint):
            return endpoint
        time.sleep(POLL_SECONDS)
    raise OpenClawError(f"The gateway gave no answer in {START_SECONDS} s. See: {manager.output}")


async def _answers(endpoint: Endpoint) -> bool:
    with suppress(GatewayError):
        async with connect(endpoint):
            return True
    return False


def stop_by_signal(config: Config) -> None:
    """For one that no service runs."""
    if not ((running := local_gateway(config)) and running.pid):
        return
    if not _is_openclaw(running.pid):
        raise OpenClawError(
            f"The gateway of {config.state_dir} runs in a container or on another computer. "
            "Stop it there."
        )
    with suppress(ProcessLookupError):
        os.kill(running.pid, signal.SIGTERM)
    give_up = time.monotonic() + STOP_SECONDS
    while (still := local_gateway(config)) and still.pid == running.pid:
        if time.monotonic() > give_up:
            raise OpenClawError(
                f"The gateway has not stopped in {STOP_SECONDS} s. End it: kill -9 {running.pid}"
            )
        time.sleep(POLL_SECONDS)


def _is_openclaw(pid: int) -> bool:
    """On a shared state folder, the number may mean quite another process here."""
    if not Path("/proc/self").exists():
        return True
    try:
        words = Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
    except OSError:
        return False
    return b"gateway" in words and any(word.endswith(b"openclaw") for word in words)
