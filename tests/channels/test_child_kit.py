import os
import sys

import psutil
import pytest
import trio

from openclaw import ConfigError, DeliveryError
from openclaw.kit import child
from openclaw.testing import until

PEER = """
import json, os, sys
def say(**line): print(json.dumps(line), flush=True)
print("a banner", flush=True)
held = []
for line in sys.stdin:
    asked = json.loads(line)
    match asked.get("method"):
        case None: say(**asked)
        case "hold": held.append(asked["id"])
        case "release":
            for n in range(500): say(method="note", params=n)
            say(id=asked["id"], result="released")
            for number in held: say(id=number, result="held")
        case "env": say(id=asked["id"], result=dict(os.environ))
        case "die": sys.exit("no luck with " + asked["params"]["key"])
        case _: say(id=asked["id"], error={"code": -5, "message": "slow down", "data": [1]})
open(sys.argv[1], "w").close()
"""
KEY = "sk-0123456789abcdef"


@pytest.fixture
def run(claw, monkeypatch):
    for patience in ("_STOP_SECONDS", "_LAST_WORDS_SECONDS"):  # a child may be slow to end
        monkeypatch.setattr(child, patience, 60)
    claw.env |= {"SOME_API_KEY": KEY, "PYTHONPATH": f".{os.pathsep}/nowhere"}

    def run(source=PEER, **options):
        command = [sys.executable, "-S", "-c", source, str(claw.home / "ended")]
        return child.run(claw.config(), command, remedy="Install it.", **options)

    return run


async def test_lines_calls_and_notifications(run, claw):
    async with run(env={"EXTRA": "1"}) as peer:
        peer.send(line := {"id": 7, "result": "🦞" * 100_000})
        assert await peer.receive() == line
        with pytest.raises(DeliveryError, match="did not answer hold") as late:
            await peer.call("hold", timeout=0)
        assert late.value.kind == "unknown"
        assert await peer.call("release") == "released"  # with 500 notes unread
        assert [(await peer.receive())["params"] for _ in range(500)] == list(range(500))
        with pytest.raises(child.RpcError, match="slow down") as refused:
            await peer.call("other")
        assert (refused.value.code, refused.value.data, refused.value.kind) == (-5, [1], "rejected")
        env = await peer.call("env")
        assert (env["EXTRA"], env["PYTHONPATH"], env.get("SOME_API_KEY")) == ("1", "/nowhere", None)
        peer.send({"last": 1})
        assert await peer.receive() == {"last": 1}  # not the answer that came too late
    assert peer.status == 0 and (claw.home / "ended").exists()


async def test_a_death_is_told_with_its_last_words(run):
    async with run() as peer:
        with pytest.raises(child.Ended, match=r"status 1: no luck with \[redacted\]") as during:
            await peer.call("die", {"key": KEY})
        with pytest.raises(child.Ended) as after:
            await peer.call("env")
        with pytest.raises(child.Ended):
            await peer.receive()
    assert (during.value.kind, after.value.kind) == ("unknown", "retry")


async def test_a_missing_program_names_the_remedy(claw):
    with pytest.raises(ConfigError, match=r"no-such-program cannot be run: No such .* Install it"):
        async with child.run(claw.config(), ["no-such-program"], remedy="Install it."):
            pass


async def test_a_stubborn_child_and_its_own_end_with_a_cancellation(run, monkeypatch):
    monkeypatch.setattr(child, "_STOP_SECONDS", 0.05)
    stubborn = """
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if pid := os.fork(): print('{"pid": %d}' % pid, flush=True)
time.sleep(600)
"""
    with trio.CancelScope() as scope:
        async with run(stubborn) as peer:
            grandchild = psutil.Process((await peer.receive())["pid"])
            scope.cancel()
            await peer.receive()

    def is_gone():
        try:
            return grandchild.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert peer.status == -9
    await until(is_gone)
