"""Times memory search over generated notes: python tests/benchmarks/memory_search.py

Words follow Zipf's law, in the notes and in the queries. Vectors are random and cost next to
nothing to make, so embedding the query is left out.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import trio

from openclaw import hookimpl
from openclaw.services import Embedder, Memory, MemoryScope
from openclaw.testing import Installation

VOCABULARY, STOP_WORDS, WORDS_IN_CHUNK, WORDS_IN_QUERY, WIDTH = 50_000, 50, 80, 6, 384
RANDOM = np.random.default_rng(0)


class RandomVectors(Embedder):
    @hookimpl
    async def lifespan(self):
        yield self

    async def choose(self, wanted):
        return wanted if wanted.provider == "random" else None

    async def embed(self, model, texts, *, query):
        return RANDOM.standard_normal((len(texts), WIDTH)).tolist()


def sentences(count, length):
    """Without the commonest words, which a search leaves out."""
    ranks = STOP_WORDS * (VOCABULARY / STOP_WORDS) ** RANDOM.random((count, length))
    return [" ".join(f"w{rank}" for rank in row) for row in ranks.astype(int).tolist()]


async def time_searches(memory, count):
    scope, wall, cpu = MemoryScope(agent="main", notes=True, conversations="all"), [], []
    for query in sentences(count + 1, WORDS_IN_QUERY):
        began = time.perf_counter(), time.process_time()
        found = await memory.search(query, scope, limit=6, quick=False)
        wall.append(1000 * (time.perf_counter() - began[0]))
        cpu.append(1000 * (time.process_time() - began[1]))
        assert len(found.passages) == 6
    figures = {"first_cpu_ms": cpu[0]}
    for name, times in {"wall": wall[1:], "cpu": cpu[1:]}.items():
        figures[f"median_{name}_ms"] = statistics.median(times)
        figures[f"p95_{name}_ms"] = statistics.quantiles(times, n=20)[-1]
    return {name: round(value, 1) for name, value in figures.items()}


async def main(options, home):
    claw = Installation(home)
    for number in range(options.files):
        sections = sentences(options.chunks // options.files, WORDS_IN_CHUNK)
        claw.write(f"memory/{number}.md", "".join(f"# Entry\n{text}\n" for text in sections))
    for provider in ("none", "random"):
        claw.set("memory.search.provider", provider)
        async with claw.run({"random": RandomVectors()}, serve=None) as running:
            memory, began = running.host.service(Memory), time.process_time()
            await memory.index("main", force=False, progress=lambda *_: None)
            figures = {"provider": provider, "index_cpu_s": round(time.process_time() - began, 1)}
            figures["chunks"] = (await memory.status("main", deep=False))["passages"]
            print(json.dumps(figures | await time_searches(memory, options.queries)), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chunks", type=int, default=100_000)
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--queries", type=int, default=200)
    with tempfile.TemporaryDirectory() as folder:
        trio.run(main, parser.parse_args(), Path(folder))
