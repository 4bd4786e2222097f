"""A real gateway is killed just before and just after each commit of a turn with tools."""

import json
import re
import signal
import time
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from openclaw.files import write_atomically
from openclaw.testing import Answer, GatewayProcess

from ..channels.telegram.stand_in import TelegramServer

pytestmark = pytest.mark.slow

OWNER = 7
OPEN_WORK = (
    "SELECT (SELECT count(*) FROM jobs WHERE state != 'done')"
    " + (SELECT count(*) FROM parts WHERE state != 'sent')"
)


def last_order(request):
    """The number in the last user message, and the tool results since."""
    messages = request.json["messages"]
    asked = max(at for at, message in enumerate(messages) if message["role"] == "user")
    order = int(re.findall(r"order (\d+)", str(messages[asked]["content"]))[-1])
    return order, [m["content"] for m in messages[asked:] if m["role"] == "tool"]


def model(request):
    order, results = last_order(request)
    if not results:
        return Answer(calls=[("pay", {"order": order}), ("balance", {})])
    return "\n\n".join(f"{order}{half} {'word ' * 25}" for half in "AB")


class Shop:
    def __init__(self, claw, telegram, model_server):
        self._claw, self._telegram, self._model = claw, telegram, model_server

    def place(self, order, fatal_point=None):
        write_atomically(self._claw.home / "plan", json.dumps([order, fatal_point]).encode())
        self._telegram.say(OWNER, f"order {order}")

    def wait_until_served(self, order):
        give_up = time.monotonic() + 60
        while f"{order}B" not in self.halves(order) or self._telegram.pending or self._busy():
            assert time.monotonic() < give_up, f"order {order} was not answered"
            time.sleep(0.02)

    def points(self, order):
        """Plugins write their own records a varying number of times: the first of each counts."""
        reached = (self._claw.home / f"points-{order}").read_text().splitlines()
        return [point for point in reached if " records " not in point or point.endswith("#1")]

    def payments(self, order):
        return (self._claw.home / "ledger").read_text().split().count(str(order))

    def results(self, order):
        number, results = last_order(self._model.requests[-1])
        assert number == order
        return results

    def halves(self, order):
        return re.findall(rf"\b{order}[AB]\b", " ".join(self._telegram.shown(OWNER)))

    def _busy(self):
        with closing(apsw.Connection(str(self._claw.state / "python/store.sqlite"))) as store:
            store.set_busy_timeout(30_000)
            return store.execute(OPEN_WORK).get


@pytest.fixture
def telegram(claw):
    with TelegramServer() as server:
        two_parts = {"textChunkLimit": 200, "streaming": {"mode": "off"}}
        claw.set("channels.telegram", server.settings | two_parts | {"allowFrom": [OWNER]})
        claw.set("messages.inbound.debounceMs", 0)
        yield server


@pytest.mark.timeout(900)
def test_the_message_is_answered_and_no_side_effect_repeats(
    claw, telegram, model_server, free_port
):
    claw.set("gateway.port", free_port())
    claw.extension("saboteur", Path(__file__).with_name("saboteur.py").read_text("utf-8"))
    model_server.otherwise = model
    shop, unknown, resent = Shop(claw, telegram, model_server), {}, {}
    with GatewayProcess(claw) as gateway:
        for order in (0, 1):  # the first also sets the workspace up
            shop.place(order)
            shop.wait_until_served(order)
        assert len(telegram.sent) == 4
        for order, point in enumerate(shop.points(1), 2):
            shop.place(order, point)
            assert gateway.process.wait(60) == -signal.SIGKILL, point
            gateway.start()
            shop.wait_until_served(order)

            paid, looked = shop.results(order)
            assert looked == "looked", point
            assert shop.payments(order) <= 1, f"paid twice when killed {point}"
            if paid.startswith("Outcome unknown"):
                unknown[point] = shop.payments(order)
            else:
                assert (paid, shop.payments(order)) == ("paid", 1), point
            if (halves := "".join(half[-1] for half in shop.halves(order))) != "AB":
                assert halves in ("AAB", "ABB"), point
                assert "may be a repeat" in " ".join(telegram.shown(OWNER)[-2:]), point
                resent[point] = halves

    def of_the_turn(facts):  # a plugin's own commit may fall anywhere
        return [fact for point, fact in facts.items() if " records " not in point]

    # Only a kill between a deed and its record leaves any doubt.
    assert (of_the_turn(unknown), of_the_turn(resent)) == ([0, 1], ["AAB", "ABB"])
    asked = [m for m in model_server.requests[-1].json["messages"] if m["role"] == "user"]
    assert len(asked) == len(shop.points(1)) + 2
    assert "Traceback" not in gateway.output
