import sys

import pytest
import trio

import openclaw
from openclaw import ConfigError, OpenClawError, hookimpl
from openclaw.services import Service
from openclaw.testing import until


def test_every_public_name_can_be_imported():
    assert {"Emit", "Next"} <= {name for name in openclaw.__all__ if getattr(openclaw, name)}


async def test_a_service_is_the_strongest_plugins_or_a_clear_error(claw):
    class Weather(Service):
        @hookimpl
        async def lifespan(self):
            yield self

    class Tides(Service):
        pass

    strong, weak = Weather(), Weather()
    async with claw.run({"strong": strong, "weak": weak}) as chat:
        assert (chat.host.service(Weather), chat.host.services(Weather)) == (strong, [strong, weak])
        with pytest.raises(OpenClawError, match="No enabled plugin offers a Tides"):
            chat.host.service(Tides)


async def test_a_background_task_cannot_end_the_host(claw, caplog):
    async def leave():
        sys.exit(3)

    async with claw.run() as chat:
        chat.host.spawn(leave)
        await until(lambda: "A background task failed: SystemExit: 3" in caplog.text)
        assert (await chat.ask("hello")).status == "answered"


@pytest.mark.parametrize(("key", "value"), [("workspace", "${NOWHERE}/x"), ("timeoutSeconds", "x")])
async def test_a_reload_that_would_jam_every_turn_is_refused(key, value, claw):
    async with claw.run() as chat:
        claw.set(f"agents.defaults.{key}", value)
        with pytest.raises(ConfigError, match=f"NOWHERE|{key}"):
            chat.host.reload()
        assert (await chat.ask("hello")).status == "answered"


async def test_a_host_that_is_cancelled_while_it_opens_stops_what_has_started(claw, plugin):
    opening, ended = trio.CancelScope(), []

    async def lifespan():
        opening.cancel()
        try:
            yield
        finally:
            ended.append(True)

    with opening:
        async with claw.run({"late": plugin(lifespan=lifespan)}):
            pytest.fail("it opened")
    assert opening.cancelled_caught and ended == [True]
