"""Chooses the agent and the session for each message."""

from collections.abc import AsyncIterator

from openclaw import Host, Message, Route, Turn, hookimpl
from openclaw.kit.chats import account_id, known_agent
from openclaw.services import Check, Risk

from .bindings import agents_for, named_agents
from .keys import key_for_chat, named_session
from .resets import reset_before
from .sequence import chained, wait_in_line


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host = host

    @hookimpl
    async def lifespan(self) -> AsyncIterator[Check]:
        yield Check(name="routing", check=self._faults)

    async def _faults(self) -> list[Risk]:
        config = self._host.config
        return [
            Risk(
                id="routing.agent",
                severity="critical",
                message=f'{path} names agent "{agent}", which does not exist. Its chats fail.',
                remedy=f"Correct it, or run: openclaw agents add {agent}",
            )
            for path, agent in named_agents(config)
            if agent not in config.agents
        ]

    @hookimpl(trylast=True)
    async def route(self, message: Message) -> list[Route]:
        config = self._host.config
        routes = [
            Route(
                agent=agent,
                session_key=key,
                queue=message.options.queue or "followup",
                reset_before=reset_before(config, agent, message.chat, self._host.now()),
            )
            for agent, key in await _sessions(self._host, message)
        ]
        in_order = config.get("broadcast.strategy") == "sequential"
        return chained(message, routes) if in_order else routes

    @hookimpl(tryfirst=True)
    async def build_context(self, turn: Turn) -> None:
        await wait_in_line(self._host, turn)


async def _sessions(host: Host, message: Message) -> list[tuple[str, str]]:
    config, options = host.config, message.options
    asked = account_id(options.agent) if options.agent else None
    if options.session:
        return [await named_session(host, options.session, asked)]
    agents, binding = ([asked], {}) if asked else agents_for(config, message)
    scope = binding.get("session", {}).get("dmScope") or config.get("session.dmScope")
    if message.vouched and message.sender.role == "owner":
        scope = "main"  # a terminal or a client is no peer on a platform
    return [(known_agent(config, a), key_for_chat(config, a, message, scope)) for a in agents]
