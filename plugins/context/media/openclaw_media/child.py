"""Starts the process that opens a file. Its side is in `extract`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import trio

from openclaw import Config, OpenClawError
from openclaw.kit.child import environment
from openclaw.kit.media import LARGEST_IMAGE

from .errors import FileFault
from .extract.result import Found, Order

# Run as a part of this package, it would first import the whole core.
START = (
    "import runpy, sys; sys.path.append(sys.argv[1]); "
    "runpy.run_module('extract', run_name='__main__')"
)
# Each thread of numpy's and each arena would count against the limit on memory.
FEW_THREADS = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}


async def extract(config: Config, path: Path, kind: str) -> Found:
    limits = config.settings("media")
    order = Order(
        path=str(path.absolute()),
        kind=kind,
        longest_side=config.get("agents.defaults.imageMaxDimensionPx"),
        largest_image=LARGEST_IMAGE,
        seconds=limits["openTimeoutSeconds"],
        memory=limits["openMemoryMb"] * 2**20,
    )
    with trio.move_on_after(order.seconds) as waiting:
        done = await trio.run_process(
            [sys.executable, "-P", "-c", START, str(Path(__file__).absolute().parent)],
            stdin=json.dumps(asdict(order)).encode(),
            capture_stdout=True,
            capture_stderr=True,
            check=False,
            cwd="/",
            env=environment(config) | FEW_THREADS,
            start_new_session=True,
        )
    if waiting.cancelled_caught:
        raise FileFault(f"opening it took more than {order.seconds:g} s. Send it in smaller parts")
    if done.returncode:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        if last_words.startswith("ModuleNotFoundError"):
            raise OpenClawError(f"{last_words}. Run `pip install .` in the clone")
        raise FileFault("it is damaged, or takes too much memory to open. Send it in smaller parts")
    answer = await trio.to_thread.run_sync(json.loads, done.stdout.splitlines()[-1])
    if "error" in answer:
        raise FileFault(answer["error"])
    return Found(**answer)
