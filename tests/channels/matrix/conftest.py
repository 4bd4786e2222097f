import os
from contextlib import asynccontextmanager, closing
from functools import partial

import pytest

from openclaw import Message, hookimpl
from openclaw.services import Channels
from openclaw.testing import until
from openclaw.testing.conformance._alone import leave_only

from . import synapse
from .people import Homeserver


@pytest.fixture(scope="session")
def homeserver(tmp_path_factory, free_port):
    if not synapse.PYTHON.exists():
        pytest.skip("Synapse is not installed in .venv/synapse; .ci/run puts it there")
    own = tmp_path_factory.getbasetemp()
    whole_run = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    with synapse.shared(whole_run / "synapse", free_port) as port:
        server = Homeserver(port)
        with closing(server.client):
            yield server


@pytest.fixture(scope="session")
def ann(homeserver):
    return homeserver.register("ann")


@pytest.fixture(scope="session")
def eve(homeserver):
    return homeserver.register("eve")


@pytest.fixture
def bot(homeserver, claw):
    user = homeserver.register("claw")
    claw.set("channels.matrix", dict(user.settings))
    return user


@pytest.fixture
def source(module_of):
    return partial(module_of, "matrix")


class Listener:
    """A running Matrix account. What it hears is recorded, and nobody is let in."""

    def __init__(self):
        self.heard: list[Message] = []

    @hookimpl(tryfirst=True)
    async def ingest(self, message):
        self.heard.append(message)

    @property
    def statuses(self):
        return self.host.service(Channels).status()

    @property
    def status(self):
        return self.statuses[0]

    @property
    def texts(self):
        return [message.text for message in self.heard]

    async def hears(self, text):
        return (await until(lambda: [one for one in self.heard if one.text == text]))[0]

    def adapter(self):
        channels = self.host.service(Channels)
        return channels.use(channels.address("matrix", "!unpaced"), paced=False)


@pytest.fixture
def listening(claw):
    @asynccontextmanager
    async def run(*plugins):
        leave_only(claw, "sqlite", "channels", "markup", "matrix", *plugins)
        listener = Listener()
        async with claw.run({"listener": listener}, serve="all") as running:
            listener.host = running.host
            await until(lambda: listener.status.state != "starting")
            assert listener.status.state == "running", listener.status.error
            yield listener

    return run
