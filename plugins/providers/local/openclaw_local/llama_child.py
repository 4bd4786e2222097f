"""The server process. It is run as a script, and imports nothing of OpenClaw's.

It reads its settings as one JSON line on stdin, answers with its address on stdout, and ends when
stdin closes, which happens however the parent dies.
"""

import json
import os
import sys
import threading
from importlib import import_module


def _exit_with_parent() -> None:
    while os.read(0, 1):
        pass
    os._exit(0)


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # llama.cpp logs to both
    settings = json.loads(sys.stdin.buffer.readline())
    watcher = threading.Thread(target=_exit_with_parent, daemon=True)
    watcher.start()

    xllamacpp = import_module("xllamacpp")  # it ships no type information
    params = xllamacpp.CommonParams()
    params.model.path = settings["file"]
    params.chat_template = settings["template"]
    params.n_ctx = settings["window"]
    params.n_parallel = 1
    params.cache_ram_mib = 1024  # for the prompts of other sessions; the default is 8 GiB
    params.hostnames, params.port = ["127.0.0.1"], 0
    params.api_keys = [settings["key"]]
    params.ui = params.endpoint_slots = params.warmup = False
    if settings["greedy"]:
        params.sampling.temp = 0
    if threads := settings["threads"]:
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    server = xllamacpp.Server(params)
    print(server.listening_address, file=answers, flush=True)
    watcher.join()


if __name__ == "__main__":
    main()
