"""From what a client calls an agent or a session to what the store does."""

from typing import NamedTuple

from openclaw import Config, Host, Session
from openclaw.services import RequestError


class Named(NamedTuple):
    key: str
    agent: str
    session: Session | None


def known_agent(config: Config, agent: str | None) -> str:
    agent = agent.lower() if agent else config.default_agent
    if agent is None or agent not in config.agents:
        cause = f'There is no agent "{agent}"' if agent else "No agent is the default"
        raise RequestError(f"{cause}. Give one of these as agentId: {', '.join(config.agents)}.")
    return agent


async def find_session(host: Host, name: str, agent: str | None) -> Named:
    """`name` is a key, an id, or the last part of a key, such as `main`."""
    session = await host.store.session(name)
    key = session.key if session else name.lower()
    if key.startswith("agent:") and key.count(":") > 1:
        holder = key.split(":")[1]
    elif session:
        holder = session.agent
    else:
        holder = known_agent(host.config, agent)
        key = f"agent:{holder}:{key}"
    if agent and agent.lower() != holder:
        raise RequestError(f'That session belongs to agent "{holder}". Leave out agentId.')
    if not (session := session or await host.store.session(key)):
        known_agent(host.config, holder)
    return Named(key, holder, session)
