"""A skill's folder on disk, with the record of where it came from. It blocks."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from openclaw import OpenClawError

from .clawhub import SLUG
from .package import RECORD, Package, from_folder
from .sources import Download, Source

RECORD_VERSION = 1
REMOVED = ".removed"


@dataclass(frozen=True)
class Origin:
    source: Source
    version: str
    digest: str | None
    """None if the `clawhub` program installed it."""


def origin_of(folder: Path) -> Origin | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads((folder / RECORD).read_bytes())
        if record["version"] == RECORD_VERSION:
            return Origin(Source(**record["source"]), record["installed"], record["sha256"])
    for name in (".clawhub", ".clawdhub"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            record = json.loads((folder / name / "origin.json").read_bytes())
            if SLUG.fullmatch(record["slug"]):
                source = Source("clawhub", record["slug"], None, str(record["registry"]))
                return Origin(source, str(record["installedVersion"]), None)
    return None


def contents(folder: Path) -> Package | None:
    """None if there is nothing. One that cannot be packed, such as a link, counts as empty."""
    if not os.path.lexists(folder):
        return None
    with suppress(OSError, OpenClawError):
        if not folder.is_symlink():
            return from_folder(folder)
    return Package({})


def put(download: Download, folder: Path, *, keep_old: bool) -> Path | None:
    """The skill appears whole or not at all. Gives the place where the old one is kept."""
    record = {
        "version": RECORD_VERSION,
        "source": asdict(download.source),
        "installed": download.version,
        "sha256": download.package.digest,
    }
    with _explained(folder):
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".installing-", dir=folder.parent) as stage:
            (new := Path(stage, folder.name)).mkdir()
            download.package.write(new)
            (new / RECORD).touch(mode=0o600)  # a git URL may hold a password
            (new / RECORD).write_text(json.dumps(record, indent=2), "utf-8")
            old = set_aside(folder, folder.parent) if os.path.lexists(folder) else None
            try:
                new.rename(folder)
            except BaseException:
                if old:
                    old.rename(folder)
                raise
        if old and not (keep_old or (old / ".git").exists()):
            shutil.rmtree(old.parent, ignore_errors=True)
            return None
    return old


def set_aside(folder: Path, root: Path) -> Path:
    """Move it to a hidden folder, where no loader looks."""
    with _explained(folder):
        (root / REMOVED).mkdir(mode=0o700, exist_ok=True)
        holder = tempfile.mkdtemp(prefix=f"{folder.name}-", dir=root / REMOVED)
        return folder.rename(Path(holder, folder.name))


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OpenClawError(
            f"Cannot write {folder}: {error.strerror}. Nothing was changed. "
            "Check the disk and the folder's mode."
        ) from error
