"""`openclaw skills install`, `update` and `remove`."""

import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from openclaw import Host, OpenClawError
from openclaw.cli import json_option, printable, show, wants_json, with_host
from openclaw.services import SkillStatus

from . import installed, planning, sources
from .choosing import agent_option, chosen_agent, named, survey
from .planning import Plan

Json = dict[str, Any]
SHORTEST_HASH = 12
_OPTIONS = (
    click.option("--version", help="A version on ClawHub, or a git branch, tag or commit."),
    click.option("--force", is_flag=True, help="Replace local edits too. A copy is kept."),
    click.option("--accept", metavar="SHA256", help="Ask nothing if the content has this hash."),
    click.option("--yes", "-y", is_flag=True, help="Ask nothing, whatever the content."),
    click.option("--dry-run", is_flag=True, help="Only show the review."),
    agent_option,
    json_option,
)


def _writing_options(command: Any) -> Any:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@click.command()
@click.argument("source")
@click.option("--global", "everywhere", is_flag=True, help="For all agents.")
@_writing_options
@with_host
async def install(
    host: Host, /, source: str, everywhere: bool, version: str | None, agent: str | None, **how: Any
) -> None:
    """Install from a folder, a zip, a git URL[#subfolder] or a name on ClawHub. Nothing is run."""
    config = host.config
    agent = chosen_agent(host, agent or (config.agents[0] if everywhere else None))
    root = (config.state_dir if everywhere else config.workspace(agent)) / "skills"
    got = await sources.download(config, sources.recognise(config, source, version, local=True))
    outcome = await _settle(host, agent, await planning.plan(host, agent, got, root), **how)
    _finish(outcome, [outcome])


@click.command()
@click.argument("name", required=False)
@click.option("--all", "every", is_flag=True, help="Every skill that was installed.")
@_writing_options
@with_host
async def update(
    host: Host, /, name: str | None, every: bool, version: str | None, agent: str | None, **how: Any
) -> None:
    """Get a skill again from where it came, and review what has changed."""
    if bool(name) == every or (every and version):
        raise click.UsageError("Name one skill, or give --all without --version.")
    agent, statuses = chosen_agent(host, agent), await survey(host, agent)
    chosen = named(statuses, name) if name else statuses
    folders = [status.skill.path.parent for status in chosen if status.skill.path]
    origins = {folder: origin for folder in folders if (origin := installed.origin_of(folder))}
    if name and not origins:
        raise OpenClawError(
            f"There is no record of where {name} came from. Run: openclaw skills install SOURCE"
        )
    outcomes = []
    for folder, origin in origins.items():
        try:
            outcomes.append(await _update(host, agent, folder, origin, version, how))
        except OpenClawError as error:
            if name:
                raise
            outcomes.append(_outcome(folder, "failed", f"{folder.name}: {error}"))
    _finish({"skills": outcomes}, outcomes)


async def _update(
    host: Host, agent: str, folder: Path, origin: installed.Origin, version: str | None, how: Json
) -> Json:
    # A git branch is followed. On ClawHub, an update is to the latest version.
    version = version or (origin.source.version if origin.source.kind == "git" else None)
    got = await sources.download(host.config, replace(origin.source, version=version))
    if got.package.digest == origin.digest and not how["force"]:
        return _outcome(folder, "current", f"{folder.name} is up to date.")
    plan = await planning.plan(host, agent, got, folder.parent, folder.name)
    return await _settle(host, agent, plan, **how)


@click.command()
@click.argument("name")
@agent_option
@json_option
@with_host
async def remove(host: Host, name: str, agent: str | None) -> None:
    """Move a skill into the hidden folder .removed beside it."""
    config, skill = host.config, named(await survey(host, agent), name)[0].skill
    roots = [config.workspace(chosen_agent(host, agent)) / "skills", config.state_dir / "skills"]
    folder = skill.path.parent if skill.path else Path("/")
    if not (root := next((root for root in roots if root in folder.parents), None)):
        switch = shlex.quote(f'skills.entries["{skill.key or skill.name}"].enabled')
        raise OpenClawError(
            f"{skill.name} is not in a folder that `install` manages ({skill.source}). "
            f"Switch it off: openclaw config set {switch} false"
        )
    kept = installed.set_aside(folder, root)
    show({"name": skill.name, "kept": kept}, f"Removed {skill.name}. Its files are now in {kept}")


async def _settle(
    host: Host, agent: str, plan: Plan, *, force: bool, accept: str | None, yes: bool, dry_run: bool
) -> Json:
    """Show the review, get consent where that is needed, and write."""
    review, folder = plan.review, plan.folder
    name, digest = review.skill.name, review.download.package.digest

    def outcome(status: str, message: str) -> Json:
        return _outcome(folder, status, message) | {"review": review.facts}

    if plan.changes_nothing:
        return outcome("current", f"{name} is up to date.")
    _say(review.text)
    if dry_run:
        return outcome("reviewed", "Nothing was written.")
    if plan.edited and not force:
        cause = f"{folder} has local edits, or was not installed from there."
        return outcome("refused", f"{cause} Add --force to replace it; a copy is kept.")
    if accept and not (len(accept) >= SHORTEST_HASH and digest.startswith(accept.lower())):
        return outcome("refused", f"{name} does not have the hash {accept}. Review it again.")
    if (review.flagged or plan.old) and not (yes or accept or _agrees(f"Install {name}?")):
        remedy = f"If the review is fine, add: --accept {digest[:SHORTEST_HASH]}"
        return outcome("refused", f"{name} was not installed. {remedy}")
    kept = await plan.carry_out()
    lines = [f"Installed {name} in {folder}. Nothing was run."]
    lines += [f"What was there is now in {kept}"] if kept else []
    for status in await survey(host, agent):
        lines += _obstacles(status, folder)
    return outcome("installed", "\n".join(lines))


def _obstacles(status: SkillStatus, folder: Path) -> list[str]:
    is_there = status.skill.path and status.skill.path.parent == folder
    return [f"Not ready: {reason}" for reason in status.reasons if is_there]


def _agrees(question: str) -> bool:
    return sys.stdin.isatty() and not wants_json() and click.confirm(question)


def _outcome(folder: Path, status: str, message: str) -> Json:
    _say(message, failed=status in ("refused", "failed"))
    return {"path": str(folder), "status": status, "message": message}


def _say(text: str, *, failed: bool = False) -> None:
    if not wants_json():
        click.echo(printable(text), err=failed)


def _finish(facts: Json, outcomes: list[Json]) -> None:
    show(facts, "" if outcomes else "No skill was installed by `openclaw skills` or `clawhub`.")
    if any(outcome["status"] in ("refused", "failed") for outcome in outcomes):
        raise click.exceptions.Exit(1)
