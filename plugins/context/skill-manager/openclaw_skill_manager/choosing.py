"""The agent and the skill that a command line means."""

from collections.abc import Sequence

import click

from openclaw import Host, OpenClawError
from openclaw.errors import did_you_mean
from openclaw.kit.chats import known_agent
from openclaw.services import SkillCatalog, SkillStatus

agent_option = click.option("--agent", metavar="ID", help="By default, the default agent.")


def chosen_agent(host: Host, agent: str | None) -> str:
    if (agent := agent or host.config.default_agent) is None:
        raise OpenClawError(f"Choose an agent with --agent: {', '.join(host.config.agents)}.")
    return known_agent(host.config, agent)


async def survey(host: Host, agent: str | None) -> Sequence[SkillStatus]:
    return await host.service(SkillCatalog).survey(chosen_agent(host, agent))


def named(statuses: Sequence[SkillStatus], name: str) -> list[SkillStatus]:
    """Those with that name, or else with that folder or command. Strongest first."""
    found = [one for one in statuses if one.skill.name.casefold() == name.casefold()] or [
        one
        for one in statuses
        if name and name in (one.command, one.skill.path and one.skill.path.parent.name)
    ]
    if not found:
        hint = did_you_mean(name, [one.skill.name for one in statuses])
        raise OpenClawError(f'There is no skill "{name}".{hint} See: openclaw skills list')
    return found
