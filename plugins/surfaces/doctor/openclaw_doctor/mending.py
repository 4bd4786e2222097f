"""`doctor --fix`."""

import shutil
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from openclaw import Config
from openclaw.errors import describe
from openclaw.files import write_atomically
from openclaw.services import Risk


def is_safe(risk: Risk) -> bool:
    """Who gets an answer is the owner's choice, so that is left to `security audit --fix`."""
    return bool(risk.fix) and not risk.id.startswith("access.")


def mend(config: Config, risks: Iterable[Risk]) -> tuple[list[str], list[str]]:
    """What was changed, and what could not be. If no backup can be made, nothing is tried."""
    if not (safe := [risk for risk in risks if is_safe(risk)]):
        return [], []
    copies = _back_up(config)
    changes, failures = [], []
    for risk in safe:
        try:
            changes += [risk.fix()] if risk.fix else []
        except Exception as error:
            failures.append(f"Could not mend {risk.id}: {describe(error)}")
    changed = {file: copy for file, copy in copies.items() if not _same(file, copy)}
    changes += [f"{file} as it was is kept in {copy}." for file, copy in changed.items()]
    if copies and not changed:
        shutil.rmtree(next(iter(copies.values())).parent)
    return changes, failures


def _back_up(config: Config) -> dict[Path, Path]:
    """Not as `openclaw.json.bak`, which is the original's."""
    if not (files := config.files):
        return {}
    stamp = time.strftime("%Y%m%d-%H%M%S-")
    folder = Path(tempfile.mkdtemp(prefix=stamp, dir=config.data_dir("doctor")))
    copies = {file: folder / f"{n or ''}{file.name}" for n, file in enumerate(files)}
    for file, copy in copies.items():
        write_atomically(copy, file.read_bytes(), mode=0o600)
    return copies


def _same(file: Path, copy: Path) -> bool:
    return file.is_file() and file.read_bytes() == copy.read_bytes()
