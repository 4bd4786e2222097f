"""Gathers the findings: about the config and the plugins, and from every plugin's checks."""

from collections import defaultdict
from contextlib import suppress

import trio

from openclaw import Config, Host, OpenClawError
from openclaw.errors import describe
from openclaw.kit.cli import command_json
from openclaw.kit.client import connect, find_gateway
from openclaw.services import Check, HealthCheck, Risk, Store

Findings = dict[str, list[Risk]]
"""By the check's name. One that passed has an empty list."""
HEALTH_SECONDS = 20


def of_config(config: Config) -> list[Risk]:
    edit = f"Correct it in {config.path}."
    found = []
    for problem in config.check():
        message = problem.message
        if problem.level == "error":
            found += [Risk(id="config.invalid", severity="critical", message=message, remedy=edit)]
        elif problem.level == "warning":
            found += [Risk(id="config.doubtful", severity="warn", message=message, remedy=edit)]
        else:
            remedy = "It has no effect here. Leave it if the original OpenClaw needs it."
            found += [Risk(id="config.unread", severity="info", message=message, remedy=remedy)]
    return found


def of_plugins(config: Config) -> list[Risk]:
    """What `plugins doctor` finds, less what is the config's fault."""
    said = [problem.message.rstrip(".") for problem in config.check()]
    return [
        Risk(
            id="plugins.fault",
            severity="critical" if fault["level"] == "error" else "warn",
            message=f'Plugin "{fault["pluginId"]}" has a fault.'
            if fault["pluginId"]
            else "A plugin that is needed is missing.",
            remedy=fault["message"],
        )
        for fault in command_json("plugins", "doctor")["diagnostics"]
        if not any(fault["message"].startswith(message) for message in said)
    ]


async def of_checks(host: Host) -> Findings:
    findings: Findings = defaultdict(list)
    checks, has_store = host.services(Check), bool(host.services(Store))
    results: dict[int, list[Risk]] = {}

    async def run(number: int) -> None:
        results[number] = list(await checks[number].risks())

    async with trio.open_nursery() as nursery:
        for number in range(len(checks)):
            nursery.start_soon(run, number)
    for number, check in enumerate(checks):
        # Without a store it could not look, and the store's own fault is reported.
        risks = [risk for risk in results[number] if has_store or risk.id != "checks.failed"]
        if risks or not results[number]:
            findings[check.name] += risks
    # These two say what the checks of the same name have said.
    known = {"channels", *(["plugins"] if host.plugin_errors else [])}
    if (problems := await _gateways_problems(host.config)) is None:
        problems = await _own_problems(host)
    for name, text in problems:
        if name not in known:
            findings[name].append(_unhealthy(name, text))
    return findings


async def of_gateway(config: Config) -> list[Risk]:
    """For when no host can open: a gateway runs on through a broken edit."""
    problems = await _gateways_problems(config) or ()
    return [_unhealthy(name, text) for name, text in problems if name != "config"]


def _unhealthy(name: str, text: str) -> Risk:
    return Risk(
        id=f"{name}.health",
        severity="critical" if name in ("gateway", "store") else "warn",
        message=f'The health check "{name}" does not pass.',
        remedy=text,
    )


async def _gateways_problems(config: Config) -> list[tuple[str, str]] | None:
    """None if no gateway runs."""
    gateway = None
    with suppress(OpenClawError):  # the gateway's own check names a wrong setting
        gateway = await find_gateway(config)
    if not gateway:
        return None
    cause = f"It gave no answer in {HEALTH_SECONDS} s."
    with trio.move_on_after(HEALTH_SECONDS):
        try:
            async with connect(gateway, scopes=["operator.read"]) as client:
                health = await client.call("health")
            return [(one["name"], one["message"]) for one in health.get("problems", ())]
        except OpenClawError as error:
            cause = describe(error)
    return [("gateway", f"{cause} See `openclaw logs`, and restart it.")]


async def _own_problems(host: Host) -> list[tuple[str, str]]:
    if not host.services(Store):  # most read it, and its plugin's fault is reported
        return []
    checks = host.services(HealthCheck)
    return [(check.name, text) for check in checks for text in await check.problems()]
