"""Chooses the agent and the session for each message."""

from openclaw import Host, Message, OpenClawError, Route, Sender, hookimpl


@hookimpl(trylast=True)
async def route(message: Message, sender: Sender, host: Host) -> Route:
    options, chat = message.options, message.chat
    private = sender.role == "owner" and chat.kind == "direct"
    name = options.session or ("main" if private else f"{chat.channel}:{chat.kind}:{chat.id}")
    if session := await host.store.session(name):
        name = session.key
    agent = options.agent and options.agent.lower()
    if name.lower().startswith("agent:") and name.count(":") > 1:
        _, holder, name = name.split(":", 2)
        if agent not in (None, holder.lower()):
            raise OpenClawError(f'That session belongs to agent "{holder}". Leave out the agent.')
        agent = holder.lower()
    agent = agent or host.config.default_agent
    if agent not in host.config.agents:
        cause = f'There is no agent "{agent}"' if agent else "No agent is the default"
        raise OpenClawError(f"{cause}. Name one of: {', '.join(host.config.agents)}.")
    key = session.key if session else f"agent:{agent}:{name.lower()}"
    return Route(agent=agent, session_key=key, queue=options.queue or "followup")
