"""`sessions.subscribe` and `sessions.changed`. The store is polled only while someone listens."""

import trio

from openclaw import Host
from openclaw.services import Caller, RpcCall, RpcClients, RpcEvent, Service

from .methods import READ, Json, method, milliseconds, present

CHANGED = RpcEvent(name="sessions.changed", scope=READ)
POLL_SECONDS = 0.25
REASONS = {"turn.finished": "turn", "session.reset": "reset", "session.deleted": "delete"}


class Changes:
    def __init__(self, host: Host, clients: RpcClients) -> None:
        self._host, self._clients = host, clients
        self._following = False

    def offered(self) -> list[Service]:
        return [
            CHANGED,
            method("sessions.subscribe", READ, self._subscribe),
            method("sessions.unsubscribe", READ, self._unsubscribe),
        ]

    def tell(self, key: str, session_id: str | None, reason: str) -> None:
        now = milliseconds(self._host.now())
        news = present(sessionKey=key, sessionId=session_id, reason=reason, ts=now)
        self._clients.publish(CHANGED, news, to=_subscribed)

    async def _subscribe(self, call: RpcCall) -> Json:
        latest = await self._host.store.events(newest_first=True, limit=1)
        call.caller.subscriptions.add(CHANGED.name)
        if not self._following:
            self._following = True
            self._host.spawn(self._follow, latest[0].seq if latest else 0)
        return {"subscribed": True}

    async def _unsubscribe(self, call: RpcCall) -> Json:
        call.caller.subscriptions.discard(CHANGED.name)
        return {"subscribed": False}

    async def _follow(self, seen: int) -> None:
        """The store also knows what other processes have changed."""
        try:
            while any(map(_subscribed, self._clients.connected())):
                events = await self._host.store.events(after=seen)
                for event in events:
                    if event.session_key and event.kind in REASONS:
                        self.tell(event.session_key, event.session_id, REASONS[event.kind])
                    seen = event.seq
                await trio.sleep(0 if events else POLL_SECONDS)
        finally:
            self._following = False


def _subscribed(caller: Caller) -> bool:
    return CHANGED.name in caller.subscriptions
