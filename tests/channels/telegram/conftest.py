from contextlib import asynccontextmanager

import pytest

from openclaw import Chat, Drop, Part, hookimpl
from openclaw.services import Channels
from openclaw.testing import until

from .stand_in import TelegramServer, Upload


@pytest.fixture(scope="session")
def check_shapes():
    """Holds a stand-in's traffic, both ways, against aiogram's models of the Bot API."""
    from aiogram import methods, types
    from pydantic import BaseModel

    def unknown_keys(value):
        if isinstance(value, list):
            return [key for item in value for key in unknown_keys(item)]
        if not isinstance(value, BaseModel):
            return []
        known = [getattr(value, name) for name in type(value).model_fields]
        return [*(value.model_extra or ()), *unknown_keys(known)]

    def check(server):
        for method, arguments in list(server.calls):
            given = {
                name: types.BufferedInputFile(value.data, value.name)
                if isinstance(value, Upload)
                else value
                for name, value in arguments.items()
                if not (
                    isinstance(value, Upload) and f"attach://{name}" in str(arguments.get("media"))
                )
            }
            model = getattr(methods, method[0].upper() + method[1:])
            assert unknown_keys(model.model_validate(given)) == [], method
        for update in server.updates:
            assert unknown_keys(types.Update.model_validate(update)) == [], update

    return check


@pytest.fixture
def telegram(claw, check_shapes):
    with TelegramServer() as server:
        claw.set("channels.telegram", dict(server.settings))
        yield server
    check_shapes(server)


class Bot:
    """A running host's Telegram channel. What it hears is recorded, and goes no further."""

    def __init__(self, server):
        self.server, self.heard = server, []

    @hookimpl(tryfirst=True)
    async def ingest(self, message):
        self.heard.append(message)
        return Drop(reason="only its translation is tested")

    @property
    def channels(self):
        return self.host.service(Channels)

    async def settled(self):
        """All that was heard, once every update is confirmed."""
        await until(lambda: not self.server.pending)
        return self.heard

    async def status(self, state):
        found = await until(lambda: [s for s in self.channels.status() if s.state == state])
        return found[0]

    def adapter(self):
        return self.channels.use(Chat(channel="telegram", id="unpaced"), paced=False)

    async def send(self, text="", to="1", **fields):
        async with self.adapter() as adapter:
            return await adapter.send(Part(chat=adapter.address(to), text=text, **fields))


@pytest.fixture
def bot_plugin(telegram):
    return Bot(telegram)


@pytest.fixture
def run_bot(claw, bot_plugin):
    @asynccontextmanager
    async def run(plugins=None, *, serve="all"):
        async with claw.run({"bot": bot_plugin, **(plugins or {})}, serve=serve) as running:
            bot_plugin.host = running.host
            yield bot_plugin

    return run
