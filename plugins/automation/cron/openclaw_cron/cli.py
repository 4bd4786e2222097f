"""`openclaw cron`."""

import time
from typing import Any

import click

from openclaw.cli import printable, show, table, wants_json
from openclaw.kit.cli import Target, with_target

from . import wording
from .backend import ask, run_and_wait
from .flags import clear_options, fields, job_options
from .shape import Json
from .times import roughly, spell_moment

NOT_RUN = {"not-due": "It is not due.", "already-running": "It is already running."}
job_argument = click.argument("job", metavar="ID")


@click.group()
def cron() -> None:
    """Schedule reminders and recurring jobs. A job's name may stand for its ID."""


@cron.command()
@with_target
async def status(target: Target) -> None:
    """Show how many jobs there are, and when the next is due."""
    found = await ask(target, "cron.status", {})
    lines = [f"Jobs: {found['jobs']} ({found['paused']} paused, {found['running']} running)"]
    if due := found["nextWakeAtMs"]:
        when = spell_moment(due, found["userTimezone"])
        lines.append(f"Next: {when}, {wording.relative(due, _now())}")
    _show(found, "\n".join(lines))


@cron.command("list")
@click.option("--all", "everything", is_flag=True, help="Paused ones too.")
@click.option("--agent", metavar="ID", help="Only this agent's.")
@with_target
async def list_jobs(target: Target, everything: bool, agent: str | None) -> None:
    """List the jobs, soonest first."""
    found = await ask(target, "cron.list", {"includeDisabled": everything, "agentId": agent})
    rows = [
        [
            job["id"],
            _short(job["name"], 28),
            wording.schedule(job, found["userTimezone"]),
            wording.relative(job["state"].get("nextRunAtMs"), _now()),
            wording.relative(job["state"].get("lastRunAtMs"), _now()),
            wording.status(job),
        ]
        for job in found["jobs"]
    ]
    none = "There are no jobs." if everything else "No job is active. Paused ones show with --all."
    headings = ["ID", "Name", "Schedule", "Next", "Last", "Status"]
    _show(found, table(headings, rows) if rows else none)


@cron.command("show")
@job_argument
@with_target
async def show_job(target: Target, job: str) -> None:
    """Show one job."""
    _show_job("Job", await ask(target, "cron.get", {"id": job}))


@cron.command()
@click.argument("schedule", required=False)
@click.argument("text", metavar="[MESSAGE]", required=False)
@job_options
@click.option("--disabled", is_flag=True, help="Add it paused.")
@with_target
async def add(
    target: Target, schedule: str | None, text: str | None, disabled: bool, **flags: Any
) -> None:
    """Add a job: openclaw cron add '0 7 * * *' 'Sum up my mail.'"""
    if schedule and not text and any(flags[name] for name in ("at", "every", "cron")):
        schedule, text = None, schedule
    if text and flags["message"]:
        raise click.UsageError("Give the message once.")
    job = fields(flags | {"message": text or flags["message"], "schedule": schedule})
    _show_job("Added job", await ask(target, "cron.add", job | {"enabled": not disabled}))


@cron.command()
@job_argument
@job_options
@click.option("--enable/--disable", "enabled", default=None, help="Resume or pause it.")
@clear_options
@with_target
async def edit(target: Target, job: str, **flags: Any) -> None:
    """Change a job. What you leave out stays as it is."""
    await _update(target, "Changed job", job, fields(flags))


@cron.command()
@job_argument
@with_target
async def enable(target: Target, job: str) -> None:
    """Resume a job, from its next slot."""
    await _update(target, "Resumed job", job, {"enabled": True})


@cron.command()
@job_argument
@with_target
async def disable(target: Target, job: str) -> None:
    """Pause a job."""
    await _update(target, "Paused job", job, {"enabled": False})


@cron.command()
@job_argument
@with_target
async def rm(target: Target, job: str) -> None:
    """Remove a job. Its runs can be seen for another week."""
    found = await ask(target, "cron.remove", {"id": job})
    show(found, f"Removed job {found['id']}.")


@cron.command()
@job_argument
@click.option("--due", is_flag=True, help="Only if it is due.")
@click.option("--wait", is_flag=True, help="Show its result. Always so with no gateway.")
@with_target
async def run(target: Target, job: str, due: bool, wait: bool) -> None:
    """Run a job now, also a paused one."""
    params, entry = {"id": job, "mode": "due" if due else "force"}, None
    if wait or not target.endpoint:
        queued, entry = await run_and_wait(target, params)
    else:
        queued = await ask(target, "cron.run", params)
    if not entry:
        began = f"It has begun. See: openclaw cron runs {queued.get('runId', '').split(':')[0]}"
        show(queued, NOT_RUN.get(queued.get("reason", ""), began))
        return
    failed = entry["status"] != "ok" or "deliveryError" in entry
    lines = [f"Run: {entry['status']}. Delivery: {wording.delivery(entry)}."]
    lines += [entry[key] for key in ("summary", "error", "deliveryError") if key in entry]
    show(queued | entry | {"ok": not failed}, "\n".join(lines))
    if failed:
        raise click.exceptions.Exit(1)


@cron.command()
@click.argument("job", metavar="[ID]", required=False)
@click.option("--id", "named", metavar="ID", help="The same as the argument.")
@click.option("--run-id", help="Only this run.")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True)
@with_target
async def runs(
    target: Target, job: str | None, named: str | None, run_id: str | None, limit: int
) -> None:
    """Show a job's latest runs, or those of all jobs."""
    found = await ask(target, "cron.runs", {"id": job or named, "runId": run_id, "limit": limit})
    rows = [
        [
            entry["jobId"],
            spell_moment(entry["runAtMs"], found["userTimezone"]),
            roughly(entry["durationMs"]),
            entry["status"] + (", late" if entry.get("late") else ""),
            wording.delivery(entry),
            wording.gist(entry) if entry["status"] == "error" else _short(wording.gist(entry), 60),
        ]
        for entry in found["entries"]
    ]
    headings = ["Job", "Began", "Took", "Run", "Delivery", "Result"]
    show(found, table(headings, rows) if rows else "There are no runs yet.")


for alias, command in {"create": add, "get": show_job, "remove": rm, "delete": rm}.items():
    cron.add_command(
        click.Command(alias, callback=command.callback, params=command.params, hidden=True)
    )


async def _update(target: Target, heading: str, job: str, patch: Json) -> None:
    _show_job(heading, await ask(target, "cron.update", {"id": job, "patch": patch}))


def _show_job(heading: str, job: Json) -> None:
    zone, state, origin = job["userTimezone"], job["state"], job["origin"]
    maker = "the config" if origin.get("declared") else f"{origin['role']} {origin['sender']}"
    facts = {
        "Schedule": wording.schedule(job, zone),
        "Next": wording.upcoming(job, zone, _now()),
        "Message": wording.words(job),
        "Session": job["sessionTarget"],
        "Agent": job.get("agentId"),
        "Model": job["payload"].get("model"),
        "Fallbacks": _names(job["payload"].get("fallbacks")),
        "Tools": _names(job["payload"].get("toolsAllow")),
        "Answers to": wording.destination(job),
        "Made by": None if origin.get("channel") == "cron" else maker,
        "Had read": origin.get("untrusted"),
        "Status": wording.status(job),
        "Last error": state.get("lastError") or state.get("lastDeliveryError"),
    }
    lines = [f"  {name + ':':<12}{' '.join(text.split())}" for name, text in facts.items() if text]
    _show(job, "\n".join([f"{heading} {job['id']}: {job['name']}", *lines]))


def _show(found: Json, text: str) -> None:
    show(found, text)
    for warning in () if wants_json() else found["warnings"]:
        click.echo(f"warning: {printable(warning)}", err=True)


def _names(names: list[str] | None) -> str | None:
    return None if names is None else ", ".join(names) or "none"


def _short(text: str, width: int) -> str:
    return text if len(text := " ".join(text.split())) <= width else f"{text[: width - 1]}…"


def _now() -> int:
    return round(time.time() * 1000)
