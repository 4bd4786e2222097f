"""`openclaw speech`."""

import shutil
from pathlib import Path

import click

from openclaw import OpenClawError
from openclaw.cli import json_option, load_config, show, table

from . import library


@click.group()
def speech() -> None:
    """Manage the models that transcribe on this computer."""


@speech.command()
@click.argument("model", default=library.USUAL)
@json_option
def pull(model: str) -> None:
    """Download MODEL: tiny, base, small (the default), medium or large-v3."""
    config = load_config()
    folder = library.folder_of(config, model)
    library.require_extra()
    source = None
    if not library.is_whole(folder):
        from . import pulling

        try:
            source = pulling.pull(config, model, folder)
        except OSError as error:
            remedy = f"Check the permissions and free space of {folder.parent}."
            raise OpenClawError(f"{model} could not be saved ({error}). {remedy}") from error
    said = (
        f"{model} is ready ({_megabytes(folder)} MB). Unless tools.media.audio.models says "
        f"otherwise, recordings are transcribed by {library.best(config)}."
    )
    show({"model": model, "path": folder, "downloadedFrom": source}, said)


@speech.command("list")
@json_option
def list_models() -> None:
    """List the models that are downloaded."""
    config = load_config()
    folders = {name: library.folder_of(config, name) for name in library.downloaded(config)}
    models = [
        {"model": name, "megabytes": _megabytes(path), "default": name == library.best(config)}
        for name, path in folders.items()
    ]
    rows = [[m["model"], m["megabytes"], "default" if m["default"] else ""] for m in models]
    nothing = "No speech model is downloaded. Run: openclaw speech pull"
    show({"models": models}, table(["Model", "MB", "Tags"], rows) if rows else nothing)


@speech.command()
@click.argument("model")
@json_option
def remove(model: str) -> None:
    """Delete MODEL."""
    if not (folder := library.folder_of(load_config(), model)).exists():
        raise OpenClawError(f"{model} is not downloaded. See: openclaw speech list")
    shutil.rmtree(folder)
    show({"removed": model}, f"Removed {model}.")


def _megabytes(folder: Path) -> int:
    return round(sum(file.stat().st_size for file in folder.iterdir()) / 10**6)
