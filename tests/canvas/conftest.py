import pytest

from openclaw.kit.client import connect
from openclaw.testing import calls, serve_gateway


class Owner:
    """The owner's main session, through a client of the gateway."""

    key = "agent:main:main"

    def __init__(self, claw, gateway, client):
        self.model, self.gateway, self.client = claw.model, gateway, client
        self.running, self.host = gateway.running, gateway.running.host

    async def canvas(self, action, **arguments):
        """What the tool tells the model."""
        self.model.script = [calls("canvas", action=action, **arguments)]
        await self.running.ask("Show it.")
        return self.model.results[-1]

    async def board(self):
        return await self.client.call("canvas.get", {"sessionKey": self.key})

    async def press(self, surface, key, **action):
        about = {"surfaceId": surface["id"], "instance": surface["instance"]}
        params = {"sessionKey": self.key, "idempotencyKey": key, "action": action, **about}
        return (await self.client.call("canvas.action", params))["runId"]

    async def answered(self, run):
        return await self.client.call("agent.wait", {"runId": run})


@pytest.fixture
def port(claw, free_port):
    claw.set("plugins.entries.canvas.config.host.port", port := free_port())
    return port


@pytest.fixture
async def owner(claw, port):
    async with serve_gateway(claw) as gateway, connect(claw.config()) as client:
        yield Owner(claw, gateway, client)
