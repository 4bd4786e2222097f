"""Whether a gateway levels off under long and rough use: python tests/benchmarks/endurance.py

It prints the gateway's vitals after each tenth of the turns, and then what it costs while idle.
New hosts come only in the first half, since each would hide the last one's leaks. Needs Linux.
"""

import argparse
import itertools
import random
import re
import threading
from collections import Counter

import trio
from station import heading, row, station

from openclaw.kit.client import GatewayError, connect
from openclaw.testing import Response, calls

AT_ONCE, STAGES = 12, 10
ANYBODYS = {"talk": 84, "refuse": 2, "fail": 1, "cut": 1, "timeout": 2, "stop": 2, "command": 2}
PROGRAMS = {"http": 3, "hangup": 1, "rpc": 2}
OWNERS = {"exec": 20, "read": 10, "kill": 4, "background": 2}
"""How often each kind of turn comes."""
ASKED = re.compile(r"Please (\w+), says (\w+), number (\d+)")
COMMANDS = {"exec": "echo hello", "kill": "sleep 10", "background": "sleep 0.2"}


class Run:
    def __init__(self, made):
        self.made, self.chats = made, made.chats
        self.tally, self.reloads = Counter(), Counter()
        self._reached, self._numbers = {}, itertools.count()

    def answer(self, request):
        messages = request.json["messages"]
        asked = next(one for one in reversed(messages) if one["role"] == "user")
        kind, sender, number = ASKED.findall(str(asked["content"]))[-1]
        if messages[-1]["role"] == "tool":
            return f"Done {kind} {number}."
        if reached := self._reached.get(sender):
            reached.set()
        if kind in ("timeout", "stop", "hangup"):
            self.made.model.closing.wait(5)
        elif kind in COMMANDS:
            return calls("exec", command=COMMANDS[kind], background=kind == "background")
        elif kind == "read":
            return calls("read", path="notes.txt")
        elif kind == "refuse" or (kind == "fail" and random.random() < 0.5):
            return Response({"error": {"message": "No."}}, 400 if kind == "refuse" else 500)
        elif kind == "cut" and random.random() < 0.5:
            return Response(cut_stream(), headers={"Content-Type": "text/event-stream"})
        return f"Done {kind} {number}."

    async def turn(self, sender, kind):
        text = f"Please {kind}, says {sender}, number {(number := next(self._numbers))}"
        self._reached[sender] = reached = threading.Event()
        if kind in PROGRAMS:
            try:
                await self._as_a_program(sender, kind, text, reached)
            except (OSError, trio.BrokenResourceError, GatewayError):
                kind = "cut off by a new host"
        elif kind in ("stop", "kill"):
            await self.chats.say(sender, text)
            await trio.to_thread.run_sync(reached.wait, 30)
            await trio.sleep(0.3 * (kind == "kill"))
            await self.chats.say(sender, "/stop")
            while not re.match("Stopped|Nothing is running", await self.chats.reply(sender)):
                kind = "ended before /stop"  # a host that is closing takes no messages
        elif kind == "timeout":
            await self.chats.ask(sender, text, options={"timeout": 0.5})
        else:
            reply = await self.chats.ask(sender, "/status" if kind == "command" else text)
            wanted = f"Done {kind} {number}." if kind in (*OWNERS, "talk") else ""
            kind = kind if wanted in reply else f"{kind}, with the reply {reply[:80]!r}"
        self.tally[kind] += 1

    async def _as_a_program(self, sender, kind, text, reached):
        if kind == "http":
            await self.made.status_of(sender, text)
        elif kind == "hangup":
            async with self.made.request(sender, text):
                await trio.to_thread.run_sync(reached.wait, 30)
        else:
            asked = {"message": text, "sessionKey": sender, "idempotencyKey": str(random.random())}
            async with connect(self._endpoint) as client:
                await client.call("agent", asked, accepted=lambda _: None)

    async def stage(self, senders, turns, *, new_hosts):
        free, left = random.sample(senders, len(senders)), iter(range(turns))

        async def talk():
            for number in left:
                if number % 100 == 50:
                    self._reload(new_host=new_hosts and number % 500 == 50)
                sender = free.pop(0)
                kinds = ANYBODYS | PROGRAMS | (OWNERS if sender.startswith("owner") else {})
                await self.turn(sender, *random.choices([*kinds], kinds.values()))
                free.append(sender)

        self._endpoint = self.made.claw.config()
        async with trio.open_nursery() as nursery:
            for _ in range(AT_ONCE):
                nursery.start_soon(talk)

    def _reload(self, *, new_host):
        self.reloads[new_host] += 1
        if new_host:
            self.made.claw.set("plugins.entries.trace.enabled", self.reloads[True] % 2 == 0)
        else:
            self.made.claw.set("agents.defaults.timeoutSeconds", 600 + self.reloads[False])


def cut_stream():
    yield b'data: {"choices": [{"index": 0, "delta": {"content": "He"}}]}\n\n'
    raise ConnectionError


async def endure(turns, sessions, idle):
    owners = [f"owner{n}" for n in range(sessions // 4)]
    guests = [f"guest{n}" for n in range(sessions - len(owners))]
    async with station(owners, guests) as made:
        made.claw.set("tools.exec", {"security": "full", "ask": "off", "notifyOnExit": False})
        roomy = {"dailyUsd": 1e6, "monthlyUsd": 1e6}  # still counted, but no turn is refused
        made.claw.set("plugins.entries.budget.config", {"eachGuest": roomy, "allGuests": roomy})
        made.claw.write("notes.txt", "Buy tea.")
        made.model.otherwise = (run := Run(made)).answer
        await made.start()
        heading("Turns", "MB", "Objects", "Tasks", "Threads", "Children", "Files", "CPU, s")
        process, censuses = made.process, []
        for stage in range(1, STAGES + 1):
            await run.stage(owners + guests, turns // STAGES, new_hosts=stage <= STAGES // 2)
            await trio.sleep(3)
            vitals = await made.chats.call()
            censuses.append(objects := Counter(vitals["objects"]))
            children = len(process.children(recursive=True))
            counts = vitals["tasks"], process.num_threads(), children, process.num_fds()
            row(run.tally.total(), made.megabytes(), objects.total(), *counts, made.cpu())
        output = made.gateway.output
        print(f"\nTurns: {dict(run.tally.most_common())}")
        print(f"Reloads in place: {output.count('config was reloaded')}")
        print(f"New hosts: {output.count('the gateway reopens')}")
        print(f"Failed tasks: {output.count('A background task failed')}")
        print(f"Objects that grew most, last 40%: {(censuses[-1] - censuses[5]).most_common(5)}")
        await trio.sleep(15)  # for threads and connections to be given up
        before = made.cpu()
        await trio.sleep(idle)
        print(f"Idle: {(made.cpu() - before) * 60 / idle:.3f} s of CPU a minute")
        await made.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--turns", type=int, default=20_000)
    parser.add_argument("--sessions", type=int, default=1000)
    parser.add_argument("--idle", type=int, default=60, metavar="SECONDS")
    options = parser.parse_args()
    trio.run(endure, options.turns, options.sessions, options.idle)


if __name__ == "__main__":
    main()
