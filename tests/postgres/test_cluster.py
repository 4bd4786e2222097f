"""Three gateway processes on one database, while they are killed and frozen and it restarts."""

import os
import re
import signal
import threading
import time
from collections import Counter
from contextlib import ExitStack

import pytest

from openclaw.testing import Answer, GatewayProcess, Installation

from ..channels.telegram.stand_in import TelegramServer

TILL = """
from pathlib import Path

from openclaw import tool


@tool(guest_safe=True)
async def pay(order: str) -> str:
    "A side effect."
    with Path({ledger!r}).open("a") as ledger:
        ledger.write(order + "\\n")
    return "paid"
"""
POLLER = "SELECT worker FROM leases WHERE name = 'channels.telegram.default'"
OPEN_WORK = "SELECT (SELECT count(*) FROM open_jobs) + (SELECT count(*) FROM open_parts)"
TICKS = (
    "SELECT count(*) FROM entries WHERE body::json ->> 'role' = 'user' AND body LIKE '%order 0-%'"
)


def model(request):
    messages = request.json["messages"]
    asked = next(message for message in reversed(messages) if message["role"] == "user")
    order = re.findall(r"order (\d+-\d+)", str(asked["content"]))[-1]
    return (
        f"done {order}"
        if messages[-1]["role"] == "tool"
        else Answer(calls=[("pay", {"order": order})])
    )


def wait_for(condition, seconds=600):
    give_up = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < give_up
        time.sleep(0.05)
    return found


class Cluster:
    def __init__(self, postgres, database, gateways):
        self._postgres, self._database, self.gateways = postgres, database, gateways
        self.takeovers = []

    def ask(self, sql):
        return next((row[0] for row in self._postgres.query(sql, self._database)), None)

    def strike(self, how):
        """At the gateway that polls, and so has the work. Waits until others have all of that."""
        worker = wait_for(lambda: self.ask(f"{POLLER} AND worker IN (TABLE living)"))
        [victim] = [one for one in self.gateways if f"-{one.process.pid}-" in worker]
        os.killpg(victim.process.pid, how)
        began, running = time.monotonic(), f"worker = '{worker}' AND state = 'running'"
        wait_for(lambda: self.ask(POLLER) != worker)
        wait_for(lambda: not self.ask(f"SELECT count(*) FROM jobs WHERE {running}"))
        self.takeovers.append(round(time.monotonic() - began, 1))
        return victim


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    ("people", "each", "lease"), [(10, 6, 2), pytest.param(100, 10, 10, marks=pytest.mark.opt_in)]
)
def test_nothing_is_lost_reordered_or_done_twice(
    people, each, lease, postgres, database, model_server, tmp_path, free_port
):
    model_server.otherwise, ledger = model, tmp_path / "ledger"
    with TelegramServer() as telegram, ExitStack() as stack:
        soon = time.time() + lease
        jobs = {
            f"job{n}": {
                "at": time.strftime("%FT%TZ", time.gmtime(soon + n * lease)),
                "message": f"order 0-{n}",
            }
            for n in range(6)
        }
        gateways = []
        for name in "abc":
            claw = Installation(tmp_path / name)
            claw.use(model_server)
            claw.set("gateway.port", free_port())
            claw.extension("till", TILL.format(ledger=str(ledger)))
            claw.set("plugins.slots.store", "postgres")
            store = {"url": postgres.url(database), "leaseSeconds": lease}
            claw.set("plugins.entries.postgres.config", store)
            claw.set("plugins.entries.cron.config.jobs", jobs)
            claw.set("messages", {"inbound": {"debounceMs": 0}, "queue": {"mode": "followup"}})
            anyone = {"dmPolicy": "open", "allowFrom": ["*"], "streaming": {"mode": "off"}}
            claw.set("channels.telegram", telegram.settings | anyone)
            gateways.append(stack.enter_context(GatewayProcess(claw)))
        cluster = Cluster(postgres, database, gateways)
        rounds = iter(range(each))

        def send(count):
            """Returns once they are being worked on."""
            before = len(model_server.requests)
            for number in [next(rounds) for _ in range(count)]:
                for person in range(1, people + 1):
                    telegram.say(person, f"order {person}-{number}")
            wait_for(lambda: len(model_server.requests) > before + people // 2)

        send(share := each // 4)
        killed = cluster.strike(signal.SIGKILL)
        restart = threading.Thread(target=killed.start)
        restart.start()
        send(share)
        os.killpg(cluster.strike(signal.SIGSTOP).process.pid, signal.SIGCONT)
        restart.join()
        send(share)
        postgres.control("restart", "-m", "immediate")
        send(each - 3 * share)
        cluster.strike(signal.SIGKILL)

        wait_for(lambda: cluster.ask(TICKS) >= len(jobs))
        wait_for(lambda: not (telegram.pending or cluster.ask(OPEN_WORK)))
        repeats = 0
        for person in range(1, people + 1):
            shown = telegram.shown(person)
            orders = [text.split()[1] for text in shown]
            assert list(dict.fromkeys(orders)) == [f"{person}-{n}" for n in range(each)], shown
            assert orders == sorted(orders)
            unmarked = Counter(text for text in shown if "repeat" not in text)
            assert set(unmarked.values()) <= {1}
            repeats += len(shown) - each
        paid = Counter(ledger.read_text().split())
        unknown = cluster.ask("SELECT count(*) FROM entries WHERE body LIKE '%Outcome unknown%'")
        assert set(paid.values()) == {1}
        assert len(paid) + unknown >= people * each + len(jobs)
        assert cluster.ask(TICKS) == len(jobs)
        print(f"takeovers {cluster.takeovers} s, {repeats} marked repeats, {unknown} unknown")
