"""Whether guests' tools have a sandbox, and what it lets through."""

from collections.abc import Iterator

from openclaw import Chat, Config, Host, Message, OpenClawError, Route, Sender, Session, Turn
from openclaw.services import Confinement, Risk

from .access import may_have_guests


async def risks(host: Host) -> list[Risk]:
    config, found, failures = host.config, list[Risk](), set[str]()
    guests = may_have_guests(config)
    for agent in config.agents:
        found += _holes(config, agent, guests=guests)
        try:
            await host.service(Confinement).walls(_guests_turn(config, agent))
        except OpenClawError as error:
            failures.add(str(error).removeprefix("This turn needs a sandbox, and none works. "))
    message = "No sandbox works, so guests and groups get no file or shell tools."
    return found + [
        Risk(id="sandbox.none", severity="warn" if guests else "info", message=message, remedy=why)
        for why in sorted(failures)
    ]


def _guests_turn(config: Config, agent: str) -> Turn:
    """It is never run. Asking for its walls tries the back end for real."""
    key, chat = f"agent:{agent}:security-audit", Chat(channel="security-audit", id="probe")
    return Turn(
        id="security-audit",
        message=Message(id="probe", chat=chat, sender=Sender(id="probe")),
        route=Route(agent=agent, session_key=key),
        session=Session(key=key, id="security-audit", agent=agent, created_at=0, updated_at=0),
        workspace=config.workspace(agent),
    )


def _holes(config: Config, agent: str, *, guests: bool) -> Iterator[Risk]:
    def risk(name: str, can: str, remedy: str, *, grave: bool = False) -> Risk:
        return Risk(
            id=f"sandbox.{name}",
            severity="info" if not guests else "critical" if grave else "warn",
            message=f"A guest of agent {agent} could {can}.",
            remedy=remedy,
        )

    if config.for_agent(agent, "sandbox.docker.network", "none") != "none":
        can = "use the network from the sandbox, private addresses included"
        yield risk("network", can, 'Set sandbox.docker.network to "none".', grave=True)
    if config.for_agent(agent, "sandbox.workspaceAccess") == "rw":
        can = "change files in the workspace, which the owner's turns read and run"
        yield risk("workspace", can, 'Set sandbox.workspaceAccess to "ro" or "none".', grave=True)
    for holder in (("agents", "defaults"), ("agents", "entries", agent)):
        for bind in config.get((*holder, "sandbox", "docker", "binds"), ()):
            if not bind.endswith(":ro"):
                can = f"write to {bind.partition(':')[0]}"
                yield risk("binds", can, 'End that entry of sandbox.docker.binds with ":ro".')
    grants = config.settings("sandbox").get("grants", {})
    if granted := grants.get(agent, grants.get("*")):
        can = f"reach the owner's {' and '.join(granted)} files"
        yield risk("grants", can, "Empty plugins.entries.sandbox.config.grants.")
