"""`openclaw local pull|list|remove`."""

from typing import Any

import click

from openclaw import OpenClawError
from openclaw.cli import json_option, load_config, show, table

from .extra import require
from .library import DEFAULT_MODEL, Library, Name, Stored, is_path, library_of, readable_size


@click.group()
def local() -> None:
    """Download and manage models that run on this computer."""


@local.command()
@click.argument("name", default=DEFAULT_MODEL)
@json_option
def pull(name: str) -> None:
    """Download a model from Hugging Face.

    NAME is owner/repository, or owner/repository:QUANT to choose a quantisation such as Q8_0.
    With no NAME it is SmolLM2 1.7B: a 3.4 GB download, kept as 1 GB.
    """
    if is_path(name):
        raise OpenClawError(f"A file needs no pull. Use it as it is: --model local/{name}")
    wanted = Name.parse(name)
    require("xllamacpp", "gguf")
    from . import hub, pulling

    config = load_config()
    library = library_of(config)
    if not (model := library.find(wanted)):
        endpoint, token = config.env.get("HF_ENDPOINT"), config.env.get("HF_TOKEN")
        with hub.connect(wanted.repository, endpoint, token) as repository:
            model = pulling.pull(library, wanted, repository)
    show(_facts(library, model), f"local/{model.name} is ready ({readable_size(model.size)}).")


@local.command("list")
@json_option
def list_models() -> None:
    """Show the models on this computer, and unfinished pulls."""
    library = library_of(load_config())
    models = [_facts(library, model) for model in library.pulled() + library.unfinished()]
    rows = [[m["ref"], readable_size(m["bytes"]), m["state"]] for m in models]
    nothing = "There are no local models. Download one with `openclaw local pull`."
    show({"models": models}, table(["Model", "Size", "State"], rows) if rows else nothing)


@local.command()
@click.argument("name")
@json_option
def remove(name: str) -> None:
    """Delete a pulled model, or what an unfinished pull has left."""
    library, wanted = library_of(load_config()), Name.parse(name)
    models = [one for one in library.pulled() + library.unfinished() if wanted.covers(one.name)]
    if not models:
        raise OpenClawError(f"{wanted} is not on this computer. See: openclaw local list")
    if len(quants := sorted({str(model.name.quant) for model in models})) > 1:
        raise OpenClawError(f"{wanted} is here as {' and '.join(quants)}. Name one: {wanted}:QUANT")
    ref, freed = f"local/{models[0].name}", sum(model.size for model in models)
    with library.changing(wanted):
        for model in models:
            library.delete(model.folder)
    show({"removed": ref, "bytes": freed}, f"Removed {ref}, which frees {readable_size(freed)}.")


def _facts(library: Library, model: Stored) -> dict[str, Any]:
    is_ready = not model.folder.is_relative_to(library.partial)
    return {
        "ref": f"local/{model.name}",
        "state": "ready" if is_ready else "unfinished",
        "path": str(model.file if is_ready else model.folder),
        "bytes": model.size,
    }
