"""`openclaw migrate`."""

import fcntl
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click

from openclaw import Config, OpenClawError
from openclaw.cli import json_option, load_config, show
from openclaw.files import expand_home

SIGNS = (
    "openclaw.json",
    "clawdbot.json",
    "moltbot.json",
    "agents",
    "state",
    "credentials",
    "cron",
    "exec-approvals.json",
    "workspace/SOUL.md",
    "skills",
)


@click.command()
@click.option("--from", "folder", metavar="DIR", help="The original's state folder, if not ours.")
@click.option("--dry-run", is_flag=True, help="Only say what would be imported.")
@json_option
def migrate(folder: str | None, dry_run: bool) -> None:
    """Import conversations, keys, senders and jobs from the original OpenClaw.

    Its files are never changed, and running this again brings only what is new.
    """
    import trio

    from . import steps
    from .report import as_text

    config = load_config()
    source = _source(config, folder)
    with tempfile.TemporaryDirectory() if dry_run else _own_scratch(config) as scratch:
        facts = trio.run(partial(steps.migrate, config, source, Path(scratch), write=not dry_run))
    show(facts, as_text(facts))


def _source(config: Config, folder: str | None) -> Path:
    source = expand_home(folder).resolve() if folder else config.state_dir.resolve()
    if not any((source / sign).exists() for sign in SIGNS):
        below = source / ".openclaw"
        remedy = f"Try --from {below}" if below.is_dir() else "Name its state folder with --from."
        fault = "holds nothing of OpenClaw's" if source.is_dir() else "is not a folder"
        raise OpenClawError(f"{source} {fault}. {remedy}")
    if source == config.state_dir.resolve():
        return config.state_dir
    if config.state_dir.resolve().is_relative_to(source):
        raise OpenClawError(
            f"Our state folder is inside {source}, which must not be changed. "
            "Set OPENCLAW_STATE_DIR to another."
        )
    return source


@contextmanager
def _own_scratch(config: Config) -> Iterator[str]:
    """It gets copies of secrets, so it is where the next run finds what a killed one left."""
    (path := config.data_dir() / "migrate.lock").touch(mode=0o600)
    with path.open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OpenClawError("Another import is running here. Wait for it to end.") from None
        shutil.rmtree(config.data_dir("migrating"))
        try:
            yield str(config.data_dir("migrating"))
        finally:
            shutil.rmtree(config.data_dir("migrating"))
