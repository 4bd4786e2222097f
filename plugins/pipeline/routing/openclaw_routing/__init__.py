"""Chooses the agent and the session for each message."""

import trio

from openclaw import Host, Message, Route, Turn, hookimpl

from .bindings import agents_for, broadcast_list
from .keys import key_for_chat, known_agent, named_session
from .resets import reset_before


@hookimpl(trylast=True)
async def route(message: Message, host: Host) -> list[Route]:
    return [
        Route(
            agent=agent,
            session_key=key,
            queue=message.options.queue or "followup",
            reset_before=reset_before(host.config, agent, message.chat, host.now()),
        )
        for agent, key in await _sessions(host, message)
    ]


async def _sessions(host: Host, message: Message) -> list[tuple[str, str]]:
    config, options = host.config, message.options
    if options.session:
        return [await named_session(host, options.session, options.agent)]
    agents, binding = (
        ([options.agent.lower()], {}) if options.agent else agents_for(config, message)
    )
    scope = binding.get("session", {}).get("dmScope") or config.get("session.dmScope")
    if message.vouched and message.sender.role == "owner":
        scope = "main"  # a terminal or a client is no peer on a platform
    return [(known_agent(config, a), key_for_chat(config, a, message, scope)) for a in agents]


@hookimpl(tryfirst=True)
async def build_context(turn: Turn, host: Host) -> None:
    """In a sequential broadcast, let the agent before this one answer first."""
    if host.config.get("broadcast.strategy") != "sequential" or turn.resumed:
        return
    admission = await host.store.seen(turn.message)
    turn_ids = admission.turn_ids if admission else ()
    if turn.id not in turn_ids[1:] or len(broadcast_list(host.config, turn.message)) < 2:
        return
    at = turn_ids.index(turn.id)
    _, key = (await _sessions(host, turn.message))[at - 1]
    while not await host.store.outcome(turn_ids[at - 1]):
        await trio.sleep(0.1)
        if not (await host.store.backlog(key))["running"]:
            return  # it may be waiting for the very worker that this turn holds
