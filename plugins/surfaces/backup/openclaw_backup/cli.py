"""`openclaw backup`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from openclaw import Config, OpenClawError
from openclaw.cli import json_option, load_config, show
from openclaw.kit.cli import any_config
from openclaw.kit.places import real_path
from openclaw.kit.times import milliseconds, stamp

from . import archive, creating, restoring
from .archive import Manifest
from .contents import CONFIG, Contents

ARCHIVE = click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
PLACE = click.Path(path_type=Path)


@click.group()
def backup() -> None:
    """Make, check and restore backups."""


@backup.command()
@click.option("--output", type=PLACE, help="A folder, or a file that ends in .tar.gz or .tgz.")
@click.option("--dry-run", is_flag=True, help="Only say what would be backed up.")
@click.option("--verify", "verifies", is_flag=True, help="Read the archive back.")
@click.option("--only-config", is_flag=True, help="Only the config and its includes.")
@click.option("--no-include-workspace", is_flag=True, help="Leave the workspaces out.")
@click.option("--no-include-database", is_flag=True, help="Leave PostgreSQL out.")
@json_option
def create(
    *,
    output: Path | None,
    dry_run: bool,
    verifies: bool,
    only_config: bool,
    no_include_workspace: bool,
    no_include_database: bool,
) -> None:
    """Write a backup. The gateway may go on running."""
    config = load_config()
    with _explained("No backup was made"):
        contents = Contents(config, workspaces=not no_include_workspace, only_config=only_config)
        sources = [str(path) for path in contents.roots.values() if path.exists()]
        if not sources:
            raise OpenClawError(
                f"There is nothing to back up in {config.state_dir}. Check --profile."
            )
        file = _output(config, contents, output)
        facts = {"archivePath": file, "sources": sources, "dryRun": dry_run}
        if dry_run:
            show(facts, "\n  ".join([f"It would write {file} from:", *sources]))
            return
        manifest = creating.create(config, contents, file, database=not no_include_database)
        if verifies:
            archive.read(file)
    said = f"Wrote {'and verified ' * verifies}{file}. It holds your keys: keep it private."
    _report(manifest, facts | {"verified": verifies}, said, contents.notes)


@backup.command()
@ARCHIVE
@json_option
def verify(file: Path) -> None:
    """Check that a backup is whole and unchanged."""
    with _explained("The backup was not checked"):
        manifest = archive.read(file)
    _report(manifest, {"archivePath": file, "ok": True}, f"{file} is whole.", [])


@backup.command()
@ARCHIVE
@click.option("--target", type=PLACE, help="An empty folder, in place of the state folder.")
@json_option
def restore(file: Path, target: Path | None) -> None:
    """Put a backup into the state folder. What it replaces is set aside."""
    config = any_config()
    state = target.absolute() if target else config.state_dir
    with _explained("The backup was not restored"):
        if target and target.exists() and (target.is_file() or any(target.iterdir())):
            raise OpenClawError(f"{target} is not empty. Give --target a new or an empty folder.")
        if target:
            archive.read(file)  # or a bad archive would leave it no longer empty
        restored = restoring.restore(file, state, dict(os.environ))
    notes = restored.notes
    if restored.set_aside:
        notes.append(f"What was there is now in {restored.set_aside}")
    if target:
        notes.append(f"To use it, set OPENCLAW_STATE_DIR to {state}")
    if os.environ.get("OPENCLAW_CONFIG_PATH") and config.path != state / CONFIG:
        notes.append(f"The config is {state / CONFIG}. To use it, unset OPENCLAW_CONFIG_PATH.")
    facts = {"archivePath": file, "targetPath": state, "setAside": restored.set_aside}
    _report(restored.manifest, facts, f"Restored into {state}", notes)


def _output(config: Config, contents: Contents, chosen: Path | None) -> Path:
    folder = chosen or Path.cwd()
    if not chosen and contents.name_of(real_path(folder)) is not None:
        folder = config.home
    if folder.name.endswith((".tar.gz", ".tgz")) or folder.is_file():
        file = folder.absolute()
    else:
        now = datetime.now().astimezone().isoformat(timespec="milliseconds").replace(":", "-")
        file = folder.absolute() / f"{now}-openclaw-backup.tar.gz"
    if os.path.lexists(file):
        raise OpenClawError(f"{file} exists, and is never overwritten. Choose another --output.")
    if contents.name_of(real_path(file)) is not None:
        raise OpenClawError(f"{file} is inside what is backed up. Choose another --output.")
    return file


def _report(manifest: Manifest, facts: dict[str, Any], said: str, notes: list[str]) -> None:
    files = sum(item.kind == "file" for item in manifest.items.values())
    made = stamp(manifest.created_at)
    facts |= {
        "createdAt": milliseconds(manifest.created_at),
        "files": files,
        "store": manifest.store,
    }
    about = f"Files: {files}, from {manifest.state_dir} on {made}"
    show(facts | {"notes": notes}, "\n".join([said, about, *notes]))


@contextmanager
def _explained(result: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        raise OpenClawError(
            f"{result}: {error.strerror or error}{where}. Check the free space and the permissions."
        ) from error
