"""Brings a model from the hub into the library, whole or not at all."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from openclaw import OpenClawError

from .gguf_header import read_header
from .hub import RemoteFile, Repository
from .library import Library, Name, Stored, readable_size
from .plan import Plan, plan_for


def pull(library: Library, name: Name, repository: Repository) -> Stored:
    plan = plan_for(name, repository.files())
    name = Name(name.repository, plan.quant)
    with library.changing(name):
        if model := library.find(name):  # another pull may have just ended
            return model
        work = Stored(name, library.partial / name.repository / plan.quant)
        _check_space(library, work, plan)
        ready = work.folder / "ready"
        ready.mkdir(parents=True, exist_ok=True)
        if plan.descriptions:
            _download_and_convert(library, repository, plan, work.folder, ready / "model.gguf")
        else:
            for stale in set(ready.iterdir()) - {ready / file.name for file in plan.weights}:
                stale.unlink()
            _download(repository, plan.weights, ready)
        try:
            read_header(Stored(name, ready).file)
        except OpenClawError as error:  # its checksum was right, so pulling again would not help
            library.delete(work.folder)
            raise OpenClawError(
                f"What the hub holds as {name} is not a GGUF file. Pull another repository."
            ) from error
        for file in ready.iterdir():
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())
        model = Stored(name, library.root / name.repository / plan.quant)
        model.folder.parent.mkdir(parents=True, exist_ok=True)
        ready.rename(model.folder)
        library.delete(work.folder)
    return model


def _check_space(library: Library, work: Stored, plan: Plan) -> None:
    needed, free = plan.space_needed - work.size, shutil.disk_usage(library.root).free
    if needed > free:
        raise OpenClawError(
            f"{work.name} needs {readable_size(needed)} in {library.root}, and "
            f"{readable_size(free)} is free. Make room, or set "
            "plugins.entries.local.config.folder to a larger disk."
        )


def _download_and_convert(
    library: Library, repository: Repository, plan: Plan, folder: Path, target: Path
) -> None:
    from .convert import check_convertible, convert  # numpy and gguf

    for file in plan.descriptions:
        repository.download(file, folder / file.name, lambda _: None)
    try:
        check_convertible(folder)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        library.delete(folder)
        raise _inconvertible(repository, error) from error
    _download(repository, plan.weights, folder)
    weights = [folder / file.name for file in plan.weights]
    with _progress(f"Converting to {plan.quant}", sum(f.size for f in plan.weights)) as reached:
        try:
            convert(folder, weights, target, plan.quant, reached)
        except (ValueError, LookupError, TypeError) as error:
            raise _inconvertible(repository, error) from error


def _inconvertible(repository: Repository, error: Exception) -> OpenClawError:
    reason = str(error) if type(error) is ValueError else f"its files are unusual ({error!r})"
    return OpenClawError(
        f"Cannot convert {repository.name}: {reason}. Pull a GGUF repository of this model instead."
    )


def _download(repository: Repository, files: list[RemoteFile], folder: Path) -> None:
    for file in files:
        with _progress(
            f"Downloading {file.name}, {readable_size(file.size)}", file.size
        ) as reached:
            repository.download(file, folder / file.name, reached)


@contextmanager
def _progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal; elsewhere, the label alone."""
    with click.progressbar(length=total, label=label, file=sys.stderr, width=0) as bar:
        yield lambda position: bar.update(position - bar.pos)
        bar.update(total - bar.pos)
