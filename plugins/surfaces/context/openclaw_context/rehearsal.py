"""Runs a real turn up to its model call, in a second host whose store forgets.

So the request is made by the same plugins as the next real one, and none of them has to know.
"""

import uuid
from collections.abc import AsyncIterator
from typing import NamedTuple

from pydantic import SecretStr

from openclaw import (
    Chat,
    Host,
    Message,
    Model,
    ModelRequest,
    ModelResponse,
    Next,
    OpenClawError,
    Options,
    Route,
    Sender,
    Session,
    hookimpl,
)
from openclaw.services import Job

from .scratch import Scratch

OWNER, CHAT = Sender(id="owner", role="owner"), Chat(channel="cli", id="local")
NOWHERE = "about:blank"
LEFT_OUT = ("budget", "diagnostics-otel", "json-logs")
"""They would refuse a call that is never made, report it, or take the real host's log over."""


class Rehearsed(NamedTuple):
    session: Session
    request: ModelRequest
    calls_before: list[str]
    """The purposes of the calls that plugins would make first, such as `summary`."""


class Stage:
    """Stands in for the store and for every provider."""

    def __init__(self, store: Scratch) -> None:
        self._store = store
        self.request: ModelRequest | None = None
        self.calls_before: list[str] = []

    @hookimpl
    async def lifespan(self) -> AsyncIterator[Scratch]:
        yield self._store

    @hookimpl(tryfirst=True)
    async def select_model(self, call_next: Next) -> Model | None:
        """With an address, no local server is started."""
        if not (models := await call_next()):
            return None
        first: Model = models[0]
        return first.model_copy(update={"base_url": first.base_url or NOWHERE})

    @hookimpl(specname="call_model", tryfirst=True)
    async def spare_the_keys(self, request: ModelRequest, call_next: Next) -> ModelResponse | None:
        keyed = request.model_copy(update={"api_key": SecretStr(NOWHERE)})
        response: ModelResponse | None = await call_next(request=keyed)
        return response

    @hookimpl(tryfirst=True)
    async def call_model(self, request: ModelRequest) -> None:
        if request.purpose == "turn":
            self.request = self.request or request
        else:
            self.calls_before.append(request.purpose)
        raise OpenClawError("A preview of the context calls no model.")


async def rehearse(
    host: Host, session: str | None, agent: str | None, like: Message | None = None
) -> Rehearsed:
    """For a message with no words, from the sender of `like` or else the session's last one."""
    stage = Stage(scratch := Scratch(host.store))
    chosen, *others = _store_plugins(host)
    plugins = {name: object() for name in (*LEFT_OUT, *others)} | {chosen: stage}
    async with Host.open(host.config, plugins=plugins, now=host.now, drain_seconds=0) as second:
        route = await _route(second, scratch, Options(session=session, agent=agent))
        found = await _session(host, route, named=session if like is None else None)
        blank = {"id": uuid.uuid4().hex, "text": "", "attachments": (), "quoted": ""}
        message = (like or await _last_speaker(host, found)).model_copy(update=blank)
        await scratch.offer(job := Job(id=uuid.uuid4().hex, message=message, route=route), found)
        second.wake()
        outcome = await second.outcome(job.id)
    if stage.request is None:
        raise OpenClawError(f"No request would be sent: {outcome.reply.text}")
    return Rehearsed(found, stage.request, list(dict.fromkeys(stage.calls_before)))


def _store_plugins(host: Host) -> list[str]:
    """The chosen one first, since `plugins.slots` may ask for it by name."""
    offering = [p.id for p in host.config.plugins if "Store" in p.manifest.get("services", ())]
    chosen = host.config.get("plugins.slots.store")
    return list(dict.fromkeys([*([chosen] if chosen else []), *offering, "rehearsal"]))


async def _route(second: Host, scratch: Scratch, options: Options) -> Route:
    probe = Message(
        id=uuid.uuid4().hex, chat=CHAT, sender=OWNER, text="Hello", vouched=True, options=options
    )
    admission = await second.receive(probe)
    if not scratch.accepted:
        raise OpenClawError(admission.reason)
    return scratch.accepted[0].route


async def _session(host: Host, route: Route, named: str | None) -> Session:
    found = await host.store.session(route.session_key)
    if named and not found:
        raise OpenClawError(f'There is no session "{named}". See: openclaw sessions')
    if found and found.updated_at >= (route.reset_before or 0):
        return found
    return Session(
        key=route.session_key,
        id=str(uuid.uuid4()),
        agent=route.agent,
        created_at=host.now(),
        updated_at=host.now(),
        chat=found.chat if found else None,
        settings=found.settings if found else {},
    )


async def _last_speaker(host: Host, session: Session) -> Message:
    senders = (entry.sender for entry in reversed(await host.store.history(session.id)))
    chat, sender = session.chat or CHAT, next(filter(None, senders), OWNER)
    on_a_platform = host.config.get(("channels", chat.channel)) is not None
    return Message(id="", chat=chat, sender=sender, vouched=not on_a_platform)
