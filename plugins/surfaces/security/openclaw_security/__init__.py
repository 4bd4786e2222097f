"""Finds risky settings and file modes."""

from collections.abc import AsyncIterator, Sequence
from functools import partial
from importlib import import_module

from openclaw import Host, hookimpl
from openclaw.services import Risk, SecurityCheck

AREAS = ("access", "gateway", "guards", "sandbox", "files", "workspace")


@hookimpl
async def lifespan(host: Host) -> AsyncIterator[list[SecurityCheck]]:
    yield [SecurityCheck(name=area, check=partial(_check, host, area)) for area in AREAS]


async def _check(host: Host, area: str) -> Sequence[Risk]:
    """Every host loads this plugin, and few run a check."""
    risks: Sequence[Risk] = await import_module(f"{__name__}.{area}").risks(host)
    return risks
