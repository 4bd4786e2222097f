from contextlib import asynccontextmanager

import pytest

from openclaw import hookimpl
from openclaw.services import Channels
from openclaw.testing import until
from openclaw.testing.conformance._alone import leave_only

from . import servers
from .people import Person, fresh


@pytest.fixture(scope="session")
def ngircd(tmp_path_factory, free_port):
    with servers.ngircd(tmp_path_factory.mktemp("ngircd"), free_port) as server:
        yield server


@pytest.fixture(scope="session")
def inspircd(tmp_path_factory, free_port):
    with servers.inspircd(tmp_path_factory.mktemp("inspircd"), free_port) as server:
        yield server


@pytest.fixture
def person():
    connected = []

    def connect(server, nick=None, **more):
        connected.append(Person(server, nick or fresh("ann"), **more))
        return connected[-1]

    yield connect
    for one in connected:
        one.quit()


class Listener:
    """A running IRC account. What it hears is recorded, and nobody is let in."""

    def __init__(self):
        self.heard = []

    @hookimpl(tryfirst=True)
    async def ingest(self, message):
        self.heard.append(message)

    @property
    def status(self):
        return self.host.service(Channels).status()[0]

    async def hears(self, text):
        return (await until(lambda: [one for one in self.heard if one.text == text]))[0]

    def adapter(self):
        channels = self.host.service(Channels)
        return channels.use(channels.address("irc", "#unpaced"), paced=False)


@pytest.fixture
def listening(claw):
    @asynccontextmanager
    async def run(settings):
        claw.set("channels.irc", settings)
        leave_only(claw, "sqlite", "channels", "markup", "irc")
        listener = Listener()
        async with claw.run({"listener": listener}, serve="all") as running:
            listener.host = running.host
            await until(lambda: listener.status.state != "starting")
            assert listener.status.state == "running", listener.status.error
            yield listener

    return run
