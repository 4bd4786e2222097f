"""The pytest plugin. tests/packaging runs it from the wheel."""

import subprocess
import sys
from datetime import UTC, datetime

import trio
import trio.testing

from openclaw import host
from openclaw.testing import until


def test_loading_the_plugin_imports_next_to_nothing():
    program = (
        "import pytest, sys; before = {*sys.modules}; import openclaw.testing.fixtures; "
        "print(*sorted(sys.modules.keys() - before))"
    )
    added = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    ours = ["openclaw", "openclaw.errors", "openclaw.testing", "openclaw.testing.fixtures"]
    assert [name for name in added if name not in sys.stdlib_module_names] == ours


async def test_the_model_server_answers_when_a_test_has_one(owner_chat, model_server):
    model_server.script = ["Over HTTP"]
    assert (await owner_chat.ask("Hi")).reply.text == "Over HTTP"


async def test_the_clock_wakes_those_who_are_due(
    owner_chat, scripted_model, virtual_clock, nursery, monkeypatch
):
    monkeypatch.setattr(host, "CLOCK_SECONDS", 3600)  # or they would wake by themselves
    noon, woken = datetime(2040, 1, 1, 12, tzinfo=UTC), []
    virtual_clock.freeze()
    virtual_clock.move_to(noon.timestamp() - 1)

    async def alarm(hours):
        await owner_chat.host.sleep_until(noon.timestamp() + hours * 3600)
        woken.append(hours)

    for hours in (0, 1):
        nursery.start_soon(alarm, hours)
    await trio.testing.wait_all_tasks_blocked()
    virtual_clock.move_to(noon)
    await until(lambda: woken)
    scripted_model.script = ["Noon"]
    assert (await owner_chat.ask("What is the time?")).reply.text == "Noon"
    assert (woken, owner_chat.host.now()) == ([0], noon.timestamp())
    await trio.to_thread.run_sync(virtual_clock.advance, 3600)
    await until(lambda: woken == [0, 1])
