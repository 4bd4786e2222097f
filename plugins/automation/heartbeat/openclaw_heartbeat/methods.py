"""The original's WebSocket methods."""

import uuid
from typing import Any

from openclaw import Host, OpenClawError
from openclaw.services import Maker, RequestError, RpcCall, RpcMethod

from .pulse import Pulse
from .settings import Settings, agent_for

Json = dict[str, Any]
NAME = {"type": "string", "minLength": 1, "maxLength": 512}
NEWS = {"text": {"type": "string"}, "agentId": NAME, "sessionKey": NAME, "idempotencyKey": NAME}
PRESENCE = "Node:"
"""The original's apps say that they are there with a `system-event` that begins so."""


class Methods:
    def __init__(self, host: Host, pulse: Pulse) -> None:
        self._host, self._pulse = host, pulse

    def offered(self) -> list[RpcMethod]:
        mode, flag = {"enum": ["now", "next-heartbeat"]}, {"type": "boolean"}
        return [
            RpcMethod(
                name="wake",
                handle=self._wake,
                scope="operator.write",
                params={"required": ["mode", "text"], "properties": NEWS | {"mode": mode}},
            ),
            RpcMethod(
                name="system-event",
                handle=self._system_event,
                params={"required": ["text"], "properties": NEWS | {"wake": flag}},
            ),
            RpcMethod(
                name="set-heartbeats",
                handle=self._switch,
                params={"required": ["enabled"], "properties": {"enabled": flag}},
            ),
            RpcMethod(
                name="last-heartbeat", handle=lambda _: self._pulse.last(), scope="operator.read"
            ),
        ]

    async def _wake(self, call: RpcCall) -> Json:
        now = call.params["mode"] == "now" or "sessionKey" in call.params
        return await self._tell(call.params, now=now)

    async def _system_event(self, call: RpcCall) -> Json:
        if call.params["text"].startswith(PRESENCE):
            return {"ok": True}
        return await self._tell(call.params, now=call.params.get("wake", False))

    async def _switch(self, call: RpcCall) -> Json:
        await self._pulse.switch(on=call.params["enabled"])
        return {"ok": True, "enabled": call.params["enabled"]}

    async def _tell(self, params: Json, *, now: bool) -> Json:
        key = f"wake:{params.get('idempotencyKey') or uuid.uuid4()}"
        try:
            agent, session = await self._place(params.get("agentId"), params.get("sessionKey"))
            turn_id = await self._pulse.tell(
                Maker.owner("heartbeat"),
                params["text"],
                key=key,
                agent=agent,
                now=now,
                session=session,
            )
        except OpenClawError as error:
            raise RequestError(str(error)) from None
        return {"ok": True} | ({"runId": turn_id} if turn_id else {})

    async def _place(self, agent: str | None, name: str | None) -> tuple[str, str | None]:
        config = self._host.config
        settings = Settings(config, agent_for(config, agent))
        if not name:
            return settings.agent, None
        key = settings.session_key(name)
        if not (session := await self._host.store.session(key)):
            if key == settings.session_key("main"):
                return settings.agent, key
            raise OpenClawError(f'There is no session "{name}". See: openclaw sessions')
        if agent and session.agent != settings.agent:
            raise OpenClawError(f'That session belongs to "{session.agent}". Leave out the agent.')
        return session.agent, key
