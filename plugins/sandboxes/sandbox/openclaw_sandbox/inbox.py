"""Copies of the files that were sent to a sandboxed turn."""

import shutil
from contextlib import suppress
from pathlib import Path

KEPT_SECONDS = 14 * 86400


def copy_in(inbox: Path, file: Path, now: float) -> Path:
    (folder := inbox / "attachments").mkdir(mode=0o700, exist_ok=True)
    for older in folder.iterdir():
        with suppress(FileNotFoundError):
            if older.stat().st_mtime < now - KEPT_SECONDS:
                older.unlink()
    copy, number = folder / file.name, 1
    while True:
        try:
            copy.touch(mode=0o600, exist_ok=False)
        except FileExistsError:
            copy = folder / f"{(number := number + 1)}-{file.name}"
        else:
            return Path(shutil.copyfile(file, copy))
