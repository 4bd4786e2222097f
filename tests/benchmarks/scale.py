"""What a large store adds to a turn and to start-up: python tests/benchmarks/scale.py

It compares an empty gateway with one that has 10,000 sessions and a million messages, by turns, and
then times turns beside the work that reads all of the large one. Needs Linux, and 5 GB in TMPDIR.
"""

import argparse
import itertools
import statistics
import time
from collections import defaultdict
from functools import partial

import trio
from seeding import MARK, seed, sender, sentence
from station import heading, row, station

from openclaw.kit.client import connect

ROUNDS, TURNS = 5, 20
SETTLE_SECONDS = 2
"""So that what follows a turn or a start, such as indexing, is counted too."""
NUMBERS = itertools.count()


async def turn(made, who):
    began = time.perf_counter()
    assert await made.chats.ask(who, sentence(8)) == "ok"
    return 1000 * (time.perf_counter() - began)


async def one_round(made, owners):
    began = time.perf_counter()
    await made.start()
    figures = {"Start to listening, ms": 1000 * (time.perf_counter() - began)}
    figures["Read by then, MB"] = made.process.io_counters().read_chars / 2**20
    await turn(made, next(owners))
    figures["Start to first reply, ms"] = 1000 * (time.perf_counter() - began)
    await trio.sleep(SETTLE_SECONDS)
    figures |= {"The same, ms of CPU": 1000 * (before := made.cpu()), "MB": made.megabytes()}
    times = [await turn(made, next(owners)) for _ in range(TURNS)]
    await trio.sleep(SETTLE_SECONDS)
    figures["A turn, median ms"] = statistics.median(times)
    figures["A turn, ms of CPU"] = 1000 * (made.cpu() - before) / TURNS
    await made.stop()
    return figures


async def beside(made, name, work):
    times, began = [], time.perf_counter()

    async def talk():
        while not (times and took):
            times.append(await turn(made, f"beside{next(NUMBERS)}"))

    took = 0.0
    async with trio.open_nursery() as nursery:
        nursery.start_soon(talk)
        await work()
        took = time.perf_counter() - began
    row(name, took, len(times), statistics.median(times), max(times))


async def chores(made):
    async def command(*arguments):
        await trio.to_thread.run_sync(partial(made.claw.cli, *arguments, check=False))

    async def ten_calls(method, params):
        async with connect(made.claw.config()) as client:
            for number in range(10):
                await client.call(method, params(number))

    def session(number):
        return {"key": f"agent:main:wire:direct:{sender(number)}"}

    await made.start()
    await turn(made, "warm")
    heading("Beside", "It takes, s", "Turns meanwhile", "Median, ms", "Slowest, ms")
    await beside(made, "Nothing", partial(trio.sleep, 5))
    await beside(made, "The retention sweep", partial(made.chats.call, sweep=True))
    for arguments in (["status"], ["sessions", "list"], ["doctor", "--non-interactive"]):
        await beside(made, f"`openclaw {' '.join(arguments)}`", partial(command, *arguments))
    for name, method, params in [
        ("10 `health`", "health", lambda _: {}),
        ("10 `sessions.list`", "sessions.list", lambda _: {}),
        ("10 searches of it", "sessions.list", lambda number: {"search": sender(number)}),
        ("10 `sessions.delete`", "sessions.delete", session),
    ]:
        await beside(made, name, partial(ten_calls, method, params))
    await made.stop()


async def compare(sessions):
    owners = [f"owner{n}" for n in range(ROUNDS * (TURNS + 1))]
    people = [MARK, *owners], ["*"]
    async with station(*people) as empty, station(*people) as large:
        for made in (empty, large):
            made.claw.write("MEMORY.md", sentence(20))  # so that each turn searches the index
        began = time.perf_counter()
        await seed(large, sessions)
        print(f"Seeded {large.disk_megabytes():,.0f} MB in {time.perf_counter() - began:.0f} s.")
        figures = defaultdict(lambda: ([], []))
        unused = iter(owners), iter(owners)
        for _ in range(ROUNDS):
            for side, made in enumerate((empty, large)):
                for figure, value in (await one_round(made, unused[side])).items():
                    figures[figure][side].append(value)
        heading("", "Empty", f"{sessions:,} sessions", "Ratio")
        for figure, sides in figures.items():
            small, big = map(statistics.median, sides)
            row(figure, small, big, f"{big / small:.2f}")
        await chores(large)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sessions", type=int, default=10_000, help="each has 110 messages")
    trio.run(compare, parser.parse_args().sessions)


if __name__ == "__main__":
    main()
