"""Runs every chat account's adapter: restarts, pacing, delivery and downloads."""

from collections.abc import AsyncIterator

from openclaw import Drop, Host, Message, Part, Receipt, hookimpl
from openclaw.services import HealthCheck, RpcCall, RpcMethod, Service

from .delivery import deliver
from .hub import Hub


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host, self._hub = host, Hub(host)

    @hookimpl
    async def lifespan(self) -> AsyncIterator[list[Service]]:
        if self._host.serving == "all":
            self._host.spawn(self._hub.listen)
        yield [
            self._hub,
            HealthCheck(name="channels", check=self._problems),
            RpcMethod(name="channels.accounts", handle=self._accounts, scope="operator.read"),
        ]

    async def _accounts(self, call: RpcCall) -> dict[str, object]:
        return {"accounts": [status.model_dump() for status in self._hub.status()]}

    async def _problems(self) -> list[str]:
        troubled = [status for status in self._hub.status() if status.error]
        return [f"{s.channel} ({s.account}) is {s.state}: {s.error}" for s in troubled]

    @hookimpl
    async def ingest(self, message: Message) -> Drop | None:
        link = self._hub.link_for(message.chat)
        if link and message.sender.id == link.adapter.account.own_id:
            return Drop(reason="it is an echo of the bot's own message")
        return None

    @hookimpl(trylast=True)
    async def deliver(self, part: Part) -> Receipt | None:
        if able := self._hub.capabilities(part.chat):
            return await deliver(self._host, self._hub, part, able)
        return None
