"""`openclaw trust`."""

import click

from openclaw import Host, OpenClawError, Session
from openclaw.cli import json_option, show, with_host

from . import wording
from .memory import Memory

session_argument = click.argument("name", metavar="[SESSION]", default="main")


@click.group()
def trust() -> None:
    """See or clear what outside text a session has read."""


@trust.command()
@session_argument
@json_option
@with_host
async def status(host: Host, name: str) -> None:
    """Say what outside text a session has read. SESSION is a key, an id or a name."""
    session = await _find(host, name)
    sources = await Memory(host).sources(session)
    said = wording.status(host.config, sources, f"openclaw trust clear {session.key}")
    show({"sessionKey": session.key, "sources": sources}, said)


@trust.command()
@session_argument
@json_option
@with_host
async def clear(host: Host, name: str) -> None:
    """Stop asking on account of what a session has read so far."""
    session = await _find(host, name)
    sources = await Memory(host).clear(session)
    show({"ok": True, "sessionKey": session.key, "cleared": sources}, wording.cleared(sources))


async def _find(host: Host, name: str) -> Session:
    for key in (name, f"agent:{host.config.default_agent}:{name.lower()}"):
        if session := await host.store.session(key):
            return session
    raise OpenClawError(f'There is no session "{name}". See: openclaw sessions list')
