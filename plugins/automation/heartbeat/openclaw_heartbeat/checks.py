"""For `openclaw health` and `openclaw security audit`."""

from contextlib import suppress

import trio

from openclaw import Host, OpenClawError
from openclaw.kit import times
from openclaw.kit.automation import owners_chats
from openclaw.services import Risk

from .checklist import NAME, misspelt, read_checklist
from .destination import target
from .settings import Settings
from .settling import FAILURES_TO_MENTION
from .state import Records


async def problems(host: Host, records: Records) -> list[str]:
    found = []
    for agent in host.config.agents:
        settings, state = Settings(host.config, agent), await records.of(agent)
        causes = await _obstacles(host, settings) if settings.every else []
        if state.failures >= FAILURES_TO_MENTION and (settings.every or state.news):
            causes.append(f"It has failed {state.failures} times in a row: {state.error}")
        found += [f'Agent "{agent}": {cause}' for cause in causes]
    return found


async def _obstacles(host: Host, settings: Settings) -> list[str]:
    found, zone = [], settings["activeHours.timezone"]
    if zone not in ("user", "local") and not times.zone(zone):
        found.append(f'activeHours.timezone "{zone}" is no zone. Write one like Europe/Berlin.')
    if settings["activeHours.start"].zfill(5) == settings["activeHours.end"].zfill(5):
        found.append("activeHours ends as it starts, so it never beats. For all day, remove it.")
    workspace = host.config.workspace(settings.agent)
    for path in await trio.to_thread.run_sync(misspelt, workspace, abandon_on_cancel=True):
        found.append(f"{path} is not read. Rename it to {NAME}.")
    try:
        if await read_checklist(host.config, settings.agent):
            await target(host, settings)
    except OpenClawError as error:
        found.append(str(error))
    return found


async def risks(host: Host) -> list[Risk]:
    found, owners = [], {chat.key for chat in await owners_chats(host)}
    for agent in host.config.agents:
        with suppress(OpenClawError):  # then nothing is sent
            chat = await target(host, Settings(host.config, agent))
            if chat and chat.key not in owners:
                found.append(
                    Risk(
                        id="heartbeat.audience",
                        severity="warn",
                        message=f'The heartbeat of "{agent}" works with your rights, and reports '
                        f"to {chat.channel} chat {chat.id}, which others may read.",
                        remedy='Set its target to "owner", or keep private matter out of '
                        "HEARTBEAT.md and its news.",
                    )
                )
    return found
