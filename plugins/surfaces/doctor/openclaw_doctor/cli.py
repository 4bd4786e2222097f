"""`openclaw doctor`."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, field

import click
import trio

from openclaw import Config, ConfigError, Host
from openclaw.cli import json_option, load_config, show
from openclaw.kit.cli import usable_config
from openclaw.services import Risk

from .examining import Findings, of_checks, of_config, of_gateway, of_plugins
from .mending import is_safe, mend

COLOURS = {"critical": "red", "warn": "yellow", "info": "cyan"}


@dataclass
class Report:
    findings: Findings = field(default_factory=dict)
    complete: bool = False
    changes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    redact: Callable[[str], str] = str


@click.command()
@click.option(
    "--fix", "--repair", "fix", is_flag=True, help="Mend what is safe to, after a config backup."
)
@click.option("--lint", is_flag=True, help="Exit with 1 for a warning too.")
@click.option("--yes", is_flag=True, hidden=True, expose_value=False)
@click.option("--non-interactive", is_flag=True, hidden=True, expose_value=False)
@json_option
def doctor(fix: bool, lint: bool) -> None:
    """Check the config, models, channels, sandbox, store, file modes, ports and plugins.

    Each finding comes with its remedy. The exit code is 1 if one is critical.
    """
    with _without_warnings(), redirect_stdout(sys.stderr):  # a plugin may print
        report = _examine(fix)
    rows = [(name, risk) for name, risks in sorted(report.findings.items()) for risk in risks]
    rows.sort(key=lambda row: [*COLOURS].index(row[1].severity))
    counts = {level: sum(risk.severity == level for _, risk in rows) for level in COLOURS}
    ok = not (counts["critical"] or report.failures or (lint and counts["warn"]))
    passed = sorted(name for name, risks in report.findings.items() if not risks)
    findings = [
        {"check": name, "id": risk.id, "severity": risk.severity, "fixable": is_safe(risk)}
        | {"message": report.redact(risk.message), "remedy": report.redact(risk.remedy)}
        for name, risk in rows
    ]
    changes, failures = (
        [*map(report.redact, lines)] for lines in (report.changes, report.failures)
    )
    lines = [*changes, *failures, ""] if changes or failures else []
    for found in findings:
        level = click.style(f"{found['severity']:8}", fg=COLOURS[str(found["severity"])])
        lines += [f"{level}  {found['check']}: {found['message']}", f"{'':8}  {found['remedy']}"]
    lines += [f"{click.style('ok      ', fg='green')}  {', '.join(passed)}"] if passed else []
    fixable = sum(is_safe(risk) for _, risk in rows)
    lines += ["", _verdict(counts, 0 if fix else fixable, complete=report.complete)]
    data = {"ok": ok, "complete": report.complete, "findings": findings, "passed": passed}
    show(data | {"summary": counts, "changes": changes, "failures": failures}, "\n".join(lines))
    if not ok:
        raise click.exceptions.Exit(1)


def _verdict(counts: dict[str, int], fixable: int, *, complete: bool) -> str:
    if not complete:
        return "The other checks need a config that loads. Mend it, and run this again."
    if not (counts["critical"] or counts["warn"]):
        return "Nothing is wrong."
    hint = f" `openclaw doctor --fix` mends {fixable}." if fixable else ""
    return f"{counts['critical']} critical, {counts['warn']} to look at.{hint}"


def _examine(fix: bool) -> Report:
    report = Report()
    try:
        config = load_config()
        report.redact, report.findings["config"] = config.redact, of_config(config)
        trio.run(_examine_host, config, report, fix)
    except ConfigError as error:
        known = report.findings.setdefault("config", [])
        if not any(risk.severity == "critical" for risk in known):
            message, remedy = "It cannot be loaded.", str(error)
            known += [Risk(id="config.broken", severity="critical", message=message, remedy=remedy)]
        with suppress(ConfigError):
            if risks := trio.run(of_gateway, usable_config()):
                report.findings["gateway"] = risks
        return report
    for name, risks in {
        "config": of_config(config.reread()),
        "plugins": of_plugins(config),
    }.items():
        report.findings[name] = risks + report.findings.get(name, [])
    report.complete = True
    return report


async def _examine_host(config: Config, report: Report, fix: bool) -> None:
    async with Host.open(config, serve=None) as host:
        findings = await of_checks(host)
        if fix:
            risks = [risk for risks in findings.values() for risk in risks]
            report.changes, report.failures = mend(config, risks)
            findings = await of_checks(host) if report.changes else findings
        report.findings, report.redact = dict(findings), host.config.redact


@contextmanager
def _without_warnings() -> Iterator[None]:
    """What a host warns of as it opens is among the findings."""
    handlers = [*logging.getLogger("openclaw").handlers]

    def is_news(record: logging.LogRecord) -> bool:
        return not getattr(record, "once", False) and record.name != "openclaw.sandbox"

    for handler in handlers:
        handler.addFilter(is_news)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(is_news)
