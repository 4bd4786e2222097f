"""Gives a sandbox a copy of one skill, so that its scripts can run there. It blocks."""

import hashlib
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from openclaw import OpenClawError

MOST_FILES, MOST_BYTES = 2000, 30 * 2**20


def copy_in(inbox: Path, name: str, folder: Path) -> Path:
    """Links and hidden files, such as a .env, are left out."""
    files, size = [], 0
    for file, status in _plain_files(folder):
        files.append(file)
        if len(files) > MOST_FILES or (size := size + status.st_size) > MOST_BYTES:
            raise OpenClawError(f"{name} is too large for a sandbox. Make its folder smaller.")
    copy = inbox / "skills" / hashlib.sha256(name.encode()).hexdigest()[:12]
    shutil.rmtree(copy, ignore_errors=True)
    copy.mkdir(mode=0o700, parents=True, exist_ok=True)
    for file in files:
        (target := copy / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, target, follow_symlinks=False)
    return copy


def _plain_files(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for file in (Path(parent, name) for name in names if not name.startswith(".")):
            if stat.S_ISREG((status := file.lstat()).st_mode):
                yield file, status
