"""Which session a request belongs to, and what of its conversation is new to that session."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from openclaw import Block, Entry, Host, OpenClawError, Session, Text

from .agents import agent_named, model_names
from .errors import ApiError
from .fields import shown
from .files import as_blocks
from .question import Question, Said

SESSION_HEADER, AGENT_HEADER = "x-openclaw-session-key", "x-openclaw-agent-id"


@dataclass
class Place:
    agent: str
    key: str
    entries: Sequence[Entry] = ()
    """For the turn to add before its message."""


async def place(host: Host, question: Question, headers: Mapping[str, str], fresh: str) -> Place:
    """Finds or makes the session. `fresh` names it if the request does not."""
    agent = agent_named(host.config, question.model)
    if asked := headers.get(AGENT_HEADER):
        agent = _known(host, asked.lower())
    unnamed = f"{question.family}:{fresh}"
    if question.previous_turn:
        return await _after(host, question, question.previous_turn, agent, unnamed)
    named = headers.get(SESSION_HEADER) or (
        question.user and f"{question.family}-user:{question.user}"
    )
    found = await host.store.session(named) if named and SESSION_HEADER in headers else None
    agent, key = _key(host, found.key if found else (named or unnamed).lower(), agent)
    *earlier, _ = said = question.said
    if not earlier and said[-1].role == "user":
        return Place(agent, key)
    if session := await host.store.session(key):
        answered = [at + 1 for at, one in enumerate(said) if one.role == "assistant"]
        return await _continued(host, session, said[max(answered, default=0) :])
    return await _begun(host, agent, key, (), said)


def _known(host: Host, agent: str | None) -> str:
    if agent is None:
        names = ", ".join(model_names(host.config))
        raise ApiError(f"No agent is the default. Set `model` to one of {names}.", param="model")
    if agent not in host.config.agents:
        raise ApiError(
            f"There is no agent {shown(agent)}. Use one of {', '.join(host.config.agents)}."
        )
    return agent


def _key(host: Host, name: str, agent: str | None) -> tuple[str, str]:
    if name.startswith("agent:") and name.count(":") > 1:
        _, holder, name = name.split(":", 2)
        if agent not in (None, holder):
            raise ApiError(
                f"That session belongs to agent {shown(holder)}. Name that agent, or none."
            )
        agent = holder
    agent = _known(host, agent or host.config.default_agent)
    return agent, f"agent:{agent}:{name}"


async def _after(
    host: Host, question: Question, turn_id: str, agent: str | None, unnamed: str
) -> Place:
    """Goes on in the response's session if nothing was said there since, and else in a copy."""
    store = host.store
    try:
        outcome = await store.outcome(turn_id)
    except OpenClawError:
        outcome = None
    session = outcome and await store.session(outcome.session_id)
    if not session:
        raise ApiError(
            "The previous response is unknown, unfinished or deleted. "
            "Leave out `previous_response_id`, and send the whole conversation.",
            code="previous_response_not_found",
            param="previous_response_id",
        )
    agent, key = _key(host, unnamed, agent or session.agent)
    entries, current = await store.entries(session.id), await store.session(session.key)
    backlog = await store.backlog(session.key)
    busy = backlog["waiting"] or backlog["running"] or backlog["parked"]
    # A command leaves no entry of its own.
    end = max((one.number for one in entries if one.turn_id == turn_id), default=len(entries))
    if current == session and session.agent == agent and end == len(entries) and not busy:
        return await _continued(host, session, question.said)
    return await _begun(host, agent, key, entries[:end], question.said)


async def _continued(host: Host, session: Session, said: Sequence[Said]) -> Place:
    has_results = any(one.role == "tool" for one in said)
    history = await host.store.history(session.id) if has_results else ()
    return Place(session.agent, session.key, await _entries(host, history, said))


async def _begun(
    host: Host, agent: str, key: str, copied: Sequence[Entry], said: Sequence[Said]
) -> Place:
    entries = [*copied, *await _entries(host, copied, said)]
    try:
        await host.store.create_session(key, agent, entries)
    except OpenClawError:
        if not await host.store.session(key):  # else a twin of this request has just made it
            raise
    return Place(agent, key)


async def _entries(host: Host, history: Sequence[Entry], said: Sequence[Said]) -> list[Entry]:
    """All but a user's last message, which the turn adds itself."""
    calls = next((entry.calls for entry in reversed(history) if entry.role == "assistant"), ())
    entries = []
    for one in said[:-1] if said[-1].role == "user" else said:
        calls = tuple(one.calls) if one.role == "assistant" else calls
        tool = next((call.name for call in calls if call.id == one.call_id), None)
        if one.role == "tool" and tool is None:
            raise ApiError(
                f"The result for {shown(one.call_id)} answers no call of the assistant's last "
                "message. Send each result after its call, in the same conversation.",
                code="unknown_tool_call",
            )
        content: list[Block] = [Text(text=one.text)] if one.text.strip() or tool else []
        for file in one.files:
            content += await as_blocks(host, file)
        if content := content + list(one.calls):
            stamp = {"at": host.now(), "call_id": one.call_id, "tool": tool}
            entries.append(Entry.model_validate({"role": one.role, "content": content} | stamp))
    return entries
