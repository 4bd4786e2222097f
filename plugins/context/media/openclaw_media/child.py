"""Starts the process that opens a file. Its side is in `extract`."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path

import trio

from openclaw import Config, OpenClawError
from openclaw.kit.media import LARGEST_IMAGE

from .errors import FileFault
from .extract.result import Found, Order

# Run as a part of this package, it would first import the whole core.
START = (
    "import runpy, sys; sys.path.append(sys.argv[1]); "
    "runpy.run_module('extract', run_name='__main__')"
)


async def extract(config: Config, path: Path, kind: str) -> Found:
    limits = config.settings("media")
    order = Order(
        path=str(path.absolute()),
        kind=kind,
        longest_side=config.get("agents.defaults.imageMaxDimensionPx"),
        largest_image=LARGEST_IMAGE,
        seconds=limits["openSeconds"],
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
            env=_environment(config),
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


def _environment(config: Config) -> dict[str, str]:
    env = config.child_env()
    paths = filter(os.path.isabs, env.get("PYTHONPATH", "").split(os.pathsep))
    # Each thread of numpy's and each arena would count against the limit on memory.
    few = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}
    return env | few | {"PYTHONPATH": os.pathsep.join(paths)}
